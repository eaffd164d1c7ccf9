// The cells of one lag, as Gaussian sequences of states in standard coordinates.
//
// Time is counted in steps. With inertia a state lies midway between two samples: their mean, and
// their difference as the velocity. The first state of a sequence is the earliest that owes nothing
// to the noise of the process before the key.
#pragma once

#include <vector>

#include "field/small.hpp"

namespace driftgp::detail::field {

class States {
 public:
  /// Throws InputError for a column that is constant or follows from the others.
  States(FieldCells cells, const FieldSampling& sampling);

  const Layout& layout() const { return layout_; }
  Index size() const { return counts_.size(); }
  /// The steps of a sequence, each from one state to the next.
  int steps() const { return layout_.order + 2; }
  double count(Index cell) const { return counts_[cell]; }
  double windows() const { return windows_; }

  const Point& mean(Index cell, int state) const { return means_[cell * (steps() + 1) + state]; }
  /// The covariance of the states `first` and `second` starts here, with rows `stride()` apart.
  const double* covariance(Index cell, int first, int second) const {
    const int D = layout_.coordinates;
    return &covariances_[(cell * stride() + first * D) * stride() + second * D];
  }
  Index stride() const { return (steps() + 1) * layout_.coordinates; }

  /// The rate of a standard position for a unit of its standard velocity.
  double coupling(int variable) const {
    return basis_.scale[layout_.variables + variable] * step_ / basis_.scale[variable];
  }
  /// The coordinates, in the user's units, with no bumps.
  const FieldBasis& basis() const { return basis_; }
  const Occupancy& occupancy() const { return occupancy_; }

 private:
  Layout layout_;
  double step_, windows_ = 0;
  FieldBasis basis_;
  Occupancy occupancy_;
  std::vector<double> counts_, covariances_;
  std::vector<Point> means_;
};

}  // namespace driftgp::detail::field
