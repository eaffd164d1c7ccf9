// The stationary law on a grid, from which densities, wells and barriers are read.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "answers/landscape.hpp"

namespace driftgp::detail {

/// Rows of log p, with ∫ p = 1, over the domain or any whole turn.
class LogDensities {
 public:
  /// The median curves, on a fine grid.
  LogDensities(const Fit&, Interval range);
  /// The median curves and draws, on a coarse grid. Its error cancels in their differences.
  LogDensities(const Fit&, Interval range, const Uncertainty&, const Execution&);

  const std::vector<double>& x() const { return x_; }
  const double* median() const { return rows_.data(); }
  const double* draw(std::size_t row) const { return &rows_[(row + 1) * x_.size()]; }
  std::size_t draws() const { return rows_.size() / x_.size() - 1; }

  /// The central interval of `read(a draw)`, moved as far as `value` lies from `read(median())`.
  Interval interval(double value, double level, auto read) const {
    const double coarse = read(median());
    std::vector<double> offsets(draws());
    for (std::size_t row = 0; row < draws(); ++row) offsets[row] = read(draw(row)) - coarse;
    return interval_about(value, offsets, level);
  }

 private:
  void set_row(const Fit&, const Curves&, std::size_t row, double* out) const;

  std::vector<double> x_, rows_;
};

/// Where the system spends its time: the fit's bins. Under a known force those show the force, and
/// their times, counts and means are replaced by those of the stationary density.
std::vector<Bin> unforced_bins(const Fit&);

/// Whether there is a stationary density. Adds what casts doubt on it to `warnings`.
bool settles(const Fit&, std::vector<std::string>& warnings, const Execution&);

}  // namespace driftgp::detail
