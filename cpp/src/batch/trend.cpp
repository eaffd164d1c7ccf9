// The trend of the restoring rate over windows.
//
// Under a constant rate, the errors of two windows are correlated by the share of samples that they
// have in common: Cov = σ²C. The least-squares slope w · r then has the variance σ² wᵀCw. The bands
// give one estimate of σ², and the scatter about the line another, which also holds what the bands
// leave out. They are pooled by their degrees of freedom.
#include <algorithm>
#include <cmath>

#include "batch/student.hpp"
#include "driftgp/batch.hpp"
#include "support/message.hpp"
#include "support/normal.hpp"

namespace driftgp {

using namespace detail;

namespace {

/// The bands' σ² is right to about a half, as an estimate from this many values would be.
constexpr double freedom_of_bands = 8;

/// vᵀCv, for windows in order. A sample counts with the sum of v over the windows that hold it.
double overlap_form(std::span<const Window> windows, std::span<const double> v, std::size_t size) {
  double form = 0, held = 0;
  for (std::size_t opened = 0, closed = 0, at = 0; closed < windows.size();) {
    const std::size_t stop = windows[closed].start + size;
    const bool opens = opened < windows.size() && windows[opened].start < stop;
    const std::size_t next = opens ? windows[opened].start : stop;
    form += held * held * (next - at) / size;
    held += opens ? v[opened++] : -v[closed++];
    at = next;
  }
  return form;
}

}  // namespace

Trend trend(std::span<const Window> all, const Windowing& windowing) {
  const double half_width = normal_half_width(windowing.level);
  std::vector<Window> windows;
  for (const Window& each : all) {
    if (std::isfinite(each.restoring_rate.value + each.restoring_rate.high))
      windows.push_back(
          {.start = each.start, .time = each.time, .restoring_rate = each.restoring_rate});
  }
  std::ranges::sort(windows, {}, &Window::start);
  if (windows.empty() || windowing.size == 0 ||
      windows.back().start - windows.front().start < windowing.size)
    refuse("a trend needs two fitted windows that do not overlap; use shorter windows");

  const double count = windows.size();
  double middle = 0, mean = 0, band_variance = 0;
  for (const Window& each : windows) {
    const auto [rate, low, high] = each.restoring_rate;
    middle += each.time / count, mean += rate / count;
    band_variance += std::pow((high - low) / (2 * half_width), 2) / count;
  }
  std::vector<double> times;
  double tt = 0, tr = 0, rr = 0;
  for (const Window& each : windows) {
    const double t = each.time - middle, r = each.restoring_rate.value - mean;
    times.push_back(t);
    tt += t * t, tr += t * r, rr += r * r;
  }
  const double slope = tr / tt, along_line = overlap_form(windows, times, windowing.size) / tt;
  const double along_mean =
      overlap_form(windows, std::vector(windows.size(), 1.), windowing.size) / count;

  // The residuals' sum of squares is due to be σ² times what the line leaves of the trace of C. A
  // window's worth of samples gives one degree of freedom.
  const double left = std::max(count - along_mean - along_line, 0.);
  const double freedom = left / along_mean;
  const double scatter = left > 1e-9 ? std::max(rr - slope * tr, 0.) / left : 0;
  const double total = freedom_of_bands + freedom;
  const double variance = (freedom_of_bands * band_variance + freedom * scatter) / total;
  const double error = std::sqrt(variance * along_line / tt);
  const double margin = student_half_width(windowing.level, total) * error;
  return {{slope, slope - margin, slope + margin}, student_tail(slope / error, total)};
}

}  // namespace driftgp
