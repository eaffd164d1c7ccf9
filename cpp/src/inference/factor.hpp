// Cholesky's method for small matrices, on the widest instruction set.
#pragma once

#include "inference/product.hpp"

namespace driftgp::detail {

struct Whitened {
  RowMatrix rows;
  double log_determinant;  ///< Of L.
};

/// L⁻¹ · `rows`, where L Lᵀ = `matrix` + `shift` · 1. The upper triangle is read, and pivots are
/// kept above `least`.
Whitened whiten(const ByRows& matrix, const ByRows& rows, double shift, double least);

/// F with Fᵀ F = `covariance`, less the directions that rounding has swamped. Pivots are taken by
/// their share of the diagonal, so the rows of F shrink.
RowMatrix root_rows(const ByRows& covariance);

}  // namespace driftgp::detail
