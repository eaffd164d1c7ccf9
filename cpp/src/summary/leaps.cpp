#include "summary/leaps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "summary/cells.hpp"

namespace driftgp::detail {
namespace {

// Lengths are shares of the range, and a depth is the distance from one of its ends.

/// The ends of a turn may be rounded outwards by this much, as π is to 3.15.
constexpr double rounded_end = 0.003;
/// An angle leaves a gap at its seam of up to this many typical steps, or that of a compass with
/// 36 points. One of 8 points is the coarsest.
constexpr double steps_across_seam = 3, usual_seam = 1.01 / 36, widest_seam = 1.01 / 8;
/// Leaps start no deeper than `edge`. From there to `shoulder`, the mean step inwards is shorter
/// than `edge`.
constexpr double edge = 0.15, shoulder = 0.35;
/// Increments that land at depth z leap if Σz² exceeds Σz(1 - z) by this factor. The first sum
/// counts landings at the far end, and the second those in between. Without memory it is at most 2.
constexpr double far_over_middle = 3;
/// A two-state signal leaps from any depth, with a contrast of 1. But one leap in a hundred of its
/// samples may come from the very edge, so a leap or two need a contrast of as much.
constexpr double least_contrast = 4, contrast_of_few = 100;
/// Sums of z² that show one leap, and more than two.
constexpr double one_leap = 0.7, several_leaps = 2.5;

/// Sums over the increments from some depths.
struct Zone {
  double count = 0, depth = 0;      ///< `depth` is the greatest.
  double inwards = 0, squares = 0;  ///< Σy and Σy².
  double far = 0, middle = 0;
  double arrivals = 0;  ///< Σp, outwards.

  void operator+=(const Zone& deeper) {
    count += deeper.count, depth = deeper.depth;
    inwards += deeper.inwards, squares += deeper.squares;
    far += deeper.far, middle += deeper.middle, arrivals += deeper.arrivals;
  }
};

/// One zone for each value or cell in the half of the range at one end, from that end inwards.
std::vector<Zone> zones_from(const Pooled& line, bool top) {
  const double range = width(line.support), sign = top ? -1 : 1;
  const double end = top ? line.support.high : line.support.low;
  std::vector<Zone> zones;
  for (std::size_t i = 0; i < line.cells.size(); ++i) {
    const Cell& cell = line.cells[top ? line.cells.size() - 1 - i : i];
    const double depth = sign * (cell.x - end) / range, y = sign * mean_increment(cell) / range;
    if (depth > 0.5) break;
    const double n = cell.count, z = depth + y;
    const double far = n * z * z + target_scatter(cell) / range / range;
    if (zones.empty() || depth > zones.back().depth + same_value) zones.emplace_back();
    zones.back() += {n,
                     depth,
                     n * y,
                     sum_of_squares(cell) / range / range,
                     far,
                     n * z - far,
                     -sign * n * cell.p / range};
  }
  return zones;
}

struct End {
  double leaps = 0;
  bool gradual = false;  ///< The samples that leap came by small steps, unlike a spike.
  /// Σy² an increment at the edge, over that among the deeper half of that side's samples.
  double contrast = 0;
};

End examine(const Pooled& line, bool top) {
  const std::vector<Zone> zones = zones_from(line, top);
  Zone side, leaping, next_to_edge, inside;
  for (const Zone& zone : zones) {
    side += zone;
    if (zone.depth <= edge && side.far > far_over_middle * side.middle) leaping = side;
    if (zone.depth > edge && zone.depth < shoulder) next_to_edge += zone;
  }
  if (next_to_edge.inwards > edge * next_to_edge.count) return {};  // An oscillation.
  for (double passed = 0; const Zone& zone : zones) {
    if (passed >= side.count / 2) inside += zone;
    passed += zone.count;
  }
  return {leaping.far, leaping.arrivals < 0.5 * leaping.count,
          inside.count > 0 ? leaping.far / leaping.count / (inside.squares / inside.count) : 0};
}

/// The median over the cells of their root mean square increment.
double typical_step(const Pooled& line) {
  std::vector<double> squares;
  for (const Cell& cell : line.cells) squares.push_back(sum_of_squares(cell) / cell.count);
  const auto median = squares.begin() + squares.size() / 2;
  std::ranges::nth_element(squares, median);
  return std::sqrt(*median);
}

}  // namespace

bool fits_one_turn(Interval range, double period) {
  return width(range) <= period * (1 + 2 * rounded_end);
}

std::optional<double> period_of_angle(const Pooled& line) {
  for (const double period : {2 * std::numbers::pi, 360.0}) {
    const auto lies_in = [&](double low) {
      return covers(widened({low, low + period}, rounded_end), line.support);
    };
    const double seam = 1 - width(line.support) / period;
    if (line.cells.empty() || seam > widest_seam || !(lies_in(0) || lies_in(-period / 2))) continue;
    if (seam > std::max(usual_seam, steps_across_seam * typical_step(line) / period)) continue;
    // With such a range, it is enough that the leaps are not those of one or two spikes.
    const End low = examine(line, false), high = examine(line, true);
    for (const auto& [end, other] : {std::pair{low, high}, {high, low}}) {
      const bool few_suffice =
          end.contrast > contrast_of_few && (end.gradual || other.leaps >= one_leap);
      if (end.leaps >= (few_suffice ? one_leap : several_leaps)) return period;
    }
  }
  return {};
}

// Leaps go both ways or, under a current, one way from an end that is reached gradually.
bool leaps_from_end_to_end(const Pooled& line) {
  if (!(width(line.support) > 0)) return false;
  int ends = 0;
  for (const bool top : {false, true}) {
    const End end = examine(line, top);
    if (end.leaps >= several_leaps && end.contrast > least_contrast && (end.gradual || ++ends == 2))
      return true;
  }
  return false;
}

}  // namespace driftgp::detail
