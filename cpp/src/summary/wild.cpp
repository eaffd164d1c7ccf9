#include "summary/wild.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "summary/kinds.hpp"
#include "summary/probe.hpp"

namespace driftgp::detail {
namespace {

/// Increments that behave like a recording: neither a jump nor a run of one value.
double moves(const Cell& cell) {
  return holds_increments(cell) && !is_jump(cell) && (cell.q != 0 || cell.qq > 0) ? cell.count : 0;
}

/// The root mean square of the first few moves.
double first_spread(auto first, auto last) {
  double count = 0, squares = 0;
  for (; first != last && count < 16; ++first) {
    const Cell& cell = *first;
    if (moves(cell) == 0) continue;
    count += cell.count;
    squares += (cell.qq + cell.time * cell.q * cell.q) * cell.time / cell.count;
  }
  return std::sqrt(squares / count);
}

}  // namespace

// Grows the body outwards from the quartiles, and stops at a gap of either kind:
// - a far one, unless the process is seen to move about beyond it, which makes a second cluster;
// - a nearer one with no move at all beyond it, which dwarfs both the increments at that end and
//   every gap within the body. Heavy tails and lattices have gaps, but no such one.
Interval find_inliers(std::span<const Cell> cells) {
  std::vector<double> moves_before(cells.size() + 1);
  for (std::size_t i = 0; i < cells.size(); ++i)
    moves_before[i + 1] = moves_before[i] + moves(cells[i]);
  const double total = moves_before.back(), glitch = std::min(total / 100, 100.0);
  if (total < 4) return everywhere;

  const auto quantile = [&](double share) -> std::size_t {
    return std::ranges::lower_bound(moves_before, share * total) - moves_before.begin() - 1;
  };
  std::size_t low = quantile(0.25), high = quantile(0.75);
  double widest = 0;
  for (std::size_t i = low; i < high; ++i) widest = std::max(widest, cells[i + 1].x - cells[i].x);

  const double low_spread = first_spread(cells.begin(), cells.end()),
               high_spread = first_spread(cells.rbegin(), cells.rend());
  while (true) {
    const double range = cells[high].x - cells[low].x;
    const double below = low > 0 ? cells[low].x - cells[low - 1].x : infinity;
    const double above = high + 1 < cells.size() ? cells[high + 1].x - cells[high].x : infinity;
    const auto bridges = [&](double gap, double moves_beyond, double spread) {
      if (moves_beyond > glitch) return true;
      if (moves_beyond == 0 && gap > std::max({near_gap * range, 12 * spread, 4 * widest}))
        return false;
      return gap <= far_gap * range;
    };
    if (bridges(below, moves_before[low], low_spread)) {
      widest = std::max(widest, below), --low;
    } else if (bridges(above, total - moves_before[high + 1], high_spread)) {
      widest = std::max(widest, above), ++high;
    } else {
      // Samples that only ever rest on one value, bar the far ones, have nothing else to show.
      if ((low == 0 && high + 1 == cells.size()) || range == 0) return everywhere;
      return {cells[low].x - std::min(below, far_gap * range) / 2,
              cells[high].x + std::min(above, far_gap * range) / 2};
    }
  }
}

bool may_hold_wild(std::span<const Recording> recordings, const Sampling& sampling,
                   Interval range) {
  constexpr std::size_t looks = 64;
  std::vector<double> values;
  const std::size_t visited = std::min(recordings.size(), looks);
  for (std::size_t i = 0; i < visited; ++i) {
    const Samples& x = recordings[i * recordings.size() / visited].x;
    probe(x, 0, x.size, looks / visited, sampling.missing, values);
  }
  const auto body = find_body(sort_distinct(values));
  if (!body) return true;
  return !covers(widened(body->whole, near_gap), range);
}

}  // namespace driftgp::detail
