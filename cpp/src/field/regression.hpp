// One function of the state, learned from a noisy mean in each cell.
#pragma once

#include <vector>

#include "field/dictionary.hpp"
#include "inference/relevance.hpp"
#include "support/interval.hpp"

namespace driftgp::detail::field {

struct Observations {
  explicit Observations(Index cells) : values(cells), weights(cells) {}

  ArrayXd values, weights;  ///< A weight is an inverse variance.
  /// χ² a cell if the model holds. A sensor's noise raises it, but cancels in any smooth function.
  double expected_misfit = 1;
};

class Regression {
 public:
  /// `level` is the prior mean.
  Regression(double level, double ceiling) : level_(level), ceiling_(ceiling) {}

  /// `design` is whitened. Variances are scaled by χ² a cell, where that is more than expected.
  void update(const Dictionary& dictionary, const RowMatrix& design, const Observations& data);
  /// Takes in the next tier if there are fewer than `least`, if the finest is in use, or
  /// `for_misfit`, if χ² is too high.
  bool refine(Dictionary& dictionary, int least, bool for_misfit);

  int tiers() const { return tiers_; }
  const ArrayXd& fitted() const { return fitted_; }
  /// The last update's move of the fitted values, squared, as a share of their variance.
  double change() const { return change_; }
  double misfit() const { return misfit_; }

  /// Of the whitened features.
  Weights& posterior() { return posterior_; }
  VectorXd prior_deviations() const { return deviations_of(groups_); }

  /// Of the features themselves.
  std::vector<double> weights(const Dictionary& dictionary) const;
  /// The posterior. Each of the `errors` is a pattern over the cells that the values may be off by.
  Surface surface(const Dictionary& dictionary, const RowMatrix& design,
                  std::span<const ArrayXd> errors) const;
  /// For the same data as a function of the terms alone, against the full model's `fitted` values.
  TermEvidence term_evidence(const Dictionary& dictionary, const RowMatrix& design,
                             const Observations& data, const ArrayXd& fitted) const;

 private:
  double level_, ceiling_;
  int tiers_ = 1;
  std::vector<Group> groups_;
  std::size_t finest_groups_ = 0;  ///< The first group of the finest tier.
  Weights posterior_;
  ArrayXd fitted_, residuals_, weights_;
  bool probed_ =
      false;  ///< Whether the residuals of these tiers were searched for detail, in vain.
  double scale_ = 1, misfit_ = 1, excess_ = 0, change_ = infinity;
};

}  // namespace driftgp::detail::field
