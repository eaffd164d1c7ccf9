#include "sensor/neighbours.hpp"

#include <cmath>

#include "summary/cells.hpp"
#include "support/strips.hpp"

namespace driftgp::detail {
namespace {

/// Where a path passes through a group only a few times, the correction for fitted lines is rough:
/// its error is up to this many times its size.
constexpr double correction_error = 2;

/// The products y p in a narrow group of x, about its straight lines, in units of Var(y).
struct Products {
  double x, count, sum;
  double correction;  ///< What has been added to the sum for the fit of those lines.
};

Products products_of(std::span<const Cell> cells, const Readings& readings) {
  Cell sum;
  double xp = 0, xx = 0, xq = 0;  // Between the cells, since a cell keeps no moment of x and p.
  for (const Cell& cell : cells) {
    const double lever = sum.time * cell.time / (sum.time + cell.time) * (cell.x - sum.x);
    xp += lever * (cell.p - sum.p), xq += lever * (cell.q - sum.q), xx += lever * (cell.x - sum.x);
    absorb(sum, cell);
  }
  const bool sloped = !is_tied(sum) && xx > sum.xx / 2;
  // An increment that stays in its group is there as both y and p, so each fitted term takes about
  // Var(y) from the sum. `staying` is their share of that variance, in a group w steps wide.
  const double step = sum.time / sum.count, own = scatter(sum) / sum.count * step;
  const double w = std::sqrt(12 * sum.xx / sum.time /
                             (own + std::pow(sum.q * step, 2) + readings.least_variance));
  const double staying = w * w * w / (w * w * (w + 1.6) + 15);
  const double fitted = (1 + sloped) * readings.alike;
  // A large group knows its own variance best.
  const double variance = std::lerp(readings.variance(sum.x), own + readings.least_variance,
                                    sum.count / (sum.count + 100 * readings.alike));
  const double correction = fitted * staying * own / variance;
  return {sum.x, std::max(sum.count - fitted, 0.0),
          (sum.qp - (sloped ? xq * xp / xx * sum.xx / xx : 0)) / variance + correction, correction};
}

std::vector<Products> gather_products(const Readings& readings) {
  const double apart = readings.count / readings.alike;
  // A limit of the sensor biases the products near it, and a short recording can afford more bias.
  const double tolerable_share = 20 / std::sqrt(apart);
  const Instrument& sensor = readings.instrument;
  std::vector<Cell> linked;
  linked.reserve(readings.cells.size());
  for (const Cell& cell : readings.cells)
    if (cell.kind == Cell::linked &&
        (sensor.piled() == 0 ||
         sensor.censored_share(cell.x, std::sqrt(readings.variance(cell.x))) < tolerable_share))
      linked.push_back(cell);
  std::vector<Products> groups;
  const double parts = std::round(std::min(apart / 16, 0.6 * std::sqrt(apart)));
  const auto position = [&](double x, double rank) { return parts * (0.75 * rank + 0.25 * x); };
  for (const auto run : runs(linked, position, 8 * readings.alike))
    groups.push_back(products_of(run, readings));
  return groups;
}

/// Sets s, s′ and c, and returns the sampling variance of c.
///
/// Through a Gaussian window of variance κ², a density that is locally log-quadratic shows a mean
/// z + μ and a variance τ², whence s = μ / τ² and s′ = 1 / κ² - 1 / τ².
ArrayXd look_through_windows(Neighbours& out, std::span<const Cell> zones,
                             const Readings& readings) {
  // A few samples of a level density keep the sparse tails steady.
  constexpr double steadying = 4, wanted_slope_variance = 0.01;
  const Index size = zones.size();
  const ArrayXd &x = out.x, count = column_of(zones, &Cell::count) / readings.alike;
  const ArrayXd time = column_of(zones, &Cell::time), spread = column_of(zones, &Cell::xx) / time;
  const ArrayXd y = column_of(zones, &Cell::q) * time / count / readings.alike;
  const ArrayXd xy = column_of(zones, &Cell::xq) / count / readings.alike;
  ArrayXd slope_variance(size), offset, narrowing(size), weight(size);
  const Panel exponents(1, size);
  exponents.clear();
  for (Index i = 0; i < size; ++i) {
    offset = x - x[i];
    if (readings.instrument.periodic) offset -= offset.round();
    const auto look = [&](double window) {
      dispatch([&, falls = exponents[0]](auto lanes) {
        using Values = Lanes<lanes>;
        for (Index j = 0; j < size; ++j) narrowing[j] = window / (window + spread[j]);
        for (Index j = 0; j < size; ++j)
          falls[j] = offset[j] * offset[j] * narrowing[j] * (0.5 / window);
        for (Index j = 0; j < size; j += lanes)
          exp(-lesser(Values::load(falls + j), Values(100.0))).store(falls + j);
        for (Index j = 0; j < size; ++j) weight[j] = count[j] * std::sqrt(narrowing[j]) * falls[j];
      });
    };
    const double spacing = (x[std::min(i + 1, size - 1)] - x[std::max<Index>(i - 1, 0)]) / 2;
    double window = std::max({std::abs(out.correlation) * out.variance[i] / 2, spacing * spacing,
                              tie_distance * tie_distance});
    look(window);
    const double total = weight.sum() + steadying;
    const double mean = (weight * offset * narrowing).sum() / total;
    const double second = (weight * (offset.square() * narrowing + spread) * narrowing).sum();
    const double width = (second + steadying * window) / total - mean * mean;
    out.score[i] = mean / width;
    out.score_slope[i] = 1 / window - 1 / width;

    // The variance of a slope falls with the cube of the window's width.
    const double excess = out.variance[i] / (total * width * wanted_slope_variance);
    if (excess > 1) look(window *= std::cbrt(excess * excess));
    offset -= (weight * offset).sum() / weight.sum();
    const double squares = (weight * (offset.square() + spread)).sum() + out.variance[i];
    out.slope[i] = 1 + (weight * (offset * y + xy)).sum() / squares;
    slope_variance[i] = out.variance[i] / (2 * squares);
  }
  return slope_variance;
}

}  // namespace

Neighbours::Neighbours(const Readings& readings) {
  const double parts =
      std::round(std::clamp(std::sqrt(readings.count / readings.alike) / 4, 4., 64.));
  auto zones =
      group(readings.cells, [&](double at, double rank) { return parts * (rank + at) / 2; });
  if (zones.size() == 1) zones.push_back(zones[0]);
  x = column_of(zones, &Cell::x);
  share = column_of(zones, &Cell::count);
  share /= share.sum();
  variance = x.unaryExpr([&](double at) { return readings.variance(at); });

  // Each group's products go to the zones on either side, as correlations.
  const auto groups = gather_products(readings);
  ArrayXd count = ArrayXd::Zero(x.size()), sum = count;
  double corrected = 0;
  ArrayXd counts(groups.size()), sums(groups.size());
  for (Index g = 0; g < counts.size(); ++g) {
    const Products& each = groups[g];
    const auto [low, along] = place(each.x);
    counts[g] = each.count, sums[g] = each.sum, corrected += each.correction;
    count[low] += (1 - along) * counts[g], sum[low] += (1 - along) * sums[g];
    count[low + 1] += along * counts[g], sum[low + 1] += along * sums[g];
  }
  // n Var(correlation). Heavy tails and clustered volatility show in the scatter of the groups.
  double dispersion = readings.alike;
  if (count.sum() > 0) {
    correlation = sum.sum() / count.sum();
    // Differences between neighbours leave out what changes smoothly with x.
    const Index pairs = counts.size() - 1;
    const ArrayXd left = counts.head(pairs) + 1e-9, right = counts.tail(pairs) + 1e-9;
    const double scatter = ((sums.head(pairs) / left - sums.tail(pairs) / right).square() *
                            (left * right / (left + right)).square())
                               .sum() /
                           ((left * right / (left + right)).sum() + 1e-9);
    dispersion = std::max(dispersion, scatter * std::min(readings.lag, 2.0));
    dispersion *= 1 + 2 * std::min(correlation * correlation, 0.25);
    dispersion += std::pow(correction_error * corrected, 2) / count.sum();
    error = std::sqrt(dispersion / count.sum());
  }

  score = score_slope = slope = x;
  const ArrayXd slope_variance = look_through_windows(*this, zones, readings);
  const ArrayXd square = (slope.square() - slope_variance).max(slope_variance / 2);
  const ArrayXd smooth = correlation * variance, found = sum / count.max(1e-300) * variance;
  sensitivity = (square + smooth * score_slope).max(square / 4);
  // The equation is linearised about one r², so that the error of γ counts on both its sides.
  const ArrayXd stretch = (square / sensitivity).max(0.05);
  observed = -smooth - (found - smooth) * stretch;
  const double spread = mean((x - mean(x)).square()) + 1e-300;
  const ArrayXd through_slope = 8 * square * (smooth / sensitivity).square() * variance / spread;
  // Where the density has a bend of its own, as at a wall, x given z is not Gaussian.
  const ArrayXd inexact = smooth * (stretch - mean(stretch));
  weight = count / (dispersion * (variance * stretch).square() + readings.alike * through_slope +
                    count * inexact.square());
}

}  // namespace driftgp::detail
