#include "diagnose/series.hpp"

#include <algorithm>
#include <cmath>

#include "input/reading.hpp"
#include "support/interval.hpp"
#include "support/random.hpp"

namespace driftgp::detail {
namespace {

class Reader {
 public:
  Reader(const Fit& fit, std::optional<double> missing, std::size_t stride)
      : fit_(fit), missing_(missing), stride_(stride) {}

  std::size_t length(const Recording& recording) const {
    return (recording.x.size + stride_ - 1) / stride_;
  }

  /// Appends samples `first` to `last`, counted in strides. `offset` samples precede the recording.
  void append(const Recording& recording, std::size_t first, std::size_t last, std::size_t offset,
              Series& series) const {
    bool follows = false;
    for (std::size_t i = first * stride_; i < last * stride_; i += stride_) {
      const double x = read(recording, i);
      const bool usable = contains(fit_.inliers, x);
      if (usable && follows && !skips_a_gap(recording, i)) {
        const double step = step_to(recording, i);
        if (step <= fit_.longest_step) series.step.back() = step;
      }
      follows = usable;
      if (!usable) continue;
      series.x.push_back(x);
      series.step.push_back(0);
      series.index.push_back(offset + i);
    }
  }

 private:
  double read(const Recording& recording, std::size_t i) const {
    double scratch;
    const double x = *read_values(recording.x, i, 1, missing_, &scratch);
    if (std::isinf(x)) refuse_infinite(i);
    return x;
  }

  /// Whether the increment that ends at sample i is one that the fit would not have used.
  bool skips_a_gap(const Recording& recording, std::size_t i) const {
    if (stride_ == 1 || stride_ > static_cast<std::size_t>(fit_.lag)) return false;
    scratch_.resize(stride_);
    const double* x = read_values(recording.x, i - stride_, stride_, missing_, scratch_.data());
    return !covers(fit_.inliers, strict_range(x, stride_));
  }

  double step_to(const Recording& recording, std::size_t i) const {
    if (recording.dt) return *recording.dt * stride_;
    const double step = recording.t[i] - recording.t[i - stride_];
    if (!(step > 1e-50 && step < 1e50)) check_clock(recording);  // It names the fault.
    return step;
  }

  const Fit& fit_;
  std::optional<double> missing_;
  std::size_t stride_;
  mutable std::vector<double> scratch_;
};

}  // namespace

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
              std::size_t stride) {
  const Reader reader(fit, missing, stride);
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
    Series series;
    for (auto* part : {&series.x, &series.step, &series.index})
      part->reserve(std::min(total, sample_budget));
    auto recording = recordings.begin();
    for (std::size_t k = 0, passed = 0, offset = 0; k < (whole ? 1 : stretches); ++k) {
      std::size_t first = whole ? 0 : k * ((total - stretch_length) / (stretches - 1));
      for (const std::size_t last = whole ? total : first + stretch_length; first < last;) {
        for (; passed + reader.length(*recording) <= first; ++recording)
          passed += reader.length(*recording), offset += recording->x.size;
        const std::size_t end = std::min(last, passed + reader.length(*recording));
        reader.append(*recording, first - passed, end - passed, offset, series);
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
