#include "sensor/noise.hpp"

#include <cmath>
#include <numbers>

#include "inference/average.hpp"
#include "support/place.hpp"

namespace driftgp::detail {
namespace {

// r² is a sum of these shapes, and of bumps that let it vary freely.
constexpr Index level = 0, blur = 1, bump_count = 8, shape_count = 2 + bump_count;

// The prior's odds. Rounding is the usual reason for a lattice, and counting the other.
constexpr double clean_share = 0.5, counting_share = 0.1, white_share = 0.3, blur_share = 0.2,
                 both_share = 0.15, nearly_white_share = 0.1, varying_share = 0.05;
constexpr double near = 0.2;           ///< Nearly white noise varies with x by this share.
constexpr double largest_share = 0.4;  ///< Of Var(y): the largest spread of r² in the prior.
/// The error of Tweedie's formulas, as a share of r², for each unit of (r² s′)².
constexpr double bend_error = 0.3;
/// Blur acts as a negative r² only to first order in the step, and to about this share.
constexpr double blur_error = 0.1;
/// Standard deviations beyond which a sensor is reported.
constexpr double plain = 3;

/// The variance of a Gaussian increment, from the one that it shows between values rounded to
/// whole numbers. The latter is Σ_k E|y - k| - |k| over the integers, and at large spread σ² + 1/6.
double before_rounding(double shown) {
  if (shown > 2.0 / 3) return shown - 1.0 / 6;
  const auto rounded = [](double sigma) {
    double sum = 0;
    for (int k = 0; k <= 4; ++k) {
      const double z = k / (sigma * std::numbers::sqrt2);
      sum += (k > 0 ? 2 : 1) * (std::exp(-z * z) * std::numbers::inv_sqrtpi - z * std::erfc(z));
    }
    return sum * sigma * std::numbers::sqrt2;
  };
  double low = 0, high = std::sqrt(shown);
  for (int halving = 0; halving < 20; ++halving) {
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
  if (one_step >= unit || two_steps <= one_step || noise <= 0) return 0;
  const double process =
      unit * (before_rounding(two_steps / unit) - before_rounding(one_step / unit));
  return std::clamp((two_steps - one_step - process) / 2, 0.0, noise);
}

/// Zones × shapes. Blur is in proportion to b²Δ, and so about to Var(y). All are very smooth, since
/// the drift feels the third derivative of r².
RowMatrix make_shapes(const Neighbours& seen) {
  const Index size = seen.x.size();
  const ArrayXd place = (ArrayXd::LinSpaced(size, 0, size - 1) + 0.5) * (bump_count - 1) / size;
  const ArrayXd log_variance = seen.variance.log();
  const auto bump = [](const ArrayXd& distance, double width) -> ArrayXd {
    return (-(distance / width).square() / 2).exp();
  };
  const ArrayXd window =
      bump(ArrayXd::LinSpaced(2 * size - 1, 1 - size, size - 1) * 2 * place[0], 0.7);
  RowMatrix shapes(size, shape_count);
  shapes.col(level).fill(std::exp(seen.mean(log_variance)));
  for (Index i = 0; i < size; ++i) {
    // The value here of a local straight line.
    const auto weight = window.segment(size - 1 - i, size);
    const auto offset = place - (weight * place).sum() / weight.sum();
    const auto line =
        1 / weight.sum() + offset * (offset[i] / ((weight * offset.square()).sum() + 0.01));
    shapes(i, blur) = std::exp((weight * line * log_variance).sum());
  }
  for (Index i = 0; i < bump_count; ++i)
    shapes.col(2 + i) = shapes.col(blur).array() * bump(place - i, 0.6);
  return shapes;
}

/// Each kind of sensor is most likely too weak to be plain, and yet may be of any size: in standard
/// errors, log σ has the density σ^(-1/2) from 1 upwards. That keeps b's band honest at any noise.
Prior sensor_prior(const RowMatrix& information, bool with_noise, bool with_blur) {
  Prior prior{{}, VectorXd::Zero(shape_count)};
  const ArrayXd errors = (information.diagonal().array() + 100).rsqrt();
  const auto add = [&](double share, Index first, Index count) {
    Candidate kind{0, 0, RowMatrix::Zero(shape_count, count), {}, {}};
    kind.root.middleRows(first, count).diagonal() = errors.segment(first, count);
    const double most = std::log(largest_share / errors.segment(first, count).minCoeff());
    kind.sigmas = ArrayXd::LinSpaced(16, 0, most).exp();
    kind.log_priors = (share * kind.sigmas.rsqrt() / kind.sigmas.rsqrt().sum()).log();
    prior.candidates.push_back(kind);
  };
  if (with_noise) add(white_share, level, 1);
  if (with_blur) add(blur_share, blur, 1);
  if (with_noise && with_blur) add(both_share, level, 2);
  if (with_noise) {
    add(nearly_white_share, level, shape_count);
    prior.candidates.back().root.diagonal().tail(bump_count + 1).fill(near * errors[level]);
    prior.candidates.back().sigmas = prior.candidates.front().sigmas;
  }
  if (with_noise) add(varying_share, level, shape_count);
  return prior;
}

}  // namespace

Noise::Noise(const Neighbours& seen, const Neighbours& whole, double quantum,
             const Calibration& given)
    : x_(whole.x.begin(), whole.x.end()), score_(whole.score) {
  const RowMatrix shapes = make_shapes(seen);
  const ArrayXd blurring = shapes.col(blur);
  white = std::pow(given.noise.value_or(0), 2);
  exposure = given.exposure.value_or(0);
  // Var(y) + 2γ is b²Δ, whatever the sensor.
  const ArrayXd step_variance = blurring * std::max(1 + 2 * seen.correlation, 0.05) /
                                std::clamp(seen.mean(seen.slope), 0.5, 1.0);
  const ArrayXd known = white - exposure / 6 * step_variance;

  const RowMatrix design = seen.sensitivity.matrix().asDiagonal() * shapes;
  const RowMatrix information = inner(design, seen.weight.matrix().asDiagonal() * design);
  const VectorXd score =
      design.transpose() * (seen.weight * (seen.observed - seen.sensitivity * known)).matrix();
  std::vector<Average> kinds;
  const auto weigh = [&](Prior prior, double share) {
    kinds.push_back(average_posterior(prior, information, score, 0 * score));
    kinds.back().log_evidence += std::log(share);
  };
  const bool lattice = quantum > 0 && !given.noise, linked = seen.weight.sum() > 0;
  const double rounding = quantum * quantum / 12;
  weigh({{}, 0 * score}, clean_share * (lattice ? counting_share : 1));
  if (lattice)
    weigh({{}, VectorXd::Unit(shape_count, level) * rounding / shapes(0, level)}, clean_share);
  if (linked && !(given.noise && given.exposure))
    weigh(sensor_prior(information, !given.noise, !given.exposure), 1);
  Average found = blend(kinds);

  // With one of the two given, what is left has the sign of the other.
  const Eigen::RowVectorXd averaging = seen.share.matrix().transpose() * shapes;
  double net = averaging.dot(found.mean);
  if ((given.noise && net > 0) || (given.exposure && net < 0)) found.mean *= net = 0;
  ArrayXd hidden = 0 * known,
          variance = (known + (shapes * found.mean).array()).max(-seen.variance);
  if (!given.noise) variance = variance.min(blurring);
  if (std::abs(net) > plain * std::sqrt(averaging * found.covariance * averaging.transpose())) {
    if (net < 0) exposure = std::min(-6 * net / seen.mean(step_variance), 1.0);
    for (Index i = 0; lattice && i < hidden.size(); ++i)
      hidden[i] = hidden_by_rounding(seen.variance[i], variance[i], quantum);
    if (net > 0) white = net + seen.mean(hidden);
  }
  if (lattice && kinds[1].log_evidence > found.log_evidence - std::log(2)) white = rounding;
  variance += hidden;

  // Where the density bends within the reach of the noise, x given z is not Gaussian.
  const double inexact =
      given.noise ? 0 : bend_error * seen.mean((variance * seen.score_slope).square().min(1.0));
  // Blur is in error by more at a coarse step, and differently at each x.
  const double of_blur = blur_error * (2 - std::clamp(3 * seen.mean(seen.slope) - 2, 0.0, 1.0));
  const double unsure = of_blur * seen.mean(variance.min(0.0) / blurring);
  const ArrayXd across = ArrayXd::LinSpaced(bump_count, -1, 1);
  MatrixXd smooth(bump_count, 3);
  smooth << ArrayXd::Ones(bump_count) / 2, across, across.square() - 0.3;
  found.covariance.bottomRightCorner(bump_count, bump_count) +=
      unsure * unsure * smooth * smooth.transpose();
  const RowMatrix spread = product(shapes, square_root(found.covariance));
  RowMatrix doubt(spread.rows(), spread.cols() + 1);
  doubt << spread, (inexact * variance + hidden / 10).matrix();

  // b² is what the noise leaves of the variance, so log b falls ever faster as r² rises.
  const double risk = seen.mean(2 * doubt.rowwise().norm().array() /
                                (seen.variance - 2 * variance).max(0.2 * seen.variance));
  const double noisy = std::clamp(10 * net / seen.mean(seen.variance), 0.0, 1.0);
  doubt /= std::max(1 - 1.5 * risk * noisy, 0.4);

  RowMatrix onto = RowMatrix::Zero(whole.x.size(), seen.x.size());
  for (Index i = 0; i < onto.rows(); ++i) {
    const auto [cell, share] = seen.place(whole.x[i]);
    onto.row(i).segment<2>(cell) << 1 - share, share;
  }
  variance_ = onto * variance.matrix(), hidden_ = onto * hidden.matrix(),
  doubt_ = product(onto, doubt);
  stretch_ = (1 + variance_ * whole.score_slope).max(0.05).min(3.0);
  // Noise that varies adds its own slope to Tweedie's shift.
  shift_ = variance_ * score_;
  for (Index i = 0, last = shift_.size() - 1; i <= last; ++i) {
    const Index low = i - (i > 0), high = i + (i < last);
    shift_[i] += (variance_[high] - variance_[low]) / (x_[high] - x_[low] + tie_distance);
  }
}

Noise::Local Noise::at(double z) const {
  const Place place = locate(x_, z);
  const double stretch = place.of(stretch_.data()), outside = z - place.of(x_.data());
  return {place.of(variance_.data()), place.of(hidden_.data()), place.of(score_.data()),
          place.of(shift_.data()) + (stretch - 1) * outside, stretch};
}

Eigen::RowVectorXd Noise::doubt_at(double z) const {
  const auto [cell, share] = locate(x_, z);
  return (1 - share) * doubt_.row(cell) + share * doubt_.row(cell + 1);
}

}  // namespace driftgp::detail
