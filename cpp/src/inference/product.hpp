// Products of matrices, on the widest instruction set. Eigen's own are tied to the baseline.
#pragma once

#include "support/matrices.hpp"

namespace driftgp::detail {

/// A matrix or a block that is stored by rows. Anything else is copied to become one.
using ByRows = Eigen::Ref<const RowMatrix>;

/// A stored matrix, block or transpose, in either order.
struct Strided {
  template <class Stored>
  Strided(const Stored& matrix)
      : data(matrix.data()),
        rows(matrix.rows()),
        down(matrix.rowStride()),
        across(matrix.colStride()) {}

  const double* data;
  Index rows, down, across;
};

/// to = a b
void multiply(Eigen::Ref<RowMatrix> to, const Strided& a, const ByRows& b);

/// a b
RowMatrix product(const Strided& a, const ByRows& b);

/// aᵀ b
inline RowMatrix inner(const ByRows& a, const ByRows& b) { return product(a.transpose(), b); }

/// The same where that is known to be symmetric, in less time.
RowMatrix symmetric_inner(const ByRows& a, const ByRows& b);

/// aᵀ a
inline RowMatrix gram(const ByRows& a) { return symmetric_inner(a, a); }

}  // namespace driftgp::detail
