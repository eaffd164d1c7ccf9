#include "summary/wild.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "summary/cells.hpp"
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
    squares += sum_of_squares(cell);
  }
  return std::sqrt(squares / count);
}

/// Tells the peaks of a heavy tail from glitches, on one side of the data.
class Tail {
 public:
  /// `outwards` is 1 for the upper side and -1 for the lower.
  Tail(std::span<const Cell> cells, double centre, int outwards)
      : cells_(cells), centre_(centre), outwards_(outwards) {}

  /// Whether the samples just beyond cells[edge] belong to the process.
  ///
  /// In the log of the distance from the centre, the gap before the k-th greatest sample of a tail
  /// is exponential with mean ξ / k (Rényi), where ξ is the mean excess of the samples before it
  /// (Hill). And a peak rises or decays, so a sample next to it in time lies far out too, whereas a
  /// glitch returns to anywhere. If a share u of the data lies beyond that sample, the odds
  /// of a peak grow by about u^(-3/4) / 4.
  bool goes_on(std::size_t edge) const {
    const double inner = distance(cells_[edge].x), outer = distance(cells_[edge + outwards_].x);
    if (!(inner > 0)) return false;
    double count = 0, neighbour = -infinity;
    for (std::size_t i = edge + outwards_; i < cells_.size(); i += outwards_) {
      const Cell& cell = cells_[i];
      if (distance(cell.x) / outer > outer / inner) break;
      count += samples_in(cell);
      if (role(cell) == Cell::linked) note_inside(cell.x - cell.p, outer, neighbour);
      if (holds_increments(cell)) note_inside(mean_target(cell), outer, neighbour);
    }
    const double odds = std::pow(share_beyond(neighbour, edge), -0.75) / 4;
    return count * std::log(outer / inner) < mean_excess(edge) * std::log(gap_rarity * odds);
  }

 private:
  /// With no word from its neighbours, a value is wild beyond a gap that one tail in this many has.
  static constexpr double gap_rarity = 400;
  /// ξ is taken from this many samples, but from no more than this share of them.
  static constexpr double hill_count = 20, hill_share = 0.1;

  double distance(double x) const { return outwards_ * (x - centre_); }

  /// Keeps the farthest neighbour that lies well before the gap's far side.
  void note_inside(double x, double outer, double& neighbour) const {
    if (distance(x) < outer * (1 - same_value)) neighbour = std::max(neighbour, distance(x));
  }

  /// Calls `visit(distance, samples)` from cells[edge] to the other end of the data.
  void inwards(std::size_t edge, auto visit) const {
    for (std::size_t i = edge; i < cells_.size(); i -= outwards_)
      visit(distance(cells_[i].x), samples_in(cells_[i]));
  }

  double share_beyond(double neighbour, std::size_t edge) const {
    double beyond = 1, all = 1;
    inwards(edge,
            [&](double at, double count) { all += count, beyond += at > neighbour ? count : 0; });
    return beyond / all;
  }

  double mean_excess(std::size_t edge) const {
    double all = 0, taken = 0, logs = 0, threshold = 0;
    inwards(edge, [&](double, double count) { all += count; });
    const double wanted = std::min(hill_count, hill_share * all);
    inwards(edge, [&](double at, double count) {
      if (taken > wanted || !(at > 0)) return;
      threshold = std::log(at), taken += count, logs += count * threshold;
    });
    return logs / taken - threshold;
  }

  std::span<const Cell> cells_;
  double centre_;
  int outwards_;
};

}  // namespace

// Grows the body outwards from the quartiles, and stops at a gap of either kind:
// - a far one, unless the process is seen to move about beyond it, which makes a second cluster;
// - a nearer one with no move at all beyond it, which dwarfs both the increments at that end and
//   every gap within the body. Lattices have gaps, but no such one.
// Neither stops it if a heavy tail explains the gap.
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
  const double median = cells[quantile(0.5)].x;
  const Tail lower(cells, median, -1), upper(cells, median, 1);
  while (true) {
    const double range = cells[high].x - cells[low].x;
    const double below = low > 0 ? cells[low].x - cells[low - 1].x : infinity;
    const double above = high + 1 < cells.size() ? cells[high + 1].x - cells[high].x : infinity;
    const auto bridges = [&](double gap, double moves_beyond, double spread) {
      if (moves_beyond > glitch) return true;
      if (moves_beyond == 0 &&
          gap > std::max({near_gap * range, std::min(12 * spread, range), 4 * widest}))
        return false;
      return gap <= far_gap * range;
    };
    const bool down = bridges(below, moves_before[low], low_spread);
    const bool up = !down && bridges(above, total - moves_before[high + 1], high_spread);
    if (down || (!up && low > 0 && lower.goes_on(low))) {
      widest = std::max(widest, below), --low;
    } else if (up || (high + 1 < cells.size() && upper.goes_on(high))) {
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
