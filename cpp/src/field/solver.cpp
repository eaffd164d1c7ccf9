#include "field/solver.hpp"

#include <algorithm>

#include "field/potential.hpp"
#include "field/tuning.hpp"
#include "inference/product.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail::field {
namespace {

constexpr int survey_sweeps = 3, correlation_sweeps = 6;
constexpr double least_variance = 1e-12;  // Of a step's mean square: below it, rounding shows.
constexpr double most_convexity = 0.3;    // Beyond it, the expansion of log E b² fails.
constexpr double most_correlation = 0.999;
/// A cell's own variance stands in for the model's if it is this many times larger, which keeps a
/// step of the scoring short. At the start it is shrunk by this many samples of the mean.
constexpr double longest_ratio = 4, prior_samples = 20;

/// What a mean over a share of the step takes from the variance of w, in units of Q. A velocity is
/// such a mean to begin with. For blocks of samples the share is all but 1 / lag² of the rest.
double blur_of(double exposure, int lag, int order) {
  const double share = 1 - (1 - exposure) / (lag * lag);
  return order == 1 ? share / 6 : 1. / 6 + share / 15;
}

/// The share of Q that such a blur leaves in c₀.
double share_of_variance(double blur, int order) {
  return order == 1 ? 1 - 2 * blur : 2. / 3 - 7. / 4 * (blur - 1. / 6);
}

double fourth(double x) { return x * x * x * x; }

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

Findings Solver::examine() const {
  Findings found{.memory_allowed = most_memory};
  if (diverged_) return found;
  found.memory_allowed = 0;
  const double total = freedom_.sum();
  double odds = 0;
  for (int i = 0; i < d_; ++i) {
    double memory = 0, squares = 0, memory_doubt = 0;
    for (Index c = 0; c < states_.size(); ++c) {
      const CellEquation& cell = equations_.cells[c];
      const double share = freedom_[c] / total;
      memory += share * cell.memory.value(i, i), memory_doubt += share * cell.memory.doubt[i];
      squares += share * std::pow(cell.residual[0].value(i, i), 2);
    }
    const double variance = variance_(i, i), chance = std::sqrt(squares / total) / variance;
    const double missed = std::max(drift_[i].misfit() - 1, 0.) * states_.size() / total;
    const double common =
        correlation_error * std::pow(coarseness_, 3) + misfit_correlation * missed;
    const double truncation = common + link_doubt_[i] / variance;
    const double allowed = std::max(
        most_memory, memory_deviations * std::hypot(chance, common + memory_doubt / variance));
    if (std::abs(memory) / variance * found.memory_allowed >= std::abs(found.memory) * allowed)
      found.memory = memory / variance, found.memory_allowed = allowed;
    found.noise = std::max(found.noise, sensor_variance_(i, i) / variance + blur_);

    // A Bayes factor for a correlation of neighbours, beyond the 1/4 that inertia gives.
    const double shown = (residual_[1](i, i) - (order_ - 1) * residual_[0](i, i) / 4) / variance;
    const double null = chance * chance + truncation * truncation;
    const double other = null + usual_sensor_correlation * usual_sensor_correlation;
    const double exponent = shown * shown * (1 / null - 1 / other) / 2;
    found.sensor_size = std::max(found.sensor_size, std::hypot(shown, std::sqrt(null)));
    odds += std::sqrt(null / other) * std::exp(std::min(exponent, 50.)) / d_;
  }
  found.sensor_probability = odds / (1 + odds);
  return found;
}

// Fisher scoring for atanh ρ, which a cell measures with the variance 1 / n.
Surface Solver::fit_correlation(int i, int j) {
  const Small& first = models_.front().variance;
  const double level = std::atanh(first(i, j) / std::sqrt(first(i, i) * first(j, j)));
  Regression regression(level, log_variance_ceiling);
  ArrayXd current = ArrayXd::Constant(states_.size(), level);
  for (int sweep = 0; sweep < correlation_sweeps; ++sweep) {
    Observations data(states_.size());
    for (Index c = 0; c < states_.size(); ++c) {
      const Small &own = variances_[c], &model = models_[c].variance;
      const double rho = std::clamp(std::tanh(current[c]), -most_correlation, most_correlation);
      const double scatter = (own(i, i) / model(i, i) + own(j, j) / model(j, j)) / 2;
      const double move =
          (own(i, j) / std::sqrt(model(i, i) * model(j, j)) - rho * scatter) / (1 - rho * rho);
      data.values[c] = std::atanh(rho) + std::clamp(move, -longest_ratio, longest_ratio);
      data.weights[c] = freedom_[c] / std::sqrt(inefficiency(c, i) * inefficiency(c, j));
    }
    regression.update(dictionary_, equations_.design, data);
    const double moved =
        (freedom_ * (regression.fitted() - current).square()).sum() / freedom_.sum();
    current = regression.fitted();
    // Finer features than either variance needs are not to be had from the design.
    const int most = std::max(log_variance_[i].tiers(), log_variance_[j].tiers());
    const bool refined = sweep + 1 < correlation_sweeps && regression.tiers() < most &&
                         regression.refine(dictionary_, 1, false);
    if (!refined && moved < 0.01) break;
  }
  return {regression.weights(dictionary_)};
}

double Solver::nonlinearity() const {
  double largest = 0;
  for (int i = 0; i < d_; ++i) largest = std::max(largest, bend_[i] / (variance_(i, i) + bend_[i]));
  return largest;
}

double Solver::doubt() const {
  return std::hypot(std::pow(strain() / coarseness_of_total_doubt, 8),
                    std::pow(nonlinearity() / nonlinearity_of_total_doubt, 1.5)) +
         diverged_ * runaway;
}

Solution Solver::solution(double sensor_doubt) {
  Solution solution{.basis = dictionary_.basis()};
  if (order_ == 1 && d_ == 2 &&
      std::max(drift_[0].tiers(), drift_[1].tiers()) >= tiers_for_potential)
    weigh_potential(dictionary_, variance_, drift_);
  solution.sweeps = sweeps_, solution.converged = settled_ && !diverged_;
  solution.drift.resize(d_), solution.log_variance.resize(d_);
  solution.drift_terms.resize(d_), solution.variance_terms.resize(d_);
  solution.correlation.resize(d_ * (d_ - 1) / 2);

  const Index cells = states_.size();
  const double doubt = std::hypot(this->doubt(), sensor_doubt);
  parallel_for(d_, execution_, [&](std::size_t i) {
    const ArrayXd& drift = drift_[i].fitted();
    const double size = std::sqrt((freedom_ * drift.square()).sum() / freedom_.sum());
    ArrayXd next_term(cells), skew(cells), ones = ArrayXd::Ones(cells);
    Observations plain(cells);
    ArrayXd modelled(cells), closure(cells);
    for (Index c = 0; c < cells; ++c) {
      const CellEquation& cell = equations_.cells[c];
      next_term[c] = cell.truncation[i];
      skew[c] = cell.skew[i];
      modelled[c] = models_[c].variance(i, i);
      closure[c] = variance_doubt(c, i) / modelled[c];
      plain.values[c] = variances_[c](i, i);
      plain.weights[c] = freedom_[c] / (2 * inefficiency(c, i) * modelled[c] * modelled[c]);
    }
    const std::array<ArrayXd, 4> errors{next_term, skew, doubt * drift, doubt * size * ones};
    solution.drift[i] = drift_[i].surface(dictionary_, equations_.design, errors);
    double overall =
        doubt + variance_error * strain() * strain() + variance_error_of_bend * nonlinearity();
    double hidden_blur = 0;
    if (sensor_) {
      const double chance = 2 * residual_[0](i, i) * std::sqrt(order_ / freedom_.sum());
      overall = std::hypot(overall, chance / variance_(i, i), 2 * link_doubt_[i] / variance_(i, i));
      // Noise can hide a longer exposure, under which Q would vary more than it seems to.
      const double longest = blur_of(sensor_->exposure.value_or(1), sensor_->lag, order_);
      if (!sensor_->noise)
        hidden_blur =
            (share_of_variance(blur_, order_) / share_of_variance(longest, order_) - 1) / 2;
    }
    const ArrayXd contrast = (modelled / variance_(i, i)).log();
    const std::array<ArrayXd, 3> error{overall * ones, closure, hidden_blur * contrast};
    solution.log_variance[i] = log_variance_[i].surface(dictionary_, equations_.design, error);
    const ArrayXd logs = modelled.log();
    solution.log_variance[i].range = {logs.minCoeff() - log_variance_margin,
                                      logs.maxCoeff() + log_variance_margin};
    solution.drift_terms[i] =
        drift_[i].term_evidence(dictionary_, equations_.design, drift_data(i), drift);
    solution.variance_terms[i] =
        log_variance_[i].term_evidence(dictionary_, equations_.design, plain, modelled);
    const double truncated = std::sqrt((freedom_ * next_term.square()).sum() / freedom_.sum());
    solution.drift_terms[i].relative_error = std::hypot(doubt, size > 0 ? truncated / size : 0);
    solution.variance_terms[i].relative_error = std::hypot(overall, closure.mean());
    for (std::size_t j = 0; j < i; ++j)
      solution.correlation[i * (i - 1) / 2 + j] = fit_correlation(i, j);
    solution.noise[i] = std::max(sensor_variance_(i, i) + blur_ * variance_(i, i), 0.);
  });
  if (sensor_) {
    const double none = blur_of(0, sensor_->lag, order_), full = blur_of(1, sensor_->lag, order_);
    solution.exposure = std::clamp((blur_ - none) / (full - none), 0., 1.);
  }
  return solution;
}

}  // namespace driftgp::detail::field
