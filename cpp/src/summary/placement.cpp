#include "summary/placement.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "summary/probe.hpp"
#include "support/circle.hpp"

namespace driftgp::detail {
namespace {

/// The share of its width by which a lattice reaches beyond the values seen, on either side.
constexpr double padding = 0.25;
constexpr std::size_t samples_a_slot = 24, fewest_slots = 512;

/// Irregular times fill a table for each class of step, which must share the cache.
std::size_t most_slots(const Source& source) { return source.recording.dt ? 2048 : fewest_slots; }

Lattice lattice_over(Interval range, std::size_t slots) {
  return {range, slots, (slots - 1) / width(range), width(range)};
}

std::vector<double> probed(const Source& source, std::size_t first, std::size_t last,
                           std::size_t count) {
  std::vector<double> values;
  values.reserve(count);
  probe(source.recording.x, first, last, count, source.sampling.missing, values);
  return values;
}

/// Wraps `values` into the turn whose seam lies in the widest gap between them.
Interval wrap_together(std::vector<double>& values, double period) {
  for (double& value : values) value = wrapped(value, 0, period);
  std::ranges::sort(values);
  double low = 0, widest = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double gap = values[i] - (i > 0 ? values[i - 1] : values.back() - period);
    if (gap > widest) widest = gap, low = values[i] - gap / 2;
  }
  for (double& value : values) value = wrapped(value, low, period);
  return {low, low + period};
}

Placement lay_out_line(std::vector<double>& values, std::size_t slots) {
  const std::vector<double> distinct = sort_distinct(values);
  const auto body = find_body(distinct);
  if (!body || width(body->core) < 1e-200) {
    const double usual = values.empty() ? 0 : values[values.size() / 2];
    return {{{usual, usual}, slots, 0, 0}, true};
  }
  // Heavy tails are left outside, and the padding takes in what the probe has missed.
  const Interval reach = widened(body->core, 12);
  const Interval range = widened(
      {std::max(body->whole.low, reach.low), std::min(body->whole.high, reach.high)}, padding);
  Lattice lattice = lattice_over(range, slots);

  constexpr std::size_t many = probe_size / 16;
  for (std::size_t i = many; i < distinct.size(); ++i) {
    if ((distinct[i] - distinct[i - many]) * lattice.scale < 1) {
      lattice.range = nowhere;
      return {lattice, false};
    }
  }
  const std::size_t outside =
      std::ranges::count_if(distinct, [&](double x) { return !contains(range, x); });
  return {lattice, outside < many};
}

}  // namespace

Placement lay_out(const Source& source, std::size_t first, std::size_t last) {
  std::vector<double> values = probed(source, first, last, probe_size);
  const std::size_t slots =
      std::clamp(std::bit_ceil((last - first) / samples_a_slot), fewest_slots, most_slots(source));
  if (!source.sampling.period) return lay_out_line(values, slots);

  const Interval turn = wrap_together(values, *source.sampling.period);
  Placement placement = lay_out_line(values, slots);
  placement.lattice.largest_step = infinity;  // No value on a circle is wild.
  placement.turn = turn;
  return placement;
}

Placement lay_out_ahead(const Source& source, std::size_t first, std::size_t last,
                        std::span<const Cell> recent) {
  Placement placement = lay_out(source, first, last);
  if (!(placement.suits &= placement.lattice.scale > 0)) return placement;
  const Interval own = placement.lattice.range;
  Interval range = own;
  if (!recent.empty() && !placement.turn) {
    // Growing to three times its width leaves the lattice fine enough for these samples.
    const Interval past = widened({recent.front().x, recent.back().x}, padding);
    range = overlap(hull(own, past), widened(own, 1));
  }
  placement.lattice = lattice_over(range, most_slots(source));
  if (placement.turn) placement.lattice.largest_step = infinity;
  return placement;
}

bool still_suits(const Placement& placement, const Source& source, std::size_t first,
                 std::size_t last) {
  constexpr std::size_t looks = 32, tolerable_misses = 1;
  constexpr double fewest_between_quartiles = 8;  // slots
  std::vector<double> values = probed(source, first, last, looks);
  for (double& value : values)
    if (placement.turn) value = wrapped(value, placement.turn->low, *source.sampling.period);
  const std::size_t misses = std::ranges::count_if(
      values, [&](double x) { return !contains(placement.lattice.range, x); });
  if (misses > tolerable_misses) return false;
  const std::vector<double> distinct = sort_distinct(values);
  const std::size_t count = distinct.size();
  return count < 2 || (distinct[3 * count / 4] - distinct[count / 4]) * placement.lattice.scale >=
                          fewest_between_quartiles;
}

}  // namespace driftgp::detail
