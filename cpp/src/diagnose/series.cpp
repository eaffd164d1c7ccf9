#include "diagnose/series.hpp"

#include <algorithm>
#include <cmath>

#include "input/reading.hpp"
#include "support/interval.hpp"
#include "support/random.hpp"

namespace driftgp::detail {
namespace {

/// In strides: a weekend, a holiday or a few lost frames.
constexpr std::size_t longest_bridge = 16;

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
    for (std::size_t i = first * stride_; i < last * stride_; i += stride_) {
      const double x = samples[i];
      if (std::isnan(x)) continue;
      if (previous) series.step.back() = link(recording, *previous, i);
      previous = i;
      series.x.push_back(x);
      series.step.push_back(0);
      series.index.push_back(offset + i);
    }
  }

 private:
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

std::size_t Series::increments() const { return size() - std::ranges::count(step, 0); }

double Series::long_step() const {
  std::vector<double> steps;
  std::ranges::copy_if(step, std::back_inserter(steps), [](double h) { return h > 0; });
  return quantiles(steps, 10).back();
}

Interval Series::steps() const {
  Interval range = nowhere;
  for (const double h : step)
    if (h > 0) range = hull(range, {h, h});
  return range;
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
    for (auto* part : {&series.x, &series.step, &series.index})
      part->reserve(std::min(total, sample_budget));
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
    if (whole || series.increments() >= sample_budget / 8 || series.size() >= 2 * sample_budget)
      return series;
  }
}

double cut_outside(Series& series, Interval range) {
  double outside = 0;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (contains(range, series.x[i])) continue;
    ++outside;
    series.step[i] = series.step[i - (i > 0)] = 0;
  }
  return outside / series.size();
}

std::vector<double> quantiles(std::span<const double> values, std::size_t parts) {
  const std::size_t count = std::min<std::size_t>(values.size(), 2048);
  std::vector<double> chosen, result;
  chosen.reserve(count);
  for_spread_indices(count, values.size(), [&](std::size_t i) { chosen.push_back(values[i]); });
  std::ranges::sort(chosen);
  for (std::size_t k = 1; k < parts; ++k)
    result.push_back(count > 0 ? chosen[k * count / parts] : 0);
  return result;
}

}  // namespace driftgp::detail
