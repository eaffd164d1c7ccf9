// The trend of the restoring rate over windows.
//
// Under a constant rate, the errors of two windows are correlated by the share of samples that they
// have in common: Cov = σ²C. With u the unit vector of centred times, the least-squares slope goes
// as u · r, of variance σ² uᵀCu. σ² comes from the scatter about the line, and not from the bands,
// which also hold doubts that all the windows share. With M the projection off the line, the
// residuals' sum of squares is due to be σ² tr MC, with (tr MC)² / tr (MC)² degrees of freedom
// (Satterthwaite, 1946).
#include <algorithm>
#include <cmath>

#include "batch/student.hpp"
#include "driftgp/batch.hpp"
#include "support/matrices.hpp"
#include "support/message.hpp"

namespace driftgp {

using namespace detail;

namespace {

/// Windows that start closer than this share of their length add nothing to one another.
constexpr double closest = 1. / 16;

std::vector<const Window*> telling_windows(std::span<const Window> all, std::size_t size) {
  std::vector<const Window*> windows;
  for (const Window& each : all)
    if (std::isfinite(each.restoring_rate.value)) windows.push_back(&each);
  std::ranges::sort(windows, {}, &Window::start);
  const auto too_close = [&](const Window* kept, const Window* next) {
    return next->start - kept->start < closest * size;
  };
  windows.erase(std::unique(windows.begin(), windows.end(), too_close), windows.end());
  return windows;
}

}  // namespace

Trend trend(std::span<const Window> all, const Windowing& windowing) {
  const std::size_t size = std::max<std::size_t>(windowing.size, 1);
  const std::vector<const Window*> windows = telling_windows(all, size);
  const Index count = windows.size();
  if (count < 3 || windows.back()->start - windows.front()->start < size)
    refuse("a trend needs three fitted windows, of which two do not overlap; use shorter windows");

  VectorXd times(count), rates(count);
  for (Index i = 0; i < count; ++i)
    times[i] = windows[i]->time, rates[i] = windows[i]->restoring_rate.value;
  times.array() -= times.mean(), rates.array() -= rates.mean();
  const double slope = times.dot(rates) / times.squaredNorm();

  MatrixXd line(count, 2);
  line << VectorXd::Ones(count).normalized(), times.normalized();
  MatrixXd correlated = line;  // C · line
  double squares = count;      // tr C²
  for (Index i = 0; i < count; ++i) {
    for (Index j = i + 1; j < count && windows[j]->start - windows[i]->start < size; ++j) {
      const double shared = 1 - 1. * (windows[j]->start - windows[i]->start) / size;
      correlated.row(i) += shared * line.row(j), correlated.row(j) += shared * line.row(i);
      squares += 2 * shared * shared;
    }
  }
  const MatrixXd along = line.transpose().lazyProduct(correlated);
  const double left = count - along.trace();
  const double freedom =
      std::max(left * left / (squares - 2 * correlated.squaredNorm() + along.squaredNorm()), 1.);
  const double variance = (rates - slope * times).squaredNorm() / left;
  const double error = std::sqrt(variance * along(1, 1)) / times.norm();
  const double margin = student_half_width(windowing.level, freedom) * error;
  return {{slope, slope - margin, slope + margin},
          slope == 0 ? 1 : student_tail(slope / error, freedom)};
}

}  // namespace driftgp
