#include "diagnose/series.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "diagnose/sums.hpp"
#include "input/reading.hpp"
#include "support/interval.hpp"
#include "support/random.hpp"

namespace driftgp::detail {
namespace {

/// In strides: a weekend, a holiday or a few lost frames.
constexpr std::size_t longest_bridge = 16;
/// Samples are read this many at a time.
constexpr std::size_t batch_length = 256;

/// At most `most` evenly spread values.
std::vector<double> spread_values(std::span<const double> values, std::size_t most = 2048) {
  const std::size_t count = std::min(values.size(), most);
  std::vector<double> chosen;
  chosen.reserve(count);
  for_spread_indices(count, values.size(), [&](std::size_t i) { chosen.push_back(values[i]); });
  return chosen;
}

/// The value that this share of them lies below, or 0 if there is none.
double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto chosen = values.begin() + static_cast<std::size_t>(share * values.size());
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

double find_long_step(const Series& series) {
  // As many are looked at as hold some two thousand increments.
  std::vector<double> steps = spread_values(
      series.step, 2048 * series.size() / std::max<std::size_t>(series.increments(), 1));
  std::erase(steps, 0);
  return quantile(std::move(steps), 0.9);
}

class Reader {
 public:
  Reader(const Fit& fit, std::optional<double> missing, std::size_t stride, ShortGaps gaps)
      : fit_(fit), missing_(missing), stride_(stride), bridges_(gaps == ShortGaps::bridged) {}

  std::size_t length(const Recording& recording) const {
    return (recording.x.size + stride_ - 1) / stride_;
  }

  /// Appends samples `first` to `last`, counted in strides. `offset` samples precede the recording.
  void append(const Recording& recording, std::size_t first, std::size_t last, std::size_t offset,
              Series& series) const {
    UsableSamples samples(fit_, recording.x, missing_);
    std::optional<std::size_t> previous;
    const auto take = [&](std::size_t i, double x) {
      if (previous) series.step.back() = link(recording, *previous, i);
      if (previous != i - stride_) series.anchors.push_back({series.size(), offset + i});
      previous = i;
      series.x.push_back(x);
      series.step.push_back(0);
    };
    double scratch[batch_length];
    for (std::size_t at = first; at < last; at += batch_length) {
      const std::size_t count = std::min(batch_length, last - at);
      const std::span values = read_strided(recording.x, at, count, scratch);
      if (!samples.takes_whole(values)) {
        for (std::size_t i = at * stride_; i < (at + count) * stride_; i += stride_)
          if (const double x = samples[i]; !std::isnan(x)) take(i, x);
        continue;
      }
      take(at * stride_, values[0]);
      series.x.insert(series.x.end(), values.begin() + 1, values.end());
      series.step.resize(series.size());
      double* steps = &series.step[series.size() - count];
      if (recording.dt && count > 1 && (bridges_ || stride_ == 1)) {
        std::fill_n(steps, count - 1, link(recording, at * stride_, (at + 1) * stride_));
      } else {
        for (std::size_t k = 0; k + 1 < count; ++k)
          steps[k] = link(recording, (at + k) * stride_, (at + k + 1) * stride_);
      }
      previous = (at + count - 1) * stride_;
    }
  }

 private:
  /// `count` samples from `first` on, counted in strides.
  std::span<const double> read_strided(Samples samples, std::size_t first, std::size_t count,
                                       double* scratch) const {
    const bool* mask = std::exchange(samples.mask, nullptr);
    samples.stride *= static_cast<std::ptrdiff_t>(stride_);
    const double* values = read_values(samples, first, count, missing_, scratch);
    if (!mask) return {values, count};
    for (std::size_t k = 0; k < count; ++k)
      scratch[k] = mask[(first + k) * stride_] ? NAN : values[k];
    return {scratch, count};
  }

  /// The time between two usable samples, or 0 if a gap parts them.
  double link(const Recording& recording, std::size_t from, std::size_t to) const {
    const std::size_t samples = to - from;
    if (bridges_ ? samples > longest_bridge * stride_ : !is_unbroken(recording, from, to)) return 0;
    const double step =
        recording.dt ? *recording.dt * samples : recording.t[to] - recording.t[from];
    if (!(step > 1e-50 && step < 1e50)) check_clock(recording);  // It names the fault.
    return step <= fit_.longest_step * samples / fit_.lag ? step : 0;
  }

  /// Whether the fit would have used this increment.
  bool is_unbroken(const Recording& recording, std::size_t from, std::size_t to) const {
    if (to - from != stride_ || stride_ == 1) return to - from == stride_;
    scratch_.resize(stride_);
    const double* x = read_values(recording.x, from, stride_, missing_, scratch_.data());
    return covers(fit_.inliers, strict_range(x, stride_));
  }

