#include "scalar/noise.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "summary/cells.hpp"

namespace driftgp::detail {
namespace {

/// The variance of a Gaussian increment, from the one that it shows between values rounded to
/// whole numbers. The latter is Σ_k E|y - k| - |k| over the integers, and at large spread σ² + 1/6.
double before_rounding(double shown) {
  if (shown > 2.0 / 3) return shown - 1.0 / 6;
  const auto rounded = [](double sigma) {
    double sum = 0;
    for (int k = -6; k <= 6; ++k) {
      const double z = std::abs(k) / (sigma * std::numbers::sqrt2);
      sum += sigma * std::numbers::sqrt2 *
             (std::exp(-z * z) * std::numbers::inv_sqrtpi - z * std::erfc(z));
    }
    return sum;
  };
  double low = 0, high = std::sqrt(shown);
  for (int halving = 0; halving < 30; ++halving) {
    const double middle = (low + high) / 2;
    (rounded(middle) > shown ? high : low) = middle;
  }
  return high * high;
}

/// Where the quantum exceeds a step, the rounding errors of neighbours are alike and the
/// covariance shows only part of them. Undoing the rounding of the variances over one step and
/// over two gives the process's own share, and the rest acts as noise.
double hidden_by_rounding(double one_step, double noise, double quantum) {
  const double unit = quantum * quantum, two_steps = 2 * (one_step - noise);
  if (one_step >= unit || two_steps <= one_step) return 0;
  const double process =
      unit * (before_rounding(two_steps / unit) - before_rounding(one_step / unit));
  return std::max(0.0, (two_steps - one_step - process) / 2);
}

/// The data near each bin, seen through a Gaussian window of variance κ². A density that is locally
/// log-quadratic shows a mean z + μ and a variance τ², whence s = μ / τ² and s′ = 1 / κ² - 1 / τ².
struct LocalShape {
  LocalShape(const std::vector<Cell>& bins, double noise)
      : score(bins.size()), score_slope(bins.size()), carried(bins.size()) {
    const Index size = bins.size();
    const ArrayXd x = field(bins, &Cell::x), count = field(bins, &Cell::count);
    const ArrayXd time = field(bins, &Cell::time), spread = field(bins, &Cell::xx) / time;
    const ArrayXd y = field(bins, &Cell::q) * time / count, xy = field(bins, &Cell::xq) / count;
    for (Index i = 0; i < size; ++i) {
      const double spacing = (x[std::min(i + 1, size - 1)] - x[std::max<Index>(i - 1, 0)]) / 2;
      const double window = std::max({noise / 2, spacing * spacing, tie_distance * tie_distance});
      const ArrayXd offset = x - x[i], narrowing = window / (window + spread);
      const ArrayXd weight = count * narrowing.sqrt() *
                             (-offset.square() * narrowing / (2 * window)).max(-100.0).exp();
      const ArrayXd centre = offset * narrowing;
      // A few samples of a level density keep the sparse tails steady.
      constexpr double steadying = 4;
      const double total = weight.sum() + steadying, mean = (weight * centre).sum() / total;
      const double second = (weight * (centre.square() + spread * narrowing)).sum();
      const double width = (second + steadying * window) / total - mean * mean;
      score[i] = mean / width;
      score_slope[i] = 1 / window - 1 / width;

      const ArrayXd from_mean = offset - (weight * offset).sum() / weight.sum();
      carried[i] = 1 + (weight * (from_mean * y + xy)).sum() /
                           ((weight * (from_mean.square() + spread)).sum() + steadying * window);
    }
  }

  ArrayXd stretch(const ArrayXd& noise) const {
    return (1 + noise * score_slope).max(0.1).min(2.0);
  }

