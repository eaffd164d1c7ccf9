#include "field/solver.hpp"

#include <algorithm>

#include "field/tuning.hpp"
#include "inference/product.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail::field {
namespace {

constexpr int survey_sweeps = 3;
constexpr double most_convexity = 0.3;  // Beyond it, the expansion of log E b² fails.
/// At the start, a cell's variance is shrunk by this many samples of the mean.
constexpr double prior_samples = 20;

}  // namespace

Solver::Solver(const States& states, std::optional<KnownSensor> sensor, const Execution& execution)
    : states_(states),
      dictionary_(states, sensor.has_value()),
      sensor_(sensor),
      execution_(execution),
      d_(states.layout().variables),
      order_(states.layout().order),
      variances_(states.size()),
      freedom_(states.size()),
      drift_weights_(d_),
      variance_weights_(d_) {
  const Small zero = Small::Zero(states.layout().coordinates, states.layout().coordinates);
  const Gaussian flat{{}, zero};
  models_.assign(states.size(), {Small::Identity(d_, d_), zero, {flat, flat, flat, flat}});
  sensor_variance_ = Small::Zero(d_, d_);
  blur_ =
      sensor ? blur_of(sensor->exposure.value_or(0), sensor->lag, order_) : blur_of(0, 1, order_);
  for (Index c = 0; c < states.size(); ++c) freedom_[c] = states.count(c) - 1;
  dictionary_.reach(1);
}

double Solver::convexity(Index cell, int i) const {
  const double expanded = std::max(equations_.cells[cell].convexity[i], 0.);
  return expanded / (1 + expanded / most_convexity);
}

// Fisher scoring for a variance with a logarithmic link.
Observations Solver::variance_data(int i) const {
  Observations data(states_.size());
  for (Index c = 0; c < states_.size(); ++c) {
    const double factor = inefficiency(c, i);
    const double least = least_variance_of(c, i),
                 chance = residual_[0](i, i) * loudness(c, i) * std::sqrt(2 / freedom_[c]);
    const double own = std::max(variances_[c](i, i), least - 2 * chance);
    const double doubt = variance_doubt(c, i);
    const double about =
        std::max({models_[c].variance(i, i), own / (longest_ratio * std::sqrt(factor)), doubt});
    data.values[c] = std::log(about) + std::max(own / about, -longest_ratio) - 1 - convexity(c, i);
    data.weights[c] = 1 / (2 * factor / freedom_[c] + std::pow(shared_doubt * doubt / about, 2));
  }
  return data;
}

Observations Solver::drift_data(int i) const {
  Observations data(states_.size());
  const double added = residual_[0](i, i) - variance_(i, i);
  double expected = 0;
  for (Index c = 0; c < states_.size(); ++c) {
    const CellEquation& cell = equations_.cells[c];
    data.values[c] = cell.rate[i];
    data.weights[c] = cell.reliability[i] * states_.count(c) / models_[c].variance(i, i);
    expected += std::max(added, 0.) / states_.count(c) * data.weights[c];
  }
  data.expected_misfit += sensor_ ? expected / states_.size() : 0;

  // Itô's term, as the coarse function over n that has nearly the same score.
  const Index size = dictionary_.size(1);
  const RowMatrix coarse = equations_.design.leftCols(size);
  const ArrayXd counts = freedom_ + 1;
  RowMatrix information = gram((data.weights / counts).sqrt().matrix().asDiagonal() * coarse);
  information.diagonal().array() += ito_ridge * (data.weights / counts).sum();
  const RowMatrix root = inverse_root(information, 1e-300);
  const RowMatrix half = inner(root.transpose(), equations_.ito.row(i).head(size).transpose());
  data.values -= inner(coarse.transpose(), inner(root, half)).col(0).array() / counts;
  return data;
}

