#include "forced/equations.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>

#include "inference/product.hpp"

namespace driftgp::detail {
namespace {

using Eigen::Vector3d, Eigen::Vector4d;

/// Motion too fast to follow looks like a sensor, but leaves the histogram as it is. So this share
/// of the widening is in doubt.
constexpr double widening_doubt = 0.5;
/// What the variance of an increment may be off by, as shares: of the square of what one step
/// forgets, of the sensor's part, and of the square of the part that is flow.
constexpr double coarse_error = 0.01, sensor_error = 0.05, flow_error = 0.3;
/// The equation with h = F fails clearly once it misses by the sum of: a share of the force's own
/// variance, a share of its stiffness for what the model leaves out, and some standard deviations.
constexpr double tolerable_force_error = 0.2, stiffness_error = 0.05, clear_deviations = 4;
/// A force that varies at each x by less than this share of the miss cannot be its cause.
constexpr double least_contrast = 1e-3;

/// Takes a matrix over the entries of two splines to one over their values.
RowMatrix on_values(const Mesh& mesh, const RowMatrix& matrix) {
  return by_values(mesh, by_values(mesh, matrix).transpose()).transpose();
}

/// (1 - exp(-u)) / u
double relaxed(double u) { return std::abs(u) < 1e-8 ? 1 : -std::expm1(-u) / u; }

/// One row of the squares.
struct SquareRow {
  SquareRow(const Stride& stride, const Mesh& mesh, const VectorXd& phi, const VectorXd& beta,
            const Sensor& sensor)
      : reach(std::sqrt(3 * stride.square) / 2 + 1e-9),
        points{SplinePoint(mesh, stride.x - reach), SplinePoint(mesh, stride.x),
               SplinePoint(mesh, stride.x + reach)} {
    const auto values = [&](const VectorXd& spline) {
      return Vector3d(points[0].of(spline), points[1].of(spline), points[2].of(spline));
    };
    const Vector3d slopes = values(phi), logs = values(beta);
    const double rise = std::min(std::pow(logs[2] - logs[0], 2) / 12, 2.0);  // v β′² / 4
    const double diffusivity = std::exp(weights.dot(logs) - rise / 2) / 2;
    stiffness = (stride.square > 0 ? stride.stiffness / stride.square : 0) -
                (slopes[2] - slopes[0]) / (2 * reach);
    // A barrier that a step cannot stay on is no parabola.
    const double rate = std::max(stiffness * diffusivity * stride.weighted_step, -1.0);
    process = 2 * diffusivity * stride.step * relaxed(rate);
    const double work = stride.work + weights.dot(slopes) * stride.mean;
    const double r2 = sensor.at(diffusivity);
    variance = std::max(process + 2 * r2, process / 4);
    residual = stride.square - process * (1 + work / 2) - 2 * r2;
    forgotten = rate * relaxed(rate);
    by_noise = 2, by_memory = -2 * diffusivity;
    by_level = process * std::exp(-rate) / relaxed(rate) * std::max(1 + work / 2, 0.5) +
               sensor.memory * by_memory;
    // Var y² is 2v², and more where the steps in a well oppose each other, or flow.
    const double lost = std::abs(forgotten);
    dispersion = 2 + lost + std::pow(stride.mean, 2) / variance;

    inexact = coarse_error * lost * lost + sensor_error * std::abs(r2) * lost / variance +
              rise * rise + flow_error * std::pow(work / (2 + std::abs(work)), 2);
    // A wall shortens the steps next to it.
    for (const auto& wall : {mesh.frame.low_wall, mesh.frame.high_wall})
      if (wall) inexact += std::exp(-2 * std::pow(stride.x - *wall, 2) / variance);
  }

  /// Gauss and Hermite's rule for a mean over the ends of the increments.
  inline static const Vector3d weights{1.0 / 6, 2.0 / 3, 1.0 / 6};
  double reach;
  std::array<SplinePoint, 3> points;
  double stiffness, process, variance, residual, by_level, by_noise, by_memory, forgotten,
      dispersion, inexact;
};

/// Adds the error where κ changes within a step: the terms (DΔ)² (ΦΦ″ + Φ‴) / 12 that v leaves out.
/// The force may cancel the landscape's own changes, so these are taken from the rows themselves.
void doubt_anharmonic(std::span<SquareRow> rows, std::span<const Stride> strides, bool periodic) {
  constexpr Index bins = 128;
  std::array<std::array<double, 2>, 3 * bins + 1> sums{};  // Of n and nκ, over x from -1 to 2.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (Index turn = 1 - periodic; turn <= 1 + periodic; ++turn) {
      auto& [count, sum] =
          sums[turn * bins + std::clamp<Index>(strides[i].x * bins, 0, bins - 1) + 1];
      count += strides[i].count, sum += strides[i].count * rows[i].stiffness;
    }
  }
  for (std::size_t i = 1; i < sums.size(); ++i)
    sums[i][0] += sums[i - 1][0], sums[i][1] += sums[i - 1][1];
  for (std::size_t i = 0; i < rows.size(); ++i) {
    SquareRow& row = rows[i];
    const Index half = std::clamp<Index>(std::sqrt(row.process) * bins / 3, 0, bins / 4);
    const Index own = bins + std::clamp<Index>(strides[i].x * bins, 0, bins - 1),
                apart = 2 * half + 1;
    const auto mean_at = [&](Index bin, double otherwise) {
      const auto &low = sums[bin - half], &high = sums[bin + half + 1];
      return high[0] > low[0] ? (high[1] - low[1]) / (high[0] - low[0]) : otherwise;
    };
    const double here = mean_at(own, 0), below = mean_at(own - apart, here),
                 above = mean_at(own + apart, here);
    const double h = static_cast<double>(apart) / bins, spread = row.process / 2;
    const double cubic = std::abs(above - below) / (2 * h) * std::sqrt(std::abs(here));
    row.inexact += spread * spread * (cubic + std::abs(above + below - 2 * here) / (h * h)) / 12;
  }
}

}  // namespace

