// What the Solver makes of its last sweep: the findings, and the surfaces with their doubts.
#include <algorithm>

#include "field/potential.hpp"
#include "field/solver.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail::field {
namespace {

constexpr int correlation_sweeps = 6;

}  // namespace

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
    // Finer features than either variance needs are not to be had from the design. So no
    // tier is built here, and threads can share the dictionary.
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
