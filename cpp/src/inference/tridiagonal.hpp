#pragma once

#include "support/matrices.hpp"

namespace driftgp::detail {

/// A = Q T Qᵀ for a symmetric A, by Householder's reflections on the widest instruction set.
class Tridiagonal {
 public:
  explicit Tridiagonal(const RowMatrix& matrix);

  /// Multiplies the columns by Qᵀ.
  RowMatrix rotated(RowMatrix columns) const;

  VectorXd diagonal, beside;  ///< Of T.

 private:
  /// Right of the diagonal, row i holds the v of the reflection 1 - v vᵀ.
  RowMatrix reflections_;
};

}  // namespace driftgp::detail
