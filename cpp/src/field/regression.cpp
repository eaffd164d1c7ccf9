#include "field/regression.hpp"

#include <algorithm>

#include "field/tuning.hpp"
#include "inference/product.hpp"

namespace driftgp::detail::field {
namespace {

constexpr double starting_share = 0.1;

/// Φᵀ x, for the first `size` columns.
VectorXd project(const RowMatrix& design, Index size, const ArrayXd& x) {
  VectorXd sum = VectorXd::Zero(size);
  for (Index c = 0; c < x.size(); ++c) sum += x[c] * design.row(c).head(size).transpose();
  return sum;
}

/// Φ w
ArrayXd predict(const RowMatrix& design, const VectorXd& weights) {
  ArrayXd values(design.rows());
  contract(design.data(), design.rows(), design.cols(),
           {weights.data(), weights.data() + weights.size()}, values.data());
  return values;
}

RowMatrix information_of(const RowMatrix& design, Index size, const ArrayXd& weights) {
  RowMatrix weighted(design.rows(), size);
  for (Index c = 0; c < design.rows(); ++c)
    weighted.row(c) = std::sqrt(weights[c]) * design.row(c).head(size);
  return gram(weighted);
}

std::vector<double> flat(const auto& values) {
  return {values.data(), values.data() + values.size()};
}

}  // namespace

void Regression::update(const Dictionary& dictionary, const RowMatrix& design,
                        const Observations& data) {
  const Index size = dictionary.size(tiers_), cells = design.rows();
  weights_ = data.weights / scale_;
  const RowMatrix information = information_of(design, size, weights_);
  const VectorXd score = project(design, size, weights_ * (data.values - level_));

  // A new group starts where it could hold a share of what is still unexplained.
  const double unexplained =
      groups_.empty() ? (weights_ * (data.values - level_).square()).sum() : cells;
  const std::vector<Index> sizes = dictionary.groups(tiers_);
  const Index term_groups = dictionary.groups(0).size();
  finest_groups_ = dictionary.groups(tiers_ - 1).size();
  const double floor =
      std::min(dictionary.dimension() > 2 ? relevance_floor : relevance_floor_in_plane,
               most_floor_per_cell * cells / sizes.size());
  for (Index g = 0, first = 0; g < std::ssize(sizes); first += sizes[g++]) {
    const double seen = information.diagonal().segment(first, sizes[g]).sum();
    if (g == std::ssize(groups_))
      groups_.push_back({sizes[g], std::min(starting_share * (unexplained + 1) / seen, ceiling_)});
    groups_[g].floor = floor * (g < term_groups ? floor_share_of_terms : 1);
  }
  posterior_ =
      learn_weights(information, score, groups_, ceiling_, updates_per_sweep, evidence_tolerance);
  posterior_.mean[0] += level_;

  const ArrayXd fitted = predict(design, posterior_.mean);
  const double freedom = std::max(cells - posterior_.freedom, 1.);
  if (fitted_.size() > 0)
    change_ = (weights_ * (fitted - fitted_).square()).sum() / std::max(posterior_.freedom, 1.);
  fitted_ = fitted, residuals_ = data.values - fitted;
  misfit_ = (data.weights * (data.values - fitted).square()).sum() / freedom / data.expected_misfit;
  excess_ = (misfit_ - 1) * std::sqrt(freedom / 2);
  const double scale = std::max(misfit_, 1.);
  posterior_.root *= std::sqrt(scale / scale_), weights_ *= scale_ / scale;
  scale_ = scale;
}

bool Regression::refine(Dictionary& dictionary, int least, bool for_misfit) {
  bool wanted = tiers_ < least || (for_misfit && excess_ > misfit_to_refine);
  for (std::size_t g = finest_groups_; g < groups_.size(); ++g)
    wanted = wanted || groups_[g].resolved > resolved_to_refine;
  if (!wanted && !probed_)
    wanted = dictionary.strongest_detail(tiers_, residuals_, weights_) > detail_to_refine;
  probed_ = !wanted;
  if (!wanted || !dictionary.reach(tiers_ + 1)) return false;
  ++tiers_;
  return true;
}

std::vector<double> Regression::weights(const Dictionary& dictionary) const {
  RowMatrix row = posterior_.mean.transpose();
  dictionary.unwhiten(row);
  return flat(row);
}

Surface Regression::surface(const Dictionary& dictionary, const RowMatrix& design,
                            std::span<const ArrayXd> errors) const {
  const Index size = posterior_.mean.size();
  RowMatrix root = RowMatrix::Zero(size + errors.size() + 1, size);
  root.topRows(size) = posterior_.root;
  for (Index row = size; const ArrayXd& error : errors) {
    const ArrayXd half = predict(posterior_.root, project(design, size, weights_ * error));
    root.row(row++) = project(posterior_.root, size, half).transpose();
  }
  // Detail that the features cannot hold is in the bands, as a doubt of the constant: what the
  // bumps miss of their kernels, what χ² shows, and what could hide from it.
  const double shown = excess_ > 2 ? (1 - 2 / excess_) * (1 - 1 / misfit_) * weights_.size() : 0;
  const double hidden = hidden_detail[dictionary.dimension() - 1];
  root(root.rows() - 1, 0) =
      std::sqrt(dictionary.unspanned_variance(groups_) + (shown + hidden) / weights_.sum());
  dictionary.unwhiten(root);
  return {weights(dictionary), flat(root)};
}

// The full model's χ² falls short of the truth's by up to twice its effective number of parameters.
TermEvidence Regression::term_evidence(const Dictionary& dictionary, const RowMatrix& design,
                                       const Observations& data, const ArrayXd& fitted) const {
  const Index size = dictionary.size(0);
  const ArrayXd weights = data.weights / scale_;
  const VectorXd score = project(design, size, weights * data.values);
  const double attained = (weights * fitted * (data.values - fitted / 2)).sum();
  const double freedom = posterior_.freedom * misfit_ * data.expected_misfit / scale_;
  return {flat(information_of(design, size, weights)), flat(score), attained - freedom,
          std::sqrt(std::max(freedom, 1.))};
}

}  // namespace driftgp::detail::field