Normal landscape_equations(const ForcedData& data, const Mesh& mesh, const Iterate& iterate) {
  const Index size = mesh.knot_count();
  const VectorXd phi = spline_through(mesh, iterate.slope);
  const VectorXd beta = spline_through(mesh, iterate.log_variance);
  const auto diffusivity = [&](const SplinePoint& at) { return std::exp(at.of(beta)) / 2; };
  RowMatrix by_slope = RowMatrix::Zero(2 * size, 2 * size), by_beta = by_slope;
  RowMatrix martingale = by_slope, independent = by_slope, columns = RowMatrix::Zero(3, 2 * size);
  VectorXd unexpanded = VectorXd::Zero(2 * size);  // The terms in r⁴ that Stein's identity leaves.
  auto widening = columns.row(0), by_noise = columns.row(1), residual = columns.row(2);
  for (const Stay& stay : data.stays) {
    const SplinePoint at(mesh, stay.x);
    const Vector4d own = at.entries(phi), &h = at.value;
    const double d = diffusivity(at), r2 = iterate.sensor.at(d);
    const Vector4d terms = at.slope + (h.dot(own) + stay.force) * h;
    // By Stein's identity, noise adds r² (h′Φ′ + hΦ″/2) to the mean of hΦ.
    const Vector4d stein =
        (at.slope.dot(own) - stay.stiffness) * at.slope + at.bend.dot(own) / 2 * h;
    residual(at.index) += stay.time * (r2 * stein - terms);
    unexpanded(at.index) += stay.time * std::abs(r2) *
                            std::min(std::abs(r2 * at.slope.dot(own)), 1.0) * stein.cwiseAbs();
    widening(at.index) -= stay.time * widening_doubt * r2 * stein;
    by_noise(at.index) -= stay.time * iterate.sensor.error * stein;
    by_slope(at.index, at.index) +=
        stay.time *
        (h * h.transpose() - r2 * (at.slope * at.slope.transpose() + h * at.bend.transpose() / 2));
    martingale(at.index, at.index) += 2 * stay.time / d * h * h.transpose();
    independent(at.index, at.index) +=
        stay.time * data.step *
        (terms * terms.transpose() + stay.force_variance * h * h.transpose());
  }
  for (const Passage& passage : data.passages) {
    const SplinePoint at(mesh, passage.x);
    const Vector4d flow = passage.distance / diffusivity(at) * at.value;
    residual(at.index) += flow;
    by_beta(at.index, at.index) += flow * at.value.transpose();
  }

  // A mode has the variance m of the martingale at a fine step, and s of independent samples at a
  // coarse one. Between them it is s coth(s / m), which m + s² / (s + m) exceeds by under a
  // seventh.
  const RowMatrix m = on_values(mesh, martingale), s = on_values(mesh, independent);
  MatrixXd both = m + s;
  const double jitter = 1e-9 * both.diagonal().maxCoeff();
  both.diagonal().array() += jitter;
  const RowMatrix whitened = both.llt().matrixL().solve(MatrixXd(s));
  MatrixXd covariance = m + inner(whitened, whitened);
  covariance.diagonal().array() += jitter + unexpanded.head(size).array().square();

  MatrixXd rows(size, 2 * size + sensor_doubts + 1);
  rows << on_values(mesh, by_slope), on_values(mesh, by_beta), by_values(mesh, columns).transpose();
  // The identity needs h = 0 at a wall.
  const Index first = mesh.domain.low_wall, count = size - first - mesh.domain.high_wall;
  const RowMatrix equations = covariance.block(first, first, count, count)
                                  .llt()
                                  .matrixL()
                                  .solve(rows.middleRows(first, count));
  return inner(equations, equations);
}

