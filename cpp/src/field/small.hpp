// Matrices over the coordinates of a point.
#pragma once

#include "field/windows.hpp"
#include "support/matrices.hpp"

namespace driftgp::detail::field {

using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic,
                            Eigen::RowMajor | Eigen::DontAlign, most_coordinates, most_coordinates>;

/// a b. Eigen's product is slow to compile, and at these sizes no faster.
inline Small product(const Small& a, const Small& b) {
  Small result(a.rows(), b.cols());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.cols(); ++j) {
      double sum = 0;
      for (Index k = 0; k < a.cols(); ++k) sum += a(i, k) * b(k, j);
      result(i, j) = sum;
    }
  }
  return result;
}

/// a + aᵀ
inline Small doubled(const Small& a) { return a + a.transpose(); }

struct Gaussian {
  Point mean{};
  Small covariance{};
};

}  // namespace driftgp::detail::field
