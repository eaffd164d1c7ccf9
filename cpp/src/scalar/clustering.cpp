#include "scalar/clustering.hpp"

#include <cmath>
#include <numbers>

#include "scalar/dispersion.hpp"
#include "support/place.hpp"

namespace driftgp::detail {
namespace {

/// Fewer periods cannot show how they scatter.
constexpr Index fewest_periods = 4;
constexpr int turns = 10;  ///< Of fitting the paces, which then move by under their error.
/// Bursts give this many waves over the knots, whose variances fall as 1 / (1 + j).
constexpr Index wave_count = 12;
/// Those of a random walk add this many times their dispersion, for each share of the data at one x
/// that a period holds. Measured on simulations.
constexpr double burst_reach = 20;
/// A knot with less than this share of the mean count has seen about one burst, and errs no more.
constexpr double least_share = 0.05;

/// The squares of each period in each group of x, as a factor for the group times the pace of the
/// period.
struct Paces {
  Paces(const Scaled& data, std::span<const std::vector<Cell>> periods) {
    MatrixXd counts = MatrixXd::Zero(data.readings.x.size(), periods.size()), sums = counts;
    for (std::size_t p = 0; p < periods.size(); ++p) {
      for (const Cell& cell : periods[p]) {
        if (cell.count < 4) continue;
        const double x = (cell.x - data.support.low) / data.length;
        const Place place = locate(data.readings.x, x);
        const Index group = place.cell + (place.share > 0.5);
        counts(group, p) += cell.count - 2;
        sums(group, p) += scatter(cell) / data.readings.variance(x);
      }
    }
    const ArrayXd totals = counts.rowwise().sum().array().max(1e-300);
    const ArrayXd lengths = counts.colwise().sum().transpose().array().max(1e-300);
    ArrayXd paces = ArrayXd::Ones(periods.size());
    for (int turn = 0; turn < turns; ++turn) {
      const ArrayXd means = ((sums * paces.inverse().matrix()).array() / totals).max(1e-300);
      paces = ((sums.transpose() * means.inverse().matrix()).array() / lengths).max(1e-6);
    }
    count = totals.sum();
    misses = lengths / lengths.mean() * (paces * count / (lengths * paces).sum() - 1);
    confounded = (counts.array().square().colwise() / totals).sum() / count;
  }

  double covariance(Index lag) const {
    const Index pairs = misses.size() - lag;
    return (misses.head(pairs) * misses.tail(pairs)).sum() / misses.size();
  }

  ArrayXd misses;     ///< Each pace, less 1.
  double count;       ///< Of the increments.
  double confounded;  ///< The mean share of its group that a period holds.
};

}  // namespace

MatrixXd chance_paces(const Scaled& data, std::span<const std::vector<Cell>> periods,
                      const ArrayXd& counts) {
  const Index count = periods.size();
  if (count < fewest_periods || data.readings.x.size() < 2 || !(counts.sum() > 0)) return {};
  const Paces paces(data, periods);
  const double dispersion = 2 + (data.dispersion - 2) * data.stride;
  const double allowed = dispersion * count / paces.count;  // The variance of a pace, so far.

  // Where few periods visit each x, their bursts pass for a shape of b, and must be presumed.
  const double in_bursts = std::max(1 - gaussian_dispersion(data.readings.lag) / dispersion, 0.0);
  const double excess = std::max(paces.covariance(0) + paces.covariance(1) - allowed, 0.0) +
                        burst_reach * paces.confounded * in_bursts * allowed;
  // The excess counts from twice its own error on, and in full once it is well beyond that.
  const double chance = 2 * allowed * std::sqrt(3.0 / count);
  if (!(excess > chance)) return {};
  const double variance = (excess - chance * chance / excess) / count;  // Of the mean pace.

  MatrixXd waves(counts.size(), wave_count);
  const ArrayXd angle = ArrayXd::LinSpaced(counts.size(), 0, std::numbers::pi);
  // Where there is less data, fewer bursts have been averaged.
  const ArrayXd spread = variance * counts.mean() / counts.max(least_share * counts.mean());
  for (Index j = 0; j < wave_count; ++j)
    waves.col(j) = (spread * (j > 0 ? 2 : 1) / (1 + j)).sqrt() * (j * angle).cos();
  return waves;
}

}  // namespace driftgp::detail