  ArrayXd score, score_slope;
  ArrayXd carried;  ///< The slope of the next z on this one, which is u′ Var(x | z) / r².
};

/// Solves -Cov = r² carried² / stretch for r² at each bin.
void estimate(Noise& noise, const ArrayXd& x, const LocalShape& shape, const Links& links,
              const Pilot& pilot) {
  const Index size = x.size();
  ArrayXd count = ArrayXd::Zero(size), weight = count, product = count;
  Index nearest = 0;
  for (const auto& group : links.groups) {
    while (nearest + 1 < size && group.x > (x[nearest] + x[nearest + 1]) / 2) ++nearest;
    count[nearest] += group.count;
    weight[nearest] += group.weight * group.count;
    product[nearest] -= group.weight * group.product;
  }
  const ArrayXd total = x.unaryExpr([&](double at) { return pilot.variance(at); });
  ArrayXd sensitivity;
  double mean = 0;
  for (int pass = 0; pass < 8; ++pass) {
    sensitivity =
        weight * shape.carried.square().max(0.01) / shape.stretch(ArrayXd::Constant(size, mean));
    // The root of the two last values, since each pass overshoots.
    const double next = std::max(product.sum() / sensitivity.sum(), 0.0);
    mean = pass == 0 ? next : std::sqrt(mean * next);
  }
  const double unit_error = links.error * std::sqrt(count.sum());
  noise.error = unit_error * std::sqrt(weight.sum()) / sensitivity.sum();

  // Noise that varies is taken as a parabola in x, which holds both counts and relative errors.
  const ArrayXd information = sensitivity.square() / weight.max(1e-300);
  const ArrayXd offset = x - (information * x).sum() / information.sum();
  Eigen::MatrixX3d powers(size, 3);
  powers << ArrayXd::Ones(size), offset, offset.square();
  const Eigen::Matrix3d normal = powers.transpose() * information.matrix().asDiagonal() * powers;
  const ArrayXd local =
      powers * normal.ldlt().solve(powers.transpose() *
                                   (product * sensitivity / weight.max(1e-300)).matrix());
  // It counts as far as it strays beyond four standard errors and a quarter of the mean.
  const double strayed = (information * (local - mean).square()).sum();
  const double allowed = 16 * unit_error * unit_error + information.sum() * mean * mean / 16;
  noise.variance.fill(mean);
  if (strayed > allowed)
    noise.variance =
        (mean + (1 - std::pow(allowed / strayed, 2)) * (local - mean)).min(0.49 * total).max(0.0);
  for (Index i = 0; pilot.quantum > 0 && i < size; ++i)
    noise.hidden[i] = hidden_by_rounding(total[i], noise.variance[i], pilot.quantum);
  noise.variance += noise.hidden;
}

}  // namespace

Links::Links(const Scaled& data, const Pilot& pilot) {
  constexpr double least_count = 16;
  const double enough = std::max(least_count * data.lag, std::sqrt(data.count * data.lag));
  // A short recording can afford more bias.
  const double tolerable_share = 20 / std::sqrt(data.count / data.lag);
  const auto censored = [&](double x) {
    return data.piled() > 0 &&
           data.censored_share(x, std::sqrt(pilot.variance(x))) > tolerable_share;
  };
  Cell sum;
  double xp = 0;
  for (std::size_t i = 0; i < data.cells.size(); ++i) {
    const Cell& cell = data.cells[i];
    if (cell.kind == Cell::linked && !censored(cell.x)) {
      xp += sum.time * cell.time / (sum.time + cell.time) * (cell.x - sum.x) * (cell.p - sum.p);
      absorb(sum, cell);
    }
    if (sum.count < (i + 1 < data.cells.size() ? enough : least_count * data.lag / 4)) continue;
    const bool sloped = !is_tied(sum);
    // An increment that stays in its group is there as both y and p, so each fitted term takes
    // about Var(y) from the sum. `staying` is their share of that variance, in a group w steps
    // wide.
    const double step = sum.time / sum.count, variance = scatter(sum) / sum.count * step;
    const double w = std::sqrt(12 * sum.xx / sum.time /
                               (variance + std::pow(sum.q * step, 2) + pilot.least_variance));
    const double staying = w * w * w / (w * w * (w + 1.6) + 15);
    groups.push_back({sum.x, sum.count - (1 + sloped) * data.lag,
                      sum.qp - (sloped ? sum.xq * xp / sum.xx : 0) +
                          (1 + sloped) * staying * variance * data.lag,
                      std::pow(pilot.variance(sum.x), -2)});
    sum = {}, xp = 0;
  }

  double count = 0, total = 0, squares = 0;
  for (const Group& each : groups)
    count += each.count, total += each.product * std::sqrt(each.weight);
  if (count == 0) return;
  correlation = total / count;
  for (const Group& each : groups)
    squares += std::pow(each.product * std::sqrt(each.weight) - each.count * correlation, 2);
  error = std::sqrt(std::max(squares * std::min(data.lag, 2.0), count * data.lag)) / count;
}

Noise Noise::none(Index bins) {
  const ArrayXd zero = ArrayXd::Zero(bins);
  return {zero, zero, zero, zero + 1};
}

Noise measure_noise(const std::vector<Cell>& bins, const Links& links, const Pilot& pilot,
                    double rough, bool known) {
  Noise noise = Noise::none(bins.size());
  if (rough == 0) return noise;
  const LocalShape shape(bins, rough);
  noise.variance.fill(rough);
  if (!known) estimate(noise, field(bins, &Cell::x), shape, links, pilot);
  noise.shift = noise.variance * shape.score;
  noise.stretch = shape.stretch(noise.variance);
  return noise;
}

}  // namespace driftgp::detail
