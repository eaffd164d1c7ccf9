#include "paper/increments.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "input/reading.hpp"
#include "paper/sort.hpp"
#include "support/buffer.hpp"
#include "support/dispatch.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t samples_per_share = 1 << 17;
constexpr std::size_t samples_per_stretch = 1 << 11;
constexpr std::size_t pick_spacing = 509;
// A bucket and its scratch copy fit the second-level cache.
constexpr std::size_t rows_per_bucket = 1 << 14, largest_single_bucket = 1 << 15;
constexpr std::size_t most_buckets = 1 << 11;

/// Touches each page of a large table. The first share to be dealt would otherwise fault in nearly
/// all of them, on one thread and with no chance to cancel.
void fault_in(double* table, std::size_t count, const Execution& execution) {
  constexpr std::size_t per_task = 1 << 22, per_page = 512;
  parallel_for(count / per_task, execution, [&](std::size_t task) {
    for (std::size_t i = 0; i < per_task; i += per_page) table[task * per_task + i] = 0;
  });
}

/// The processor follows only a few streams of writes by itself, and there is one for each bucket.
void prefetch_next_line(const double* row) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(row) + 64), 1);
}

}  // namespace

/// Samples x[0], …, x[length - 1] of a recording, from its sample `first` on. The first `owned` are
/// the share's own; the others only end its increments.
struct Increments::Run {
  const Recording& recording;
  std::size_t first;
  const double* x;
  std::size_t owned, length;

  std::size_t increments(std::size_t lag) const {
    return length > lag ? std::min(owned, length - lag) : 0;
  }
  double step(std::size_t i, std::size_t lag) const {
    return recording.dt ? *recording.dt * lag
                        : recording.t[first + i + lag] - recording.t[first + i];
  }

  /// Calls `visit` for each longest part that lies within `inliers`.
  template <class Visit>
  void split(Interval inliers, Visit visit) const {
    for (std::size_t from = 0, to = 0; from < owned; from = ++to) {
      while (to < length && contains(inliers, x[to])) ++to;
      if (to < length && std::isinf(x[to])) refuse_infinite(first + to);
      if (to > from)
        visit(Run{recording, first + from, x + from, std::min(to, owned) - from, to - from});
    }
  }
};

Increments::Increments(std::span<const Recording> recordings, const Sampling& sampling,
                       const Execution& execution, Interval inliers)
    : recordings_(recordings),
      sampling_(sampling),
      inliers_{std::max(inliers.low, every_value.low), std::min(inliers.high, every_value.high)},
      starts_{0} {
  check_sampling(sampling);
  for (const Recording& recording : recordings) {
    check_clock(recording);
    same_step_ = same_step_ && recording.dt && recording.dt == recordings.front().dt;
    starts_.push_back(starts_.back() + recording.x.size);
  }
  shares_.resize((starts_.back() + samples_per_share - 1) / samples_per_share);
  parallel_for(shares_.size(), execution, [&](std::size_t i) { shares_[i] = survey(i); });
  for (const Share& share : shares_) {
    size_ += share.size;
    time_ += share.time;
    support_ = hull(support_, share.range);
  }
}

template <class Visit>
void Increments::for_each_stretch(std::size_t share, Visit visit) const {
  const std::size_t lag = pooled_lag(sampling_), longest = std::max(samples_per_stretch, lag);
  const auto scratch = make_buffer<double>(longest + lag);
  const std::size_t end = std::min((share + 1) * samples_per_share, starts_.back());
  std::size_t at = share * samples_per_share;
  std::size_t index = std::ranges::upper_bound(starts_, at) - starts_.begin() - 1;
  while (at < end) {
    while (starts_[index + 1] <= at) ++index;
    const Recording& recording = recordings_[index];
    const std::size_t first = at - starts_[index], left = recording.x.size - first;
    const std::size_t owned = std::min({longest, end - at, left});
    const std::size_t length = std::min(owned + lag, left);
    const double* x = read_values(recording.x, first, length, sampling_.missing, scratch.get());
    visit(Run{recording, first, x, owned, length});
    at += owned;
  }
}

template <class Visit>
void Increments::for_each_run(std::size_t share, Visit visit) const {
  for_each_stretch(share, [&](const Run& stretch) {
    if (shares_[share].has_gaps && !covers(inliers_, strict_range(stretch.x, stretch.length))) {
      stretch.split(inliers_, visit);
    } else {
      visit(stretch);
    }
  });
}

Increments::Share Increments::survey(std::size_t index) const {
  Share share;
  const std::size_t lag = pooled_lag(sampling_);
  const auto count = [&](const Run& run, Interval range) {
    const std::size_t increments = run.increments(lag);
    for (std::size_t i = share.picks.size() * pick_spacing - share.size; i < increments;
         i += pick_spacing)
      share.picks.push_back(std::fmin(run.x[i], range.high));  // Never NaN, even if x changes.
    share.size += increments;
    share.range = hull(share.range, range);
    if (run.recording.dt) {
      share.time += increments * run.step(0, lag);
    } else {
      for (std::size_t i = 0; i < increments; ++i) share.time += run.step(i, lag);
    }
  };
  for_each_stretch(index, [&](const Run& stretch) {
    const Interval range = strict_range(stretch.x, stretch.length);
    if (covers(inliers_, range)) return count(stretch, range);
    share.has_gaps = true;
    stretch.split(inliers_, [&](const Run& run) { count(run, strict_range(run.x, run.length)); });
  });
  return share;
}

