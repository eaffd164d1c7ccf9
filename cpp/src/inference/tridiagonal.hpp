#pragma once

#include "support/strips.hpp"

namespace driftgp::detail {

/// A = Q T Qᵀ for a symmetric A, by Householder's reflections on the widest instruction set. The
/// first column of Q lies along a given vector s, so that Qᵀ s is zero but for its first entry.
class Tridiagonal {
 public:
  /// The first row of `bordered` is s, and the next `size` are A, all padded with zeros.
  Tridiagonal(Panel bordered, Index size);

  Index size() const { return size_; }
  double diagonal(Index i) const { return entries_[0][i]; }
  /// T(i - 1, i), which is the first entry of Qᵀ s for i = 0, and zero for i = `size()`.
  double link(Index i) const { return entries_[1][i]; }

  /// Multiplies the first `size()` rows by Qᵀ.
  void rotate(const Panel& rows) const;

 private:
  template <int N>
  void reflect_all();

  Index size_;
  Panel reflections_;  ///< Row k holds the u of the reflection 1 - τ u uᵀ, from column k on.
  Panel entries_;      ///< The diagonal, the links and τ; then working space.
};

}  // namespace driftgp::detail
