#include "summary/frozen.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "summary/cells.hpp"
#include "summary/kinds.hpp"

namespace driftgp::detail {
namespace {

/// Chance may give one recording in this many a run that is taken as frozen.
constexpr double rarity = 1000;
/// ℓ varies over time and with x, so runs may be this much longer than its mean suggests.
constexpr double allowance = 2;
/// A sensor that freezes works in between, for this many moves on average. Otherwise the runs are
/// how the signal is sampled.
constexpr double moves_between_runs = 16;
/// Fewer increments say nothing of how soon a value is left.
constexpr double telling_count = 8;
/// A pile lies within this share of the range from an end, and holds this many runs or more.
constexpr double pile_reach = 0.02, runs_in_pile = 3;

double longest_by_chance(double leaving, double samples) {
  using std::numbers::pi;
  const double share = std::clamp(leaving, 0.0, 1.0);
  const double rate = std::min(-std::log1p(-share), pi * pi * pi / 4 * share * share);
  return allowance * std::log(rarity * samples) / rate;
}

/// The number of runs that a cell's increments leave.
double runs_left(const Cell& cell, int lag) {
  return phase(cell) == Phase::leaves ? cell.count / std::min<double>(lag, run_length(cell)) : 0;
}

double range_of(std::span<const Cell> cells) { return cells.back().x - cells.front().x; }

/// The cells within `distance` of x.
std::span<const Cell> near(std::span<const Cell> cells, double x, double distance) {
  return {std::ranges::lower_bound(cells, x - distance, {}, &Cell::x),
          std::ranges::upper_bound(cells, x + distance, {}, &Cell::x)};
}

/// The longest run that chance gives at x, where values lie on a lattice of spacing δ. Steps of ±δ
/// at random times, with v = E y² / δ², leave a value with a probability of at least
/// 1 - 1 / √(1 + 2v). A rare value takes v from those next to it.
double longest_at(std::span<const Cell> cells, double x, int lag, const FrozenRuns& suspect) {
  const double rounding = same_value * range_of(cells);
  const auto own = near(cells, x, rounding);
  double spacing = infinity;
  if (own.begin() != cells.begin()) spacing = x - own.begin()[-1].x;
  if (own.end() != cells.end()) spacing = std::min(spacing, own.end()->x - x);
  for (const auto group : {own, near(cells, x, 1.5 * spacing)}) {
    double count = 0, squares = 0;
    for (const Cell& cell : group) {
      if (!is_one_value(cell, rounding)) return 0;
      if (!holds_increments(cell) || suspect.start(cell)) continue;
      count += cell.count, squares += sum_of_squares(cell);
    }
    const double v = squares / count / lag / spacing / spacing;
    if (count >= telling_count) return longest_by_chance(1 - 1 / std::sqrt(1 + 2 * v), count);
  }
  return 0;
}

/// The values between the floor and the ceiling. A few stray samples may lie past either, which is
/// then known by the many runs at one value.
Interval between_piles(std::span<const Cell> cells, int lag) {
  const Interval all{cells.front().x, cells.back().x};
  const double rounding = same_value * width(all), reach = pile_reach * width(all);
  Interval interior = widened(all, -same_value);
  for (const Cell& cell : cells) {
    const bool low = cell.x<all.low + reach, high = cell.x> all.high - reach;
    if (!(low || high) || phase(cell) != Phase::leaves) continue;
    double runs = 0;
    for (const Cell& same : near(cells, cell.x, rounding))
      if (is_one_value(same, rounding)) runs += runs_left(same, lag);
    if (runs < runs_in_pile) continue;
    if (low) interior.low = cell.x + rounding;
    if (high) interior.high = std::min(interior.high, cell.x - rounding);
  }
  return interior;
}

}  // namespace

bool FrozenRuns::start(const Cell& cell) const {
  return starts_in_run(cell) && run_length(cell) >= shortest && contains(interior, cell.x);
}

bool FrozenRuns::precede(const Cell& cell) const {
  return phase(cell) == Phase::follows && run_length(cell) >= shortest &&
         contains(interior, cell.x - cell.p);
}

// Tries each length in turn, taking all shorter runs as chance.
FrozenRuns find_frozen_runs(std::span<const Cell> cells, std::uint64_t ties, int lag,
                            bool periodic) {
  if (std::ranges::none_of(cells, starts_in_run)) return {};
  const Interval interior = periodic ? everywhere : between_piles(cells, lag);
  for (std::size_t length = shortest_run; length <= longest_run; length *= 2) {
    FrozenRuns suspect{interior, static_cast<double>(length)};
    double runs = 0, others = 0, tied = ties, longest_locally = 0;
    for (const Cell& cell : cells) {
      if (suspect.start(cell)) {
        runs += runs_left(cell, lag);
        suspect.repeats += cell.count - runs_left(cell, lag);
        longest_locally = std::max(longest_locally, longest_at(cells, cell.x, lag, suspect));
      } else if (!starts_in_run(cell)) {
        if (holds_increments(cell)) others += cell.count;
      } else if (contains(interior, cell.x)) {
        others += cell.count, tied += cell.count - runs_left(cell, lag);
      }
    }
    if (suspect.repeats == 0) break;
    const double moves = others - tied;
    if (moves >= moves_between_runs * std::max(runs, 1.0) &&
        length >= std::max(longest_by_chance(moves / others, others), longest_locally))
      return suspect;
  }
  return {};
}

}  // namespace driftgp::detail