  const Fit& fit_;
  std::optional<double> missing_;
  std::size_t stride_;
  bool bridges_;
  mutable std::vector<double> scratch_;
};

}  // namespace

double UsableSamples::operator[](std::size_t i) {
  const double x = raw(i);
  if (std::isinf(x)) refuse_infinite(i);
  return contains(fit_.inliers, x) && !is_frozen(i, x) ? in_turn(fit_, x) : NAN;
}

bool UsableSamples::takes_whole(std::span<const double> values) const {
  const Interval range = strict_range(values.data(), values.size());
  return covers(fit_.inliers, range) && fit_.frozen_run == infinity &&
         (!fit_.period || (range.low >= fit_.domain.low && range.high < fit_.domain.high));
}

double UsableSamples::raw(std::size_t i) const {
  double scratch;
  return *read_values(samples_, i, 1, missing_, &scratch);
}

bool UsableSamples::is_frozen(std::size_t i, double x) {
  const double longest = fit_.frozen_run;
  if (longest == infinity || x == fit_.support.low || x == fit_.support.high) return false;
  if (i < run_first_ || i >= run_last_) {
    run_first_ = i, run_last_ = i + 1;
    while (run_first_ > 0 && i - run_first_ < longest && raw(run_first_ - 1) == x) --run_first_;
    while (run_last_ < samples_.size && run_last_ - i < longest && raw(run_last_) == x) ++run_last_;
  }
  return run_last_ - run_first_ >= longest;
}

std::size_t Series::increments(std::size_t first, std::size_t last) const {
  return count_over(first, last, [steps = step.data()](std::size_t i) { return steps[i] > 0; });
}

std::size_t Series::after(std::size_t first, std::size_t count) const {
  for (std::size_t last; count > 0; first = last) count -= increments(first, last = first + count);
  return first;
}

Interval Series::steps() const {
  const double longest = strict_range(step.data(), size()).high;
  const auto lesser = [](double a, double b) { return a < b ? a : b; };
  return {fold_over(0, size(), longest, lesser,
                    [=, h = step.data()](std::size_t i) { return h[i] > 0 ? h[i] : longest; }),
          longest};
}

std::size_t Series::index(std::size_t i) const {
  const Anchor& anchor = std::ranges::upper_bound(anchors, i, {}, &Anchor::at)[-1];
  return anchor.index + (i - anchor.at) * stride;
}

Series gather(const Fit& fit, std::span<const Recording> recordings, std::optional<double> missing,
              std::size_t stride, ShortGaps gaps) {
  const Reader reader(fit, missing, stride, gaps);
  std::size_t total = 0;
  for (const Recording& recording : recordings) {
    // The times of a long recording are checked only where they are read.
    if (recording.dt || recording.t.size() != recording.x.size || recording.x.size <= sample_budget)
      check_clock(recording);
    total += reader.length(recording);
  }

  // Where the stretches fall mostly in gaps, more are tried.
  for (std::size_t stretches = sample_budget / stretch_length;; stretches *= 4) {
    const bool whole = stretches * stretch_length >= total;
    Series series{.period = fit.period, .stride = stride};
    for (auto* part : {&series.x, &series.step}) part->reserve(std::min(total, sample_budget));
    auto recording = recordings.begin();
    for (std::size_t k = 0, passed = 0, offset = 0; k < (whole ? 1 : stretches); ++k) {
      std::size_t first = whole ? 0 : k * ((total - stretch_length) / (stretches - 1));
      for (const std::size_t last = whole ? total : first + stretch_length; first < last;) {
        for (; passed + reader.length(*recording) <= first; ++recording)
          passed += reader.length(*recording), offset += recording->x.size;
        const std::size_t end = std::min(last, passed + reader.length(*recording));
        const std::size_t number = recording - recordings.begin();
        if (series.parts.empty() || series.parts.back().recording != number)
          series.parts.push_back({series.size(), series.size(), number, offset});
        reader.append(*recording, first - passed, end - passed, offset, series);
        series.parts.back().last = series.size();
        first = end;
      }
    }
    if (whole || series.increments() >= sample_budget / 8 || series.size() >= 2 * sample_budget) {
      series.long_step = find_long_step(series);
      return series;
    }
  }
}

double cut_outside(Series& series, Interval range) {
  if (series.x.empty() || covers(range, strict_range(series.x.data(), series.size()))) return 0;
  double outside = 0;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (contains(range, series.x[i])) continue;
    ++outside;
    series.step[i] = series.step[i - (i > 0)] = 0;
  }
  series.long_step = find_long_step(series);
  return outside / series.size();
}

std::vector<double> quantiles(std::span<const double> values, std::size_t parts) {
  std::vector<double> chosen = spread_values(values), result;
  const std::size_t count = chosen.size();
  std::ranges::sort(chosen);
  for (std::size_t k = 1; k < parts; ++k)
    result.push_back(count > 0 ? chosen[k * count / parts] : 0);
  return result;
}

double median(std::span<const double> values) { return quantile(spread_values(values), 0.5); }

}  // namespace driftgp::detail
