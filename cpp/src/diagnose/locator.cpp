#include "diagnose/locator.hpp"

#include "support/interval.hpp"

namespace driftgp::detail {
namespace {

/// There are at most 2¹³ buckets, some thirty for each cell of a usual grid.
constexpr int bucket_bits = 13;
/// The offsets tried fall from the width of the grid by factors of 8, over seven decades.
constexpr int offsets_tried = 9;

}  // namespace

Locator::Buckets::Buckets(double its_low, double high, double its_offset)
    : low(its_low), offset(its_offset) {
  shift = std::max<int>(std::bit_width((*this)(high)), bucket_bits) - bucket_bits;
}

Locator::Locator(std::span<const double> grid)
    : low_(grid.front()), high_(grid.back()), bucket_(low_, high_, high_ - low_) {
  std::size_t fewest = grid.size();
  double offset = high_ - low_;
  for (int tried = 0; tried < offsets_tried; ++tried, offset /= 8) {
    const Buckets bucket(low_, high_, offset);
    std::size_t crowded = 0;  // Cells that span under four buckets.
    for (std::size_t i = 1; i < grid.size(); ++i)
      crowded += bucket(grid[i]) < bucket(grid[i - 1]) + 4;
    if (crowded < fewest) fewest = crowded, bucket_ = bucket;
  }

  for (std::size_t i = 0; i + 1 < grid.size(); ++i) {
    cells_.push_back({grid[i], grid[i + 1], 1 / (grid[i + 1] - grid[i])});
    guide_.resize(bucket_(grid[i + 1]) + 1, i);
  }
  cells_.back().high = infinity;
}

}  // namespace driftgp::detail
