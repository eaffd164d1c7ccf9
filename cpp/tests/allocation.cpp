// Tests that watch and fail the allocations of the library, through a replaced operator new.
#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

#include "harness.hpp"

// Clang's ThreadSanitizer links an operator new that cannot be replaced.
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define DRIFTGP_KEEP_OPERATOR_NEW
#endif
#endif

#ifndef DRIFTGP_KEEP_OPERATOR_NEW
namespace driftgp::tests {

thread_local long allocations_until_failure = 0;
thread_local bool is_watched = false;
std::atomic<long> unwatched_allocations = 0;

}  // namespace driftgp::tests

[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  using namespace driftgp::tests;
  if (!is_watched) ++unwatched_allocations;
  return --allocations_until_failure == 0 ? nullptr : std::malloc(size + (size == 0));
}
[[gnu::noinline]] void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace driftgp::tests {

/// Calls `work` with its first allocation failing, then its second, and so on while it makes that
/// many. `check` is told each time whether it threw.
void fail_each_allocation(const std::function<void()>& work,
                          const std::function<void(bool)>& check) {
  for (long index = 1, left = 0; left <= 0; ++index) {
    allocations_until_failure = index;
    const bool threw = throws<std::bad_alloc>(work);
    left = std::exchange(allocations_until_failure, 0);
    check(threw);
  }
}

TEST(a_summary_is_unchanged_when_memory_runs_out) {
  const auto path = relaxing_path(60'000);
  std::vector<double> times(path.size());
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = step * i;
  const std::span<const double> x = path, t = times;
  Summary start = summarize({.x = x.first(15'000), .t = t.first(15'000)});
  start.extend(x.subspan(15'000, 15'000), t.subspan(15'000, 15'000));
  for (const std::size_t count : {100, 13'500, 15'000}) {
    Summary summary = start;
    int failures = 0;
    fail_each_allocation(
        [&] { summary.extend(x.subspan(30'000, count), t.subspan(30'000, count)); },
        [&](bool threw) {
          failures += threw;
          CHECK((summary.samples() == start.samples()) == threw);
          CHECK((summary.state().arrays == start.state().arrays) == threw);
          summary = Summary(start);
        });
    CHECK(failures > 0);
  }
}

TEST(work_goes_on_when_a_thread_cannot_be_made) {
  const auto x = relaxing_path(70'000);
  const Curve drift = fit({x, step}).drift;
  std::vector<double> expected(x.size()), found(x.size());
  drift.value(x, expected);
  int finished = 0;
  fail_each_allocation([&] { drift.value(x, found, {.threads = 4}); },
                       [&](bool threw) {
                         finished += !threw;
                         CHECK(threw || found == expected);
                         found.assign(x.size(), 0);
                       });
  CHECK(finished >= 4);  // without each of three helpers, and with them all
}

TEST(one_thread_starts_no_other) {
  const auto x = relaxing_path(1'200'000);
  const Execution alone{.threads = 1};
  is_watched = true;
  unwatched_allocations = 0;
  const Fit result = fit({x, step}, {}, {}, alone);
  fit({x, step}, {Scheme::euler}, {}, alone);
  fit_windows({x, step}, {600'000, 200'000}, {}, {}, alone);
  diagnose(result, {x, step}, {}, alone);
  density(result, x, Uncertainty{}, alone);
  // A long lag makes the unpooled ends of a summary long too.
  fit(summarize({std::span(x).first(400'000), step}, {.lag = 100'000}, alone), {Scheme::euler},
      alone);
  CHECK(unwatched_allocations == 0);
}

}  // namespace driftgp::tests
#endif
