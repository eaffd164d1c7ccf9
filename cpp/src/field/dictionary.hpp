// The prior of a function of the state: the terms, and tiers of ever narrower bumps.
//
// Each tier has bumps along every axis alone, and over all axes jointly. The centres of one such
// block are the pivots of a Cholesky factorisation of its kernel over the cells, and its features
// are whitened by that factor. Independent weights then make a Gaussian process with that kernel,
// wherever there is data (Harbrecht, Peters and Schneider, 2012).
#pragma once

#include <vector>

#include "field/features.hpp"
#include "field/states.hpp"
#include "inference/relevance.hpp"

namespace driftgp::detail::field {

class Dictionary {
 public:
  /// For the equations of the given step.
  Dictionary(const States& states, int step);

  /// Builds the tiers up to this number. Returns whether there are so many.
  bool reach(int tiers);

  const FieldBasis& basis() const { return basis_; }
  const Features& features() const { return features_; }
  const std::vector<Point>& places() const { return places_; }
  int dimension() const { return basis_.scale.size(); }
  /// The sizes of the groups that share a prior variance, in the first `tiers` tiers.
  std::vector<Index> groups(int tiers) const;
  /// The mean variance that the kernels of these groups have beyond the reach of their bumps.
  double unspanned_variance(std::span<const Group> learned) const;
  Index size(int tiers) const { return ends_[tiers]; }

  /// The most deviations by which one joint bump of this tier, or the next, shows in the residuals.
  double strongest_detail(int tier, const ArrayXd& residuals, const ArrayXd& weights) const;

  /// Turns rows of features into rows of whitened ones.
  void whiten(RowMatrix& rows) const;
  /// Turns rows of weights of whitened features into weights of the features themselves.
  void unwhiten(RowMatrix& rows) const;

 private:
  double width(int axis, double widest, int tier) const;
  Point joint_widths(int tier) const;
  /// A bump on each place, so that the features at a point are its kernel with them all.
  Features kernel_of(const Point& widths) const;
  void add_block(const Point& widths, std::size_t most);
  void transform(RowMatrix& rows, bool transposed) const;

  const States& states_;
  FieldBasis basis_;
  Features features_;
  Point narrowest_{};
  std::vector<Point> places_;      ///< Of the cells.
  std::vector<double> unspanned_;  ///< The share of each block's kernel that its bumps leave out.
  std::vector<RowMatrix> whiteners_;  ///< L⁻¹ of each block's kernel at its centres.
  std::vector<Index> ends_;           ///< Of the terms, and then of each tier.
};

}  // namespace driftgp::detail::field
