// Quotas, read from trees of files laid out as Linux lays out its control groups.
#include "support/processors.hpp"

#if defined(__linux__)
#include <sched.h>
#endif

#include <filesystem>
#include <fstream>
#include <future>

#include "harness.hpp"

namespace driftgp::tests {

/// `groups` maps the names of files under /sys/fs/cgroup to their text.
std::optional<int> quota_given(const std::string& memberships,
                               const std::map<std::string, std::string>& groups) {
  namespace fs = std::filesystem;
  const auto root = fs::temp_directory_path() / std::to_string(std::random_device()());
  const auto write = [&](const std::string& name, const std::string& text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  };
  CHECK(fs::create_directory(root));
  write("proc/self/cgroup", memberships);
  for (const auto& [name, text] : groups) write("sys/fs/cgroup/" + name, text);
  const auto quota = detail::processor_quota(root.string());
  fs::remove_all(root);
  return quota;
}

TEST(a_quota_is_rounded_up_to_whole_processors) {
  CHECK(quota_given("0::/", {{"cpu.max", "200000 100000"}}) == 2);
  CHECK(quota_given("0::/", {{"cpu.max", "250000 100000"}}) == 3);
  CHECK(quota_given("0::/", {{"cpu.max", "1000 100000"}}) == 1);
}

TEST(the_tightest_group_above_the_process_sets_its_quota) {
  std::map<std::string, std::string> groups{{"pod/cpu.max", "400000 100000"},
                                            {"pod/app/cpu.max", "300000 50000"},
                                            {"pod/app/job/cpu.max", "max 100000"},
                                            {"pod/other/cpu.max", "100000 100000"}};
  CHECK(quota_given("0::/pod/app/job", groups) == 4);
  groups["pod/cpu.max"] = "max 100000";
  CHECK(quota_given("0::/pod/app/job", groups) == 6);
}

TEST(quotas_of_version_1_are_found_on_a_host_and_in_a_container) {
  const std::string memberships =
      "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n1:name=systemd:/\n0::/";
  for (const std::string group : {"cpu/docker/1f", "cpu"}) {
    CHECK(quota_given(memberships, {{group + "/cpu.cfs_quota_us", "300000"},
                                    {group + "/cpu.cfs_period_us", "100000"},
                                    {"cpu/other/cpu.cfs_quota_us", "100000"},
                                    {"cpu/other/cpu.cfs_period_us", "100000"}}) == 3);
  }
}

TEST(absent_unlimited_or_garbled_quotas_set_no_limit) {
  CHECK(!quota_given("", {{"cpu.max", "100000 100000"}}));
  CHECK(!quota_given("0::/job", {}));
  CHECK(!quota_given("1:cpu:/",
                     {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}));
  for (const char* text : {"max 100000", "", "100000", "100000 0", "99999999999999999999 1"})
    CHECK(!quota_given("0::/", {{"cpu.max", text}}));
}

#if defined(__linux__)
TEST(a_thread_pinned_to_one_processor_is_granted_one) {
  auto pinned = std::async(std::launch::async, [] {
    cpu_set_t only_this;
    CPU_ZERO(&only_this);
    CPU_SET(sched_getcpu(), &only_this);
    CHECK(sched_setaffinity(0, sizeof only_this, &only_this) == 0);
    return granted_processors();
  });
  CHECK(pinned.get() == 1);
}
#endif

}  // namespace driftgp::tests
