// The signed variance r²(x) that the sensor adds, averaged over what it may be: nothing, rounding,
// white noise, blur, both, or any smooth function of x.
#pragma once

#include <optional>

#include "sensor/neighbours.hpp"

namespace driftgp::detail {

/// What the user knows of the sensor.
struct Calibration {
  std::optional<double> noise{};     ///< A standard deviation.
  std::optional<double> exposure{};  ///< A share of the step.
};

class Noise {
 public:
  /// The noise is measured by `seen`. Where that is only of the shortest steps, `whole` is of all.
  Noise(const Neighbours& seen, const Neighbours& whole, double quantum,
        const Calibration& given = {});

  /// The law of the true state, given a reading.
  struct Local {
    double variance;  ///< r²
    double hidden;    ///< What coarse rounding adds to r² without showing in the covariance.
    double score;     ///< s
    double shift;     ///< E(x | z) - z
    double stretch;   ///< Var(x | z) / r²
  };
  Local at(double z) const;
  /// r²(z) is off by this times a standard normal vector, which is the same for every z.
  Eigen::RowVectorXd doubt_at(double z) const;
  Index doubt_count() const { return doubt_.cols(); }

  /// For the report. Unless given, each is zero where it is within the reach of chance.
  double white = 0;  ///< The mean variance of the noise, apart from blur.
  double exposure = 0;

 private:
  std::vector<double> x_;
  ArrayXd variance_, hidden_, score_, shift_, stretch_;
  RowMatrix doubt_;
};

}  // namespace driftgp::detail