double force_factor(const ForcedData& data, const Mesh& mesh, const Iterate& iterate) {
  if (mesh.domain.low_wall || mesh.domain.high_wall) return 1;  // F is not zero there.
  const VectorXd phi = spline_through(mesh, iterate.slope);
  const VectorXd beta = spline_through(mesh, iterate.log_variance);
  double miss = 0, contrast = 0, variance = 0, inexact = 0;
  for (const Stay& stay : data.stays) {
    const SplinePoint at(mesh, stay.x);
    const double d = std::exp(at.of(beta)) / 2,
                 square = stay.force * stay.force + stay.force_variance;
    const double stiffness = stay.stiffness - at.slope.dot(at.entries(phi));
    miss += stay.time * (square + stay.force * at.of(phi) - stay.stiffness);
    contrast += stay.time * stay.force_variance;
    variance += stay.time * square * (2 / d + 2 * data.step * std::abs(stiffness));
    inexact += stay.time * std::abs(stay.stiffness) *
               (stiffness_error + std::abs(stiffness * iterate.sensor.at(d)));
  }
  const auto& [lag, strides] = *data.strides.begin();
  for (const Stride& stride : strides) {
    const double work = stride.count * stride.work * std::max(lag / 2, 1) / lag;
    miss -= 2 * work / std::exp(SplinePoint(mesh, stride.x).of(beta));
  }
  // With c times the true force, the miss is (1 - 1/c) Σ Var(F | x).
  const bool clear = std::abs(miss) > tolerable_force_error * contrast + inexact +
                                          clear_deviations * std::sqrt(variance);
  return clear && contrast > least_contrast * std::abs(miss) ? contrast / (contrast - miss) : 1;
}

Squares::Squares(std::span<const Stride> strides, int lag, const Mesh& mesh, const Iterate& iterate,
                 bool with_normal) {
  const Index size = mesh.knot_count();
  const VectorXd phi = spline_through(mesh, iterate.slope);
  const VectorXd beta = spline_through(mesh, iterate.log_variance);
  std::vector<SquareRow> rows;
  rows.reserve(strides.size());
  for (const Stride& stride : strides) rows.emplace_back(stride, mesh, phi, beta, iterate.sensor);
  doubt_anharmonic(rows, strides, mesh.domain.period > 0);
  double fourth = 0, gaussian = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Stride& stride = strides[i];
    const SquareRow& row = rows[i];
    const double n = stride.count, v = row.variance;
    count += n;
    excess += n * row.residual / v, by_level += n * row.by_level / v;
    by_noise += n * row.by_noise / v, by_memory += n * row.by_memory / v;
    forgotten += n * std::abs(row.forgotten), inexact += n * row.inexact;
    dispersion += n * row.dispersion;
    unremembered += n * std::abs(row.stiffness) * stride.square / 2;
    const double ratio = stride.square / v, mean = stride.mean * stride.mean / v;
    if (n > 1 && ratio > 0) {
      fourth += n * (stride.fourth / (v * v) + 2 * mean * mean) / (ratio * ratio);
      gaussian += n * 3 * n / (n + 2);
    }
    log_likelihood -= n * (1 + row.residual / v + std::log(2 * std::numbers::pi * v)) / 2;
  }
  for (double* mean : {&excess, &by_level, &by_noise, &by_memory, &forgotten, &unremembered,
                       &inexact, &dispersion})
    *mean /= count;
  // Increments that overlap by half share a quarter of the variance of their squares with each
  // neighbour.
  const double tails = gaussian > 0 ? std::max((3 * fourth / gaussian - 1) / 2, 1.0) : 1;
  const double inflation = tails * (lag > 1 ? 0.5 * lag / (lag / 2) + 0.5 : 1);
  dispersion *= inflation;
  log_likelihood *= std::max(lag / 2, 1) / static_cast<double>(lag);
  if (!with_normal) return;

  RowMatrix by_spline = RowMatrix::Zero(rows.size(), 2 * size), columns(rows.size(), 2);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const SquareRow& row = rows[i];
    const double share =
        std::sqrt(inflation * row.dispersion / strides[i].count + row.inexact * row.inexact);
    const double scale = 1 / (share * row.variance);
    for (int k = 0; k < 3; ++k)
      by_spline.row(i)(row.points[k].index) +=
          scale * row.by_level * row.weights[k] * row.points[k].value;
    // Scoring with ρ / ρ̄ - 1 + log ρ̄ has the root of ρ - 1, and finds a far level at once.
    const double level = std::max(1 + excess, 1e-3);
    const double residual = (1 + row.residual / row.variance) / level - 1 + std::log(level);
    columns.row(i) << scale * row.by_noise * iterate.sensor.error, residual / share;
  }
  RowMatrix equations(rows.size(), size + sensor_doubts + 1);
  equations << by_values(mesh, by_spline), VectorXd::Zero(rows.size()), columns;
  normal = Normal::Zero(size + equations.cols(), size + equations.cols());
  normal.bottomRightCorner(equations.cols(), equations.cols()) = inner(equations, equations);
}

}  // namespace driftgp::detail
