// The unit of pooled data.
#pragma once

#include <cstdint>

namespace driftgp::detail {

/// Increments y of like step Δ that start at nearby x. With the rate q = y / Δ and the previous
/// increment p, means are weighted by Δ and second moments are sums about them: Σ Δ (·)(·).
struct Cell {
  /// One of the constants below. Within a Summary it also has the marks of summary/kinds.hpp.
  std::int32_t kind = 0;
  std::int32_t step_class = 0;  ///< Steps in one class differ by under a quarter.
  double count = 0;
  double time = 0;  ///< Σ Δ
  double x = 0, q = 0, p = 0;
  double xx = 0, xq = 0, qq = 0, qp = 0;
  double step = 0, sq = 0;  ///< The mean of Δ itself, and its moment with q.

  static constexpr std::int32_t linked = 0;    ///< p is known.
  static constexpr std::int32_t unlinked = 1;  ///< p is unknown, and stored as 0.
  // Cells of the next three kinds hold samples, not increments, and have Δ = 1 and q = 0.
  static constexpr std::int32_t end = 2;    ///< An increment leads to them, and none leaves.
  static constexpr std::int32_t start = 3;  ///< An increment leaves them, and none leads to them.
  static constexpr std::int32_t lone = 4;   ///< They belong to no increment.
};

}  // namespace driftgp::detail
