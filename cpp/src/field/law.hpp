// Reads a fit at single points, in the user's units.
#pragma once

#include <span>
#include <vector>

#include "field/features.hpp"

namespace driftgp::detail::field {

/// It has scratch space, so each thread needs its own copy. The fit must outlive it.
class Law {
 public:
  /// Validates the fit.
  explicit Law(const FieldFit& fit);

  const FieldFit& fit() const { return fit_; }
  const Layout& layout() const { return layout_; }
  const Features& features() const { return features_; }
  /// The drift of a variable for a unit of its surface.
  double drift_unit(int variable) const { return units_[variable]; }
  /// The same for b.
  double diffusion_unit(int variable) const { return units_[variable] * root_step_; }

  /// The features at a point: of the drift, or of the noise, which is constant beyond the data.
  const double* drift_features(const double* point, int derivatives = 0);
  const double* noise_features(const double* point);

  Point drift(const double* point);
  Small jacobian(const double* point);
  Point diffusion(const double* point);
  /// The lower triangular B.
  Small noise_root(const double* point);

  /// How far the variables and velocities lie beyond the reach of every cell; 0 within one's.
  double distance_from_data(const Point& point);
  /// With its angles within half a period of the middle of the data.
  Point wrap(Point point) const;

 private:
  double value(const Surface& surface) const;

  const FieldFit& fit_;
  Layout layout_;
  Features features_;
  Point units_{};
  double root_step_;
  Index drift_count_ = 0, noise_count_ = 0;
  std::vector<double> values_;
  std::size_t last_near_cell_ = 0;
};

}  // namespace driftgp::detail::field