void Increments::deal(std::size_t share, const Buckets& buckets, std::size_t* next_rows,
                      double* table) const {
  // The bound on rows matters only if someone writes to the samples meanwhile.
  const std::size_t lag = pooled_lag(sampling_), last_row = size_ - 1;
  for_each_run(share, [&](const Run& run) {
    const double* x = run.x;
    dispatch([&](auto) {
      if (same_step_ && buckets.size() == 1) {
        const std::size_t first = std::min(*next_rows, size_), count = run.increments(lag);
        double* rows = table + 2 * first;
        for (std::size_t i = 0, end = std::min(count, size_ - first); i < end; ++i)
          rows[2 * i] = x[i], rows[2 * i + 1] = x[i + lag] - x[i];
        *next_rows += count;
      } else if (same_step_) {
        buckets.for_each(x, run.increments(lag), [=](std::size_t i, std::size_t bucket) {
          const double start = x[i], y = x[i + lag] - start;
          double* row = table + 2 * std::min(next_rows[bucket]++, last_row);
          row[0] = start, row[1] = y;
          prefetch_next_line(row);
        });
      } else {
        buckets.for_each(x, run.increments(lag), [&](std::size_t i, std::size_t bucket) {
          double* row = table + 3 * std::min(next_rows[bucket]++, last_row);
          row[0] = x[i], row[1] = x[i + lag] - x[i], row[2] = run.step(i, lag);
          prefetch_next_line(row);
        });
      }
    });
  });
}

Observations Increments::sorted(const Execution& execution) const {
  std::vector<double> picks;
  for (const Share& share : shares_)
    picks.insert(picks.end(), share.picks.begin(), share.picks.end());
  const std::size_t wanted = size_ > largest_single_bucket ? size_ / rows_per_bucket + 1 : 1;
  const Buckets buckets(std::move(picks), std::min(wanted, most_buckets), support_);
  const int columns = same_step_ ? 2 : 3;
  // A short table has its scratch space behind it. Freeing two blocks of one size makes glibc
  // return their pages, and faulting them in again would double the time of the next fit.
  const bool own_scratch = size_ <= largest_single_bucket;
  Observations result{
      .table = make_buffer<double>((own_scratch ? 2 : 1) * size_ * columns),
      .size = size_,
      .columns = columns,
      .step = same_step_ ? *recordings_.front().dt * pooled_lag(sampling_) : mean_step(),
      .weight = 1.0 / pooled_lag(sampling_)};

  fault_in(result.table.get(), size_ * columns, execution);

  // For each share and bucket: first its number of rows, then where they go.
  std::vector<std::vector<std::size_t>> places(shares_.size());
  parallel_for(shares_.size(), execution, [&](std::size_t share) {
    places[share].resize(buckets.size());
    std::size_t* counts = places[share].data();
    if (buckets.size() == 1) return void(*counts = shares_[share].size);
    for_each_run(share, [&](const Run& run) {
      dispatch([&](auto) {
        buckets.for_each(run.x, run.increments(pooled_lag(sampling_)),
                         [counts](std::size_t, std::size_t bucket) { ++counts[bucket]; });
      });
    });
  });
  std::vector<std::size_t> bounds{0}, groups{0};
  for (std::size_t bucket = 0, row = 0; bucket < buckets.size(); ++bucket) {
    for (auto& place : places) row += std::exchange(place[bucket], row);
    bounds.push_back(row);
    if (row - bounds[groups.back()] >= samples_per_share || bucket + 1 == buckets.size())
      groups.push_back(bucket + 1);
  }
  parallel_for(shares_.size(), execution, [&](std::size_t share) {
    std::vector<std::size_t> next_rows = places[share];
    deal(share, buckets, next_rows.data(), result.table.get());
    const auto* ends = share + 1 < places.size() ? places[share + 1].data() : &bounds[1];
    if (bounds.back() != size_ || !std::equal(next_rows.begin(), next_rows.end(), ends))
      refuse("x changed while it was being read; fit a copy of it");
  });

  parallel_for(groups.size() - 1, execution, [&](std::size_t group) {
    const auto rows = [&](std::size_t bucket) { return bounds[bucket + 1] - bounds[bucket]; };
    std::size_t largest = 0;
    for (std::size_t bucket = groups[group]; bucket < groups[group + 1]; ++bucket)
      largest = std::max(largest, rows(bucket));
    const auto scratch = make_buffer<double>(own_scratch ? 0 : largest * columns);
    for (std::size_t bucket = groups[group]; bucket < groups[group + 1]; ++bucket)
      sort_rows(result.table.get() + bounds[bucket] * columns, rows(bucket), columns,
                buckets.range(bucket),
                own_scratch ? result.table.get() + size_ * columns : scratch.get());
  });
  return result;
}

}  // namespace driftgp::detail
