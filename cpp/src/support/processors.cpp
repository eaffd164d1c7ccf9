#include "support/processors.hpp"

#if defined(__linux__)
#include <sched.h>
#endif

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <locale>
#include <thread>

#include "driftgp/execution.hpp"

namespace driftgp {
namespace {

constexpr int unlimited = std::numeric_limits<int>::max();

std::ifstream open_numbers(const std::string& path) {
  std::ifstream file;
  file.imbue(std::locale::classic());
  file.open(path);
  return file;
}

/// A group may run for `quota` microseconds in each `period`. No limit is written "max" in
/// version 2, and -1 in version 1.
int quota_of_group(const std::string& folder) {
  std::int64_t quota = 0, period = 0;
  if (!(open_numbers(folder + "/cpu.max") >> quota >> period)) {
    open_numbers(folder + "/cpu.cfs_quota_us") >> quota;
    open_numbers(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return unlimited;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, unlimited));
}

/// A group is bound by those above it too. A container may see its own group at `mount` while
/// `group` gives the host's name for it; the walk upwards ends there all the same.
int tightest_quota(const std::string& mount, std::string group) {
  int tightest = quota_of_group(mount);
  for (; group.starts_with('/'); group.erase(group.rfind('/')))
    tightest = std::min(tightest, quota_of_group(mount + group));
  return tightest;
}

}  // namespace

std::optional<int> detail::processor_quota(const std::string& root) {
  int tightest = unlimited;
  std::ifstream memberships(root + "/proc/self/cgroup");
  // A line is "hierarchy:controllers:group". Version 2 names no controllers.
  for (std::string hierarchy, controllers, group; std::getline(memberships, hierarchy, ':') &&
                                                  std::getline(memberships, controllers, ':') &&
                                                  std::getline(memberships, group);) {
    const bool limits_time = ("," + controllers + ",").find(",cpu,") != std::string::npos;
    if (!controllers.empty() && !limits_time) continue;
    // Where `cpu` shares its hierarchy, as in "cpu,cpuacct", a link of its own name leads there.
    const std::string mount = root + (limits_time ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
    tightest = std::min(tightest, tightest_quota(mount, group));
  }
  return tightest < unlimited ? std::optional(tightest) : std::nullopt;
}

int granted_processors() {
#if defined(__linux__)
  static const int quota = detail::processor_quota("").value_or(unlimited);  // Slow to read.
  // A batch system or taskset may grant fewer processors than the machine has.
  if (cpu_set_t granted; sched_getaffinity(0, sizeof granted, &granted) == 0)
    return std::min(CPU_COUNT(&granted), quota);
#else
  constexpr int quota = unlimited;
#endif
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, quota);
}

}  // namespace driftgp
