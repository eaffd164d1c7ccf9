#include "scalar/frame.hpp"

#include <algorithm>
#include <cmath>

namespace driftgp::detail {

Warp choose_warp(const Readings& readings) {
  const auto [least, most] = std::ranges::minmax(readings.log_variance);
  if (readings.instrument.periodic || readings.x.size() < 4 || most - least < 2 * std::log(3))
    return {};

  // The least squares of the log variances, over k and over the power.
  const auto centred = [](const ArrayXd& values) -> ArrayXd { return values - values.mean(); };
  const ArrayXd x = column_of(readings.groups, &Cell::x);
  const ArrayXd observed = centred(ArrayXd::Map(readings.log_variance.data(), x.size()));
  const auto misfit = [&](double centre, double width) {
    const ArrayXd shape = centred((width * width + (x - centre).square()).log());
    const double power = std::clamp((shape * observed).sum() / shape.square().sum(), 0.4, 1.0);
    return (observed - power * shape).square().sum();
  };
  Warp best;
  double least_misfit = observed.square().sum() / 2;
  const auto consider = [&](double centre, double width) {
    // Nothing shows b to fall much within a step of a floor.
    for (const double end : {0, 1})
      if ((end ? readings.instrument.on_ceiling : readings.instrument.on_floor) > 0 &&
          std::hypot(centre - end, width) < std::sqrt(readings.variance(end)) / 4)
        return;
    const double value = misfit(centre, width);
    if (value < least_misfit) least_misfit = value, best = {centre, width};
  };
  // Outside the data the centre alone sets the shape. Inside, no width below a group's is seen.
  const std::size_t last = readings.x.size() - 1;
  // The shorter the recording, the less b may fall beyond the outermost group.
  const double nearest = std::clamp(readings.count / readings.lag / 100, 2.0, 64.0);
  for (double distance = 2; distance > 1e-9; distance /= 1.25) {
    if (distance > readings.x.front() / nearest) consider(-distance, distance / 16);
    if (distance > (1 - readings.x.back()) / nearest) consider(1 + distance, distance / 16);
  }
  for (std::size_t i = 0; i <= last; ++i) {
    const double spacing = readings.x[std::min(i + 1, last)] - readings.x[i - (i > 0)];
    for (double width = 1; width > spacing / 4; width /= 1.4) consider(readings.x[i], width);
  }
  if (best.width > 0) best.unit = std::hypot(readings.median() - best.centre, best.width);
  return best;
}

}  // namespace driftgp::detail
