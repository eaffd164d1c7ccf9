#include "scalar/walls.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace driftgp::detail {
namespace {

/// Samples near an end that have one before them. Recordings may start anywhere.
double arrivals_within(const Scaled& data, double distance, bool high) {
  double count = 0;
  for (std::size_t i = 0; i < data.path.visits.size(); ++i) {
    const Cell& cell = data.path.visits[high ? data.path.visits.size() - 1 - i : i];
    if ((high ? 1 - cell.x : cell.x) > distance) break;
    if (cell.kind == Cell::linked) count += cell.count / (data.path.lag * data.stride);
  }
  return count;
}

// At a wall the density of arrivals is level over the last half step, and high. An open tail is
// thin there or falls steeply.
bool is_crowded(const Scaled& data, bool high) {
  constexpr double longest_reach =
      0.25;  // Of the range. Further in, the bulk would pass for a crowd.
  constexpr double fewest_arrivals = 16;  // Within half a step.
  // A level density has half of a stretch's arrivals in its outer half. Chance may leave these.
  constexpr double least_outer_share = 0.33, least_share_of_double = 0.3;
  constexpr double most_on_end = 0.55;  // More on the last value itself is a pile.
  const auto count_within = [&](double distance) { return arrivals_within(data, distance, high); };
  const Cell& outermost = high ? data.path.visits.back() : data.path.visits.front();
  const double half_step = std::sqrt(data.readings.variance(high)) / 2;
  // Wider cells, or rounding, make us look at a longer stretch, in which a path lingers by its
  // square.
  const double reach = std::max({half_step, 6 * std::sqrt(outermost.xx / outermost.time),
                                 2.5 * data.readings.instrument.quantum});
  const double near = count_within(reach), nearest = count_within(reach / 2);
  return reach < longest_reach && near >= fewest_arrivals * std::pow(reach / half_step, 2) &&
         nearest >= least_outer_share * near &&
         near >= least_share_of_double * count_within(2 * reach) &&
         count_within(tie_distance) < most_on_end * nearest;
}

/// The samples near one end, at the distance u from the outermost. Beside a wall at w, noise of
/// deviation r turns the density exp(ku) into exp(ku) Φ((u - w + kr²) / r).
class BlurredEdge {
 public:
  static constexpr double reach = 8;

  BlurredEdge(const Scaled& data, double unit, bool high) {
    std::vector<Cell> near;
    for (Cell cell : data.path.visits) {
      cell.x = (high ? 1 - cell.x : cell.x) / unit;
      if (cell.x < reach && cell.kind == Cell::linked) near.push_back(cell);
    }
    at_ = column_of(near, &Cell::x), counts_ = column_of(near, &Cell::count);
  }

  struct Shape {
    double middle, width, slope, log_likelihood;  ///< w - kr², r and k.
  };

  double count() const { return counts_.sum(); }
  double count_between(double low, double high) const {
    return (at_ >= low && at_ < high).select(counts_, 0).sum();
  }

  /// The most likely shape whose edge has that width, by golden section.
  Shape best(double width) const {
    double low = 0, high = reach - 2;
    Shape inner = with_best_slope(high / std::numbers::phi, width);
    while (std::abs(high - low) > 0.01) {
      const Shape other = with_best_slope(low + high - inner.middle, width);
      // `inner` lies nearer to `high`, whichever side that is.
      if (other.log_likelihood > inner.log_likelihood) {
        high = inner.middle, inner = other;
      } else {
        low = high, high = other.middle;
      }
      if (std::abs(inner.middle - high) > std::abs(inner.middle - low)) std::swap(low, high);
    }
    return inner;
  }

 private:
  /// Newton's method matches the mean position.
  Shape with_best_slope(double middle, double width) const {
    const auto edge = [&](double u) {
      return std::erfc((middle - u) / (width * std::numbers::sqrt2)) + 1e-12;
    };
    const ArrayXd grid = (ArrayXd::LinSpaced(64, 0, 63) + 0.5) * reach / 64,
                  profile = grid.unaryExpr(edge);
    const double observed = (counts_ * at_).sum() / count();
    double slope = 0, mass = 0;
    for (int step = 0; step < 6; ++step) {
      const ArrayXd density = profile * (slope * (grid - observed)).exp();
      mass = density.sum();
      const double mean = (density * grid).sum() / mass;
      slope += std::clamp((observed - mean) * mass / (density * (grid - mean).square()).sum(), -1.0,
                          1.0);
    }
    return {middle, width, slope,
            (counts_ * at_.unaryExpr(edge).log()).sum() - count() * std::log(mass)};
  }

  ArrayXd at_, counts_;
};

/// How far inside the outermost sample a wall lies that noise has blurred. Noise too small to have
/// been measured still moves the outermost sample, so narrower edges are tried too.
std::optional<double> depth_of_blurred_wall(const Scaled& data, double noise, bool high) {
  const double unit = std::sqrt(std::max(noise, data.readings.variance(high) / 25));
  if (unit < data.readings.instrument.quantum || BlurredEdge::reach * unit > 0.75)
    return std::nullopt;
  const BlurredEdge edge(data, unit, high);
  if (edge.count() < 200 * (data.path.lag * data.stride) ||
      edge.count_between(4, 6) < 0.35 * edge.count_between(6, 8))
    return std::nullopt;

  auto best = edge.best(1.25);
  for (const double width : {1.0, 0.7, 0.45, 0.25, 0.12}) {
    const auto sharper = edge.best(width);
    if (!(sharper.log_likelihood > best.log_likelihood)) break;
    best = sharper;
  }
  // An open tail also thins out towards its end.
  if (best.width > 1 || best.width < 0.2 || best.slope < -0.6 || best.slope > 0.2)
    return std::nullopt;
  return unit * std::max(best.middle + best.slope * best.width * best.width, 0.0);
}

/// The outermost rounded value holds only the part of its interval that lies inside the wall.
double depth_of_rounded_wall(const Scaled& data, bool high) {
  if (data.readings.instrument.quantum == 0) return 0;
  const double outermost = arrivals_within(data, tie_distance, high);
  const double next =
      arrivals_within(data, 1.5 * data.readings.instrument.quantum, high) - outermost;
  return data.readings.instrument.quantum * (0.5 - std::min(outermost / std::max(next, 1.0), 1.0));
}

}  // namespace

std::optional<double> find_wall(const Scaled& data, double noise, bool high) {
  auto depth = depth_of_blurred_wall(data, noise, high);
  if (!depth && is_crowded(data, high)) depth = depth_of_rounded_wall(data, high);
  if (depth && high) return 1 - *depth;
  return depth;
}

}  // namespace driftgp::detail