void Solver::sweep(bool thorough) {
  // Until there is a drift, residuals say little of the noise.
  const bool informed = !drift_weights_[0].empty();
  int tiers = 1;
  for (const auto* list : {&drift_, &log_variance_})
    for (const Regression& each : *list) tiers = std::max(tiers, each.tiers());
  Equations other = write_equations(states_, dictionary_.features(), dictionary_.size(tiers),
                                    {drift_weights_, variance_weights_}, sensor_.has_value(),
                                    thorough, models_, execution_);
  std::swap(equations_, other);
  measure_noise();
  for (int i = 0; informed && i < d_; ++i) {
    if (most_variance_[i] == 0) most_variance_[i] = variance_(i, i) + runaway * residual_[0](i, i);
    diverged_ =
        diverged_ || (!variance_weights_[0].empty() && !(variance_(i, i) <= most_variance_[i]));
  }
  if (diverged_) {
    equations_ = std::move(other);
    return measure_noise();
  }
  dictionary_.whiten(equations_.design), dictionary_.whiten(equations_.ito);
  for (int i = 0; sweeps_ == 0 && i < d_; ++i) {
    double square = variance_(i, i) * variance_(i, i);
    for (Index c = 0; c < states_.size(); ++c) {
      const double rate = equations_.cells[c].rate[i];
      square += rate * rate * states_.count(c) / states_.windows();
      const double own = std::max(variances_[c](i, i), 0.) * freedom_[c];
      const double shrinkage = prior_samples * std::pow(residual_[0](i, i) / variance_(i, i), 2);
      models_[c].variance(i, i) = std::max(
          (own + shrinkage * variance_(i, i)) / (freedom_[c] + shrinkage), least_variance_of(c, i));
    }
    drift_.emplace_back(0, drift_ceiling * square);
    log_variance_.emplace_back(std::log(variance_(i, i)), log_variance_ceiling);
  }

  parallel_for(d_, execution_, [&](std::size_t i) {
    if (informed) {
      log_variance_[i].update(dictionary_, equations_.design, variance_data(i));
      variance_weights_[i] = log_variance_[i].weights(dictionary_);
    }
    for (Index c = 0; informed && c < states_.size(); ++c) {
      const double most = longest_ratio * std::max(variance_(i, i), variances_[c](i, i));
      const double modelled = std::exp(log_variance_[i].fitted()[c] + convexity(c, i));
      models_[c].variance(i, i) = std::min(std::max(modelled, least_variance_of(c, i)), most);
    }
    drift_[i].update(dictionary_, equations_.design, drift_data(i));
    drift_weights_[i] = drift_[i].weights(dictionary_);
  });
  for (int i = 0; i < d_; ++i) {
    for (int j = 0; j < i; ++j) {
      const double correlation =
          std::clamp(variance_(i, j) / std::sqrt(variance_(i, i) * variance_(j, j)),
                     -most_correlation, most_correlation);
      for (CellModel& model : models_)
        model.variance(i, j) = model.variance(j, i) =
            correlation * std::sqrt(model.variance(i, i) * model.variance(j, j));
    }
  }
  if (informed) update_sensor();
  ++sweeps_;
}

void Solver::survey() {
  while (sweeps_ < survey_sweeps && !diverged_) {
    if (sweeps_ + 1 == survey_sweeps)
      for (Regression& each : drift_) each.refine(dictionary_, 2, true);
    sweep(sweeps_ + 1 == survey_sweeps);
  }
  findings_ = examine();
}

void Solver::settle() {
  for (bool stale = false; !settled_ && !diverged_ && sweeps_ < most_sweeps;) {
    bool refined = false, moved = false;
    for (int i = 0; i < d_; ++i) {
      if (sweeps_ + 2 < most_sweeps) {
        if (drift_[i].refine(dictionary_, 2, true)) refined = stale = true;
        // Heavy tails raise the χ² of variances, whatever the features.
        refined |= log_variance_[i].refine(dictionary_, 1, log_variance_[i].tiers() == 1);
      }
      moved |= !(std::max(drift_[i].change(), log_variance_[i].change()) < settled_change);
    }
    if ((settled_ = !refined && !moved) && !stale) break;
    const bool thorough = stale && !refined;
    sweep(thorough);
    if (thorough && !diverged_) findings_ = examine(), stale = false;
  }
}

}  // namespace driftgp::detail::field
