#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "answers/process_grid.hpp"
#include "diagnose/locator.hpp"

namespace driftgp::detail {

/// The mean m and variance v of an increment, by its start and its duration, as a table.
class Predictor {
 public:
  Predictor(const Fit&, Interval durations);

  struct Moments {
    double mean, variance;
    double sensitivity;  ///< 1 + m′, the share of an error in the start that remains.
  };
  Place place(double x) const { return locator_(x); }
  /// Each octave of durations is cut into equal steps, as the leading bits of a double cut it.
  Place rung(double duration) const {
    const double ratio = std::clamp(duration / shortest_, 1., longest_ratio_);
    const std::uint64_t bits =
        std::bit_cast<std::uint64_t>(ratio) - std::bit_cast<std::uint64_t>(1.);
    return {bits / rung_bits, static_cast<std::int64_t>(bits % rung_bits) * (1. / rung_bits)};
  }
  Moments operator()(Place place, Place rung, double duration) const {
    const Moments* shorter = &rates_[rung.cell * grid_.x.size() + place.cell];
    const Moments* longer = shorter + grid_.x.size();
    const auto blend = [&](double Moments::* part) {
      const double first = shorter[0].*part + place.share * (shorter[1].*part - shorter[0].*part);
      const double second = longer[0].*part + place.share * (longer[1].*part - longer[0].*part);
      return first + rung.share * (second - first);
    };
    return {blend(&Moments::mean) * duration, blend(&Moments::variance) * duration,
            blend(&Moments::sensitivity)};
  }

  double diffusion(Place place) const { return place.of(b_.data()); }
  /// What the sensor adds to the variance of a sample. Averaging over a time τ takes b²τ / 6 away,
  /// so it has either sign.
  double sensor_variance(Place place) const {
    return noise_ * noise_ - std::pow(diffusion(place), 2) * open_time_ / 6;
  }

  /// From one end of the domain to the other. On a circle, the last point is the first node again.
  const std::vector<double>& grid() const { return grid_.x; }
  const Locator& locator() const { return locator_; }
  const Generator& generator() const { return generator_; }

 private:
  /// With four steps to an octave, rates are interpolated between them to 0.5%.
  static constexpr std::uint64_t rung_bits = (std::uint64_t{1} << 52) / 4;

  ProcessGrid grid_;
  Locator locator_;
  std::vector<double> b_;
  Generator generator_;
  double noise_, open_time_;
  double shortest_, longest_ratio_;
  std::vector<Moments> rates_;  ///< With m / s and v / s, by duration and then by x.
};

}  // namespace driftgp::detail
