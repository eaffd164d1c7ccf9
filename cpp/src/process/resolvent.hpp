#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace driftgp::detail {

/// (1 - h𝓛)⁻¹, factorised: one step of implicit Euler for the three-point generator
///   (𝓛f)[i] = below[i] (f[i - 1] - f[i]) + above[i] (f[i + 1] - f[i]).
class Resolvent {
 public:
  /// No rate is negative, and none leads off the grid.
  Resolvent(std::span<const double> below, std::span<const double> above, double h)
      : h_(h), rows_(below.size()) {
    // `kept` is the share of the previous pivot that does not lead upwards. Carrying it keeps every
    // term positive.
    double kept = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const double rest = 1 + h * below[i] * kept, own = 1 / (rest + h * above[i]);
      rows_[i] = {own, h * below[i] * own, h * above[i] * own};
      kept = rest * own;
    }
  }

  double step() const { return h_; }

  /// Solves in place for `width` columns stored by rows.
  void solve(double* values, std::ptrdiff_t width = 1) const {
    for (std::ptrdiff_t j = 0; j < width; ++j) values[j] *= rows_[0].own;
    for (std::size_t i = 1; i < rows_.size(); ++i) {
      double* row = values + i * width;
      const double own = rows_[i].own, previous = rows_[i].previous;
      for (std::ptrdiff_t j = 0; j < width; ++j) row[j] = own * row[j] + previous * row[j - width];
    }
    for (std::size_t i = rows_.size() - 1; i-- > 0;) {
      double* row = values + i * width;
      const double next = rows_[i].next;
      for (std::ptrdiff_t j = 0; j < width; ++j) row[j] += next * row[j + width];
    }
  }

 private:
  struct Row {
    double own, previous, next;
  };
  double h_;
  std::vector<Row> rows_;
};

}  // namespace driftgp::detail
