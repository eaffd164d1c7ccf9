#include "diagnose/twin.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "diagnose/follower.hpp"

namespace driftgp::detail {
namespace {

/// A twin this many times as long as the data adds 3% to the errors. The bounds are in samples.
constexpr std::size_t repeats = 16, shortest_twin = 8 * 1024, longest_twin = 40 * 1024;
/// Fewer would not stand for the others.
constexpr std::size_t fewest_stretches = 12;

/// A twin that runs ahead of a transient recording is pressed against an open end of the domain,
/// which is no part of the system. Returns where that begins, or `none` if the drift is too weak.
double free_end(const Fit& fit, double data_end, double end, bool wall, double none) {
  constexpr double pressing = 10;  // how far the potential falls across the margin
  const double fall = 2 * fit.drift(end) * (end - data_end) / std::pow(fit.diffusion(end), 2);
  return !wall && fall > pressing ? std::midpoint(data_end, end) : none;
}

/// The twin's runs, as parts of the data.
std::vector<Series::Part> parts_to_copy(const Series& data, Stretches stretches) {
  const std::size_t length = std::clamp(repeats * data.size(), shortest_twin, longest_twin);
  const std::size_t copies = (length + data.size() - 1) / data.size();
  std::vector<Series::Part> half;
  if (stretches == Stretches::half && copies == 1) {
    bool taken = true;
    for (std::size_t first = 0, last; first < data.size(); first = last, taken = !taken) {
      last = std::min(first + stretch_length / 2, data.size());
      while (data.linked(last - 1)) ++last;
      if (taken) half.push_back({first, last});
    }
  }
  return half.size() >= fewest_stretches ? half : std::vector(copies, data.whole());
}

/// The samples at which the lanes start, and the end. Each lane takes whole runs.
std::vector<std::size_t> share_out(const Series& series) {
  std::vector<std::size_t> borders{0};
  for (std::size_t lane = 1; borders.back() < series.size(); ++lane) {
    std::size_t end = std::max(borders.back() + 1, lane * series.size() / Follower::lanes);
    while (series.linked(end - 1)) ++end;
    borders.push_back(end);
  }
  return borders;
}

/// Replaces each sample but the first of a run by the mean of the process over its exposure.
void follow(const Fit& fit, const Predictor& predictor, Follower& follower, Series& twin) {
  Random random(0, Stream::twin);
  const std::vector<std::size_t> borders = share_out(twin);
  struct Lane {
    std::size_t next, end;
  };
  std::vector<Lane> lanes;
  for (std::size_t k = 1; k < borders.size(); ++k) lanes.push_back({borders[k - 1], borders[k]});
  // The lanes then end from the back.
  std::ranges::stable_sort(lanes, std::greater{}, [](Lane lane) { return lane.end - lane.next; });

  const double exposure = fit.exposure * fit.step;
  Follower::Values x, shut{}, open{}, start;
  x.fill(fit.domain.low);
  while (!lanes.empty()) {
    const std::size_t paths = lanes.size();
    for (std::size_t k = 0; k < paths; ++k) {
      const std::size_t i = lanes[k].next;
      const double step = i > 0 ? twin.step[i - 1] : 0;
      if (step == 0) x[k] = std::clamp(twin.x[i], fit.domain.low, fit.domain.high);
      open[k] = std::min(exposure, step), shut[k] = step - open[k];
    }
    follower.advance(paths, x, shut, random);
    if (exposure > 0) start = x, follower.advance(paths, x, open, random);
    for (std::size_t k = 0; k < paths; ++k) {
      double& seen = twin.x[lanes[k].next++] = x[k];
      if (open[k] == 0) continue;
      // Given its two ends, the mean of a Brownian path over a time τ has the variance b²τ / 12.
      const double move = fit.period ? shortest_way(x[k] - start[k], *fit.period) : x[k] - start[k];
      seen +=
          predictor.diffusion(predictor.place(x[k])) * std::sqrt(open[k] / 12) * random.normal() -
          move / 2;
    }
    while (!lanes.empty() && lanes.back().next == lanes.back().end) lanes.pop_back();
  }
}

}  // namespace

Series simulate_twin(const Fit& fit, const Predictor& predictor, const Series& data,
                     Stretches stretches, std::span<const double> typical,
                     const Execution& execution) {
  Series twin{.period = data.period, .stride = data.stride, .long_step = data.long_step};
  const std::vector<Series::Part> parts = parts_to_copy(data, stretches);
  std::size_t size = 0;
  for (const Series::Part& part : parts) size += part.last - part.first;
  for (const auto column : {&Series::x, &Series::step}) {
    const auto from = (data.*column).begin();
    (twin.*column).reserve(size);
    for (const Series::Part& part : parts)
      (twin.*column).insert((twin.*column).end(), from + part.first, from + part.last);
  }
  Follower follower(fit, predictor, data.long_step, typical, execution);
  follow(fit, predictor, follower, twin);
  if (Random random(0, Stream::twin, 1); fit.measurement_noise > 0)
    for (double& x : twin.x) x += fit.measurement_noise * random.normal();
  if (fit.period)
    for (double& x : twin.x) x = in_turn(fit, x);
  const Interval free{free_end(fit, fit.support.low, fit.domain.low, fit.low_wall, -infinity),
                      free_end(fit, fit.support.high, fit.domain.high, fit.high_wall, infinity)};
  if (contains(free, typical[typical.size() / 2])) cut_outside(twin, free);
  return twin;
}

}  // namespace driftgp::detail
