// How the Solver splits the residuals between the process and the sensor.
#include <algorithm>

#include "field/solver.hpp"

namespace driftgp::detail::field {
namespace {

constexpr double least_variance = 1e-12;  // Of a step's mean square: below it, rounding shows.

double fourth(double x) { return x * x * x * x; }

}  // namespace

double blur_of(double exposure, int lag, int order) {
  const double share = 1 - (1 - exposure) / (lag * lag);
  return order == 1 ? share / 6 : 1. / 6 + share / 15;
}

double share_of_variance(double blur, int order) {
  return order == 1 ? 1 - 2 * blur : 2. / 3 - 7. / 4 * (blur - 1. / 6);
}

// Between its two ends the path is a Brownian bridge, and a sensor adds its error to both. The
// slope of the drift carries these into the residual, and they are taken out again.
void Solver::measure_noise() {
  residual_.fill(Small::Zero(d_, d_));
  Point squares{};
  coarseness_ = 0, bend_ = {}, link_doubt_ = {};
  const double total = freedom_.sum();
  for (Index c = 0; c < states_.size(); ++c) {
    const CellEquation& cell = equations_.cells[c];
    const double share = freedom_[c] / total;
    Small& own = variances_[c] = cell.residual[0].value;
    if (order_ == 1 || !sensor_) {
      Small bridge = models_[c].variance / (order_ == 1 ? 12 : 60);
      if (order_ == 1) bridge += models_[c].sensor.topLeftCorner(d_, d_);
      own -= product(product(cell.slope, bridge), cell.slope.transpose()) /
             (1 + fourth(cell.coarseness / expansion_limit));
    }
    residual_[0] += share * own;
    for (int k = 1; k <= order_; ++k)
      if (cell.residual[k].value.size() > 0) residual_[k] += share * cell.residual[k].value;
    for (int i = 0; i < d_; ++i) {
      squares[i] += share * cell.rate[i] * cell.rate[i], bend_[i] += share * cell.bend[i];
      link_doubt_[i] += share * (cell.residual[1].doubt[i] + cell.residual[2].doubt[i]);
    }
    coarseness_ += share * cell.coarseness * cell.coarseness;
  }
  coarseness_ = std::sqrt(coarseness_);
  variance_ = residual_[0] / share_of_variance(blur_, order_);
  if (sensor_) variance_ = residual_[0] + 2 * (residual_[1] + residual_[2]);
  // Under strong noise, Q is known to be no larger than the error of its estimate.
  for (int i = 0; i < d_; ++i)
    variance_(i, i) = std::max({variance_(i, i), residual_[0](i, i) / std::sqrt(total),
                                least_variance * (squares[i] + std::abs(residual_[0](i, i)))});
  // The noise of a sensor is the same everywhere, so what varies in c₀ is its share of Q.
  for (Small& own : variances_)
    own = variance_ + (own - residual_[0]) / share_of_variance(blur_, order_);
}

// Λ is a constant noise, less a blur that goes with the local Q.
void Solver::update_sensor() {
  sensor_variance_ = -blur_ * variance_;
  if (sensor_) {
    sensor_variance_ = -residual_[1] - (order_ - 1) * 2 * residual_[2];
    const auto& [noise, exposure, lag] = *sensor_;
    double seen = 0;
    for (int i = 0; i < d_; ++i)
      seen += ((noise ? (*noise)[i] : 0) - sensor_variance_(i, i)) / variance_(i, i) / d_;
    blur_ = std::clamp(seen, blur_of(exposure.value_or(0), lag, order_),
                       blur_of(exposure.value_or(1), lag, order_));
    if (noise) {
      sensor_variance_ = -blur_ * variance_;
      for (int i = 0; i < d_; ++i) sensor_variance_(i, i) += (*noise)[i];
    }
  }
  const Small noise = sensor_variance_ + blur_ * variance_;
  const int driven = states_.layout().driven_axis(0);
  for (Index c = 0; c < states_.size(); ++c) {
    CellModel& model = models_[c];
    Small constant = noise;
    for (int i = 0; i < d_; ++i) {
      const double share = std::sqrt(std::min(2 * loudness(c, i), 1.));
      constant.row(i) *= share, constant.col(i) *= share;
    }
    for (int i = 0; i < d_; ++i) {
      for (int j = 0; j < d_; ++j) {
        model.sensor(driven + i, driven + j) = constant(i, j) - blur_ * model.variance(i, j);
        if (order_ == 1) continue;
        // A position is the mean of two samples whose difference is the velocity.
        model.sensor(i, j) = states_.coupling(i) * states_.coupling(j) * constant(i, j) / 4;
        model.sensor(i, driven + j) = model.sensor(driven + j, i) =
            states_.coupling(i) * model.variance(i, j) * blur_ / 4;
      }
    }
  }
}

double Solver::loudness(Index cell, int i) const {
  return std::max(equations_.cells[cell].residual[0].value(i, i) / residual_[0](i, i), 1e-6);
}

// Where a cell is quieter than the sensor's noise alone would be, that noise is not constant.
double Solver::least_variance_of(Index cell, int i) const {
  return variance_(i, i) * loudness(cell, i) / longest_ratio;
}

double Solver::inefficiency(Index cell, int i) const {
  const double added = residual_[0](i, i) / share_of_variance(blur_, order_) - variance_(i, i);
  const double ratio = 1 + std::max(added, 0.) / models_[cell].variance(i, i);
  // Neighbouring residuals, which often share a cell, are correlated by up to a quarter or a half.
  return ratio * ratio * (sensor_ || order_ == 2 ? 1.2 : 1);
}

double Solver::variance_doubt(Index cell, int i) const {
  return equations_.cells[cell].residual[0].doubt[i] / share_of_variance(blur_, order_);
}

}  // namespace driftgp::detail::field
