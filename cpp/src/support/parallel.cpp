#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <exception>
#include <future>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

#include "support/message.hpp"

namespace driftgp::detail {

void check_threads(const Execution& execution) {
  if (execution.threads < 0) refuse("threads must be positive, not ", execution.threads);
}

Execution stage_of(const Execution& execution, std::size_t first, std::size_t last,
                   std::size_t count) {
  if (!execution.progress) return execution;
  return {execution.threads, [=, &execution](double share) {
            execution.progress((first + share * (last - first)) / count);
          }};
}

std::size_t thread_count(const Execution& execution) {
  check_threads(execution);
  return execution.threads > 0 ? execution.threads : granted_processors();
}

void parallel_for(std::size_t count, const Execution& execution,
                  const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0, finished = 0;
  std::mutex failure_lock;
  std::exception_ptr failure;
  std::size_t failed_at = count;

  const auto work = [&](bool reports) {
    for (std::size_t index; (index = next++) < count;) {
      try {
        task(index);
        const double share = static_cast<double>(++finished) / count;
        if (reports) report_progress(execution, share);
      } catch (...) {
        next = count;
        const std::lock_guard guard(failure_lock);
        if (index < failed_at) failure = std::current_exception(), failed_at = index;
      }
    }
  };

  const std::size_t threads = count > 1 ? std::min(count, thread_count(execution)) : 1;
  std::vector<std::thread> helpers;
  helpers.reserve(threads - 1);
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work, false);
  } catch (const std::exception&) {
    // The system grants no more threads, or no memory for one: those that started share the work.
  }
  work(true);
  for (auto& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

void parallel_jobs(std::span<const double> costs, const Execution& execution,
                   const std::function<void(std::size_t, const Execution&)>& job) {
  struct Stopped {};
  const int threads = static_cast<int>(thread_count(execution));
  const double total = std::accumulate(costs.begin(), costs.end(), 0.0);
  const auto caller = std::this_thread::get_id();
  std::atomic<double> finished = 0;
  std::atomic<bool> stopping = false;

  const auto poll = [&](double) {
    if (stopping) throw Stopped{};
    if (execution.progress && std::this_thread::get_id() == caller)
      execution.progress(std::min(finished / total, 1.0));
  };
  const auto run_all = [&] {
    parallel_for(costs.size(), {.threads = threads}, [&](std::size_t index) {
      try {
        poll(0);
        const auto share = static_cast<int>(std::lround(threads * (costs[index] / total)));
        job(index, {std::max(share, 1), poll});
        // Before version 18, libc++ has no += on an atomic double.
        for (double sum = finished; !finished.compare_exchange_weak(sum, sum + costs[index]);) {
        }
      } catch (const Stopped&) {
      } catch (...) {
        stopping = true;
        throw;
      }
    });
  };
  if (threads == 1 || costs.size() < 2 || !execution.progress) return run_all();

  // The caller only watches. Were it to work too, it could run out of jobs and stop reporting.
  auto work = std::async(std::launch::async | std::launch::deferred, run_all);
  try {
    while (work.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout)
      execution.progress(std::min(finished / total, 1.0));
  } catch (...) {
    stopping = true;
    work.wait();
    throw;
  }
  work.get();
}

}  // namespace driftgp::detail
