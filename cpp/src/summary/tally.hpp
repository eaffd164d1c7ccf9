// Pools the increments over one lag: into tables inside a lattice, and one by one outside it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "summary/excerpt.hpp"
#include "summary/probe.hpp"
#include "summary/table.hpp"

namespace driftgp::detail {

class Tally {
 public:
  Tally(const Lattice& lattice, std::size_t lag, std::optional<double> dt, const Budget& budget)
      : lattice_(lattice),
        lag_(lag),
        timed_(!dt),
        time_unit_(dt ? *dt * lag : 1),
        regular_class_(step_class(time_unit_)),
        budget_(budget) {}

  /// The increment from sample k. No gap lies in it or, if it `has_previous`, in the one before.
  void add_increment(const Excerpt& excerpt, std::size_t k, bool has_previous) {
    const double here = bounded(excerpt.path[k]), next = bounded(excerpt.path[k + lag_]);
    const double previous = has_previous ? bounded(excerpt.path[k - lag_]) : here;
    const double x = bounded(excerpt.x[k]), y = next - here, p = here - previous;
    const std::int32_t kind = (has_previous ? Cell::linked : Cell::unlinked) | excerpt.hold(k) |
                              (lattice_.jumps(here, next) ? jump_mark(y) : 0) |
                              (lattice_.jumps(previous, here) ? after_jump_mark(p) : 0);
    if (!timed_) return add(kind, regular_class_, x, 1, y, p);
    const double step = excerpt.t[k + lag_] - excerpt.t[k];
    add(kind, step_class(step), x, step, y / step, p);
  }

  /// The fast way for `count` increments of one hold, from every `spacing`th sample from k on. They
  /// and the increments before them lie in the lattice.
  void add_clean(const Excerpt& excerpt, std::size_t k, std::size_t count, std::size_t spacing) {
    if (timed_) return add_timed(excerpt, k, count, spacing);
    table(Cell::linked | excerpt.hold(k), regular_class_)
        .add_clean(excerpt.x + k, excerpt.path + k, count, spacing, lag_, lattice_);
  }

  /// Sample k as a start, an end or a lone one.
  void add_sample(const Excerpt& excerpt, std::size_t k, std::int32_t kind) {
    const double x = bounded(excerpt.x[k]);
    const std::size_t other = kind == Cell::start ? k + lag_ : kind == Cell::end ? k - lag_ : k;
    // Should its increment be dropped, it must still be known by its value.
    if (lattice_.jumps(x, bounded(excerpt.x[other]))) return add_stray(kind, 0, x, 1, 0, 0);
    add(kind, 0, x, 1, 0, 0);
  }

  /// Coarse cells of the unmarked increments that the tables have gained since the last call,
  /// which all start in `visited`.
  std::vector<Cell> gain(Interval visited);
  /// All the cells, in order.
  std::vector<Cell> finish();

 private:
  /// The exponent of Δ and its two leading bits, rounded so that round steps lie mid-class.
  static std::int32_t step_class(double step) {
    return static_cast<std::int32_t>((std::bit_cast<std::uint64_t>(step) + (1ull << 49)) >> 50);
  }
  static double bounded(double value) {
    return std::min(std::max(value, -largest_value), largest_value);
  }
  double unit_of(std::int32_t kind) const { return holds_increments({kind}) ? time_unit_ : 1; }

  void add(std::int32_t kind, std::int32_t its_class, double x, double weight, double q, double p) {
    if (is_or_follows_jump(kind) || !contains(lattice_.range, x)) [[unlikely]]
      return add_stray(kind, its_class, x, weight, q, p);
    Table& target = table(kind, its_class);
    const double position = lattice_.position(x);
    const auto slot = static_cast<std::int32_t>(position);
    const Quad values{1, position - slot, q, p};
    target.sums[slot].add(weight, values);
    if (timed_) target.steps[slot].add(weight, values);
  }

  Table& table(std::int32_t kind, std::int32_t its_class) {
    // An odd multiple of the kind spreads the usual ones, and their classes, over the array.
    std::uint32_t& recent =
        recent_[static_cast<std::uint32_t>(its_class + 101 * kind) % recent_.size()];
    if (recent >= tables_.size() || tables_[recent].step_class != its_class ||
        tables_[recent].kind != kind) [[unlikely]]
      recent = find_table(kind, its_class);
    return tables_[recent];
  }

  std::uint32_t find_table(std::int32_t kind, std::int32_t its_class);
  void add_timed(const Excerpt& excerpt, std::size_t k, std::size_t count, std::size_t spacing);
  void add_stray(std::int32_t kind, std::int32_t its_class, double x, double weight, double q,
                 double p);
  void flush_strays();

  Lattice lattice_;
  std::size_t lag_;
  bool timed_;
  double time_unit_;  ///< The time that a weight of 1 stands for.
  std::int32_t regular_class_;
  Budget budget_;
  std::vector<Table> tables_;
  std::map<std::pair<std::int32_t, std::int32_t>, std::uint32_t> order_;  ///< By kind and class.
  std::array<std::uint32_t, 256> recent_{};
  std::vector<Cell> strays_, cells_;
  Bands bands_{};
};

}  // namespace driftgp::detail
