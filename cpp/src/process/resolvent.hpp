#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "support/strips.hpp"

namespace driftgp::detail {

/// (1 - h𝓛)⁻¹, factorised: one step of implicit Euler for the three-point generator
///   (𝓛f)[i] = below[i] (f[i - 1] - f[i]) + above[i] (f[i + 1] - f[i]).
/// No rate is negative. One that leads off the grid leads to its other end.
class Resolvent {
 public:
  Resolvent(std::span<const double> below, std::span<const double> above, double h);

  double step() const { return h_; }

  /// The backward equation: solves in place for one function.
  void solve(double* values) const;
  /// The same for the functions in a strip of columns, whose right side at node i is `given(i)`.
  /// Their values there go to the row `to` + i · `stride`.
  void solve(auto strip, auto&& given, double* to, Index stride = 1) const {
    const Index size = rows_.size();
    const Row* const factors = rows_.data();
    auto row = strip.zero();
    for (Index i = 0; i < size; ++i) {
      const auto carried = factors[i].previous * row;
      strip.store(to + i * stride, row = carried + factors[i].own * given(i));
    }
    const auto last = row;
    for (Index i = size - 1; i-- > 0;)
      strip.store(to + i * stride, row = strip.load(to + i * stride) + factors[i].next * row);
    for (Index i = 0; i < std::ssize(seam_); ++i)
      strip.add(to + i * stride, seam_[i] * (last - row));
  }
  /// The forward equation: moves a distribution over the nodes on, in place.
  void solve_transposed(double* mass) const;

 private:
  struct Row {
    double own, previous, next;
  };
  double h_;
  std::vector<Row> rows_;  ///< Of the grid with its ends unjoined.
  /// Joining them adds this, times f[last] - f[0], by Sherman and Morrison's formula.
  std::vector<double> seam_;
};

}  // namespace driftgp::detail
