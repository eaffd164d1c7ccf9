#include "summary/state_check.hpp"

#include <algorithm>
#include <cmath>

#include "input/reading.hpp"
#include "summary/kinds.hpp"
#include "summary/probe.hpp"
#include "support/message.hpp"

namespace driftgp::detail {
namespace {

bool is_sound(const Cell& cell) {
  const double moments[] = {cell.count, cell.time, cell.x,  cell.q,    cell.p, cell.xx,
                            cell.xq,    cell.qq,   cell.qp, cell.step, cell.sq};
  return std::ranges::all_of(moments, [](double value) { return std::isfinite(value); }) &&
         role(cell) <= Cell::lone && cell.count >= 1 && cell.time > 0 && cell.xx >= 0 &&
         cell.qq >= 0;
}

bool is_sound(const std::vector<Cell>& cells) {
  return std::ranges::all_of(cells, [](const Cell& cell) { return is_sound(cell); }) &&
         std::ranges::is_sorted(cells, in_order);
}

bool is_sound(const std::vector<std::vector<Cell>>& lists) {
  return std::ranges::all_of(lists, [](const auto& cells) { return is_sound(cells); });
}

bool is_sound(const Stretch& stretch, const State& state) {
  if (stretch.t.size() != (state.dt ? 0 : stretch.x.size())) return false;
  if (stretch.force.size() != (state.tail.force.empty() ? 0 : stretch.x.size())) return false;
  for (std::size_t i = 1; i < stretch.t.size(); ++i)
    if (!std::isnan(stretch.x[i - 1] + stretch.x[i]) && !(stretch.t[i] > stretch.t[i - 1]))
      return false;
  const std::uint64_t present =
      std::ranges::count_if(stretch.x, [](double x) { return !std::isnan(x); });
  return present <= state.samples &&
         std::ranges::none_of(stretch.x, [](double x) { return std::isinf(x); }) &&
         (state.head.x.empty() || stretch.x.size() >= end_length(state));
}

/// The cells lie in the range, to rounding, and hold no more than the samples there were.
bool cells_agree(const State& state) {
  const Pool& pool = state.pool;
  if (!pool.range) return pool.cells.empty() && pool.periods.empty() && pool.ladder.empty();
  const auto [low, high] = *pool.range;
  if (!(low <= high && std::isfinite(low) && std::isfinite(high))) return false;
  const Interval pooled = state.sampling.period
                              ? Interval{0, *state.sampling.period}
                              : Interval{std::clamp(low, -largest_value, largest_value),
                                         std::clamp(high, -largest_value, largest_value)};
  const double slack = 1e-6 * width(pooled) + 1e-12 * std::abs(pooled.low);
  double count = 0;
  for (const Cell& cell : pool.cells) {
    if (!contains({pooled.low - slack, pooled.high + slack}, cell.x)) return false;
    count += samples_in(cell);
  }
  return count <= state.samples;
}

}  // namespace

void check_state(const State& state) {
  check_sampling(state.sampling);
  if (state.dt) check_step(*state.dt);
  const Pool& pool = state.pool;
  require_sound(is_sound(pool.cells) && is_sound(pool.periods) && is_sound(pool.ladder) &&
                pool.ladder.size() <= (state.sampling.lag ? 0 : rung_count) && cells_agree(state) &&
                is_sound(state.head, state) && is_sound(state.tail, state));
}

void require_sound(bool condition) {
  if (!condition) refuse("the state of this summary is damaged; summarize the recording again");
}

}  // namespace driftgp::detail
