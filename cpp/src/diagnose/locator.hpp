#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "support/place.hpp"

namespace driftgp::detail {

/// `locate` for many points in one grid. A table over buckets says where to start looking
/// (Chen and Asau's guide table).
class Locator {
 public:
  /// The grid increases strictly, and has from 2 to 65,536 points.
  explicit Locator(std::span<const double> grid);

  /// The cell of an x that lies within the grid.
  std::size_t cell(double x) const {
    std::size_t found = guide_[bucket_(x)];
    while (x >= cells_[found].high) [[unlikely]]
      ++found;
    return found;
  }

  Place operator()(double x) const {
    x = std::max(low_, std::min(x, high_));
    std::size_t found = guide_[bucket_(x)];
    found += x >= cells_[found].high;  // Mostly enough, and with no branch to mispredict.
    while (x >= cells_[found].high) [[unlikely]]
      ++found;
    return {found, (x - cells_[found].low) * cells_[found].density};
  }

 private:
  /// The leading bits of x - low + offset. With a small offset the buckets widen geometrically, as
  /// the grid of a positive quantity does.
  struct Buckets {
    Buckets(double its_low, double high, double its_offset);
    std::size_t operator()(double x) const {
      return (std::bit_cast<std::uint64_t>((x - low) + offset) -
              std::bit_cast<std::uint64_t>(offset)) >>
             shift;
    }

    double low, offset;
    int shift = 0;
  };
  struct Cell {
    double low, high, density;
  };

  double low_, high_;
  Buckets bucket_;
  std::vector<Cell> cells_;
  std::vector<std::uint16_t> guide_;
};

}  // namespace driftgp::detail
