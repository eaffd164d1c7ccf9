#include "summary/block.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "input/reading.hpp"
#include "summary/probe.hpp"
#include "summary/table.hpp"
#include "support/dispatch.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t shortest_block = 1 << 17, longest_block = 1 << 20, blocks_at_once = 32;
constexpr std::size_t shortest_period = 256, strip_length = 512, most_strays = 4096,
                      shortest_clean_run = 8;

/// The exponent of Δ and its two leading bits, rounded so that round steps lie mid-class.
std::int32_t step_class(double step) {
  return static_cast<std::int32_t>((std::bit_cast<std::uint64_t>(step) + (1ull << 49)) >> 50);
}

/// Jumps of one sign and octave are pooled together, so those to wild values keep to themselves.
std::int32_t jump_kind(double y) {
  return Cell::end + 1 + static_cast<std::int32_t>(std::bit_cast<std::uint64_t>(y) >> 52);
}

struct Layout {
  Lattice lattice;
  bool suits;  ///< False if many samples would miss the lattice, or it resolves them poorly.
};

Layout lay_out(const Recording& recording, const Sampling& sampling, std::size_t first,
               std::size_t last) {
  std::vector<double> values;
  values.reserve(probe_size);
  probe(recording.x, first, last, probe_size, sampling.missing, values);
  const std::vector<double> distinct = sort_distinct(values);
  const std::size_t slots =
      std::clamp<std::size_t>(std::bit_ceil((last - first) / 16), 512, recording.dt ? 2048 : 512);

  const auto body = find_body(distinct);
  if (!body || width(body->core) < 1e-200) {
    const double usual = values.empty() ? 0 : values[values.size() / 2];
    return {{{usual, usual}, slots, 0, 0}, true};
  }
  // Heavy tails are left outside, and the padding takes in what the probe has missed.
  const Interval reach = widened(body->core, 12);
  const Interval range =
      widened({std::max(body->whole.low, reach.low), std::min(body->whole.high, reach.high)}, 0.25);
  Lattice lattice{range, slots, (slots - 1) / width(range), width(range)};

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

/// Pools one block: into tables inside the lattice, and as cells of one sample outside it.
class Block {
 public:
  Block(const Recording& recording, const Sampling& sampling, const Lattice& lattice)
      : recording_(recording),
        sampling_(sampling),
        lattice_(lattice),
        lag_(sampling.lag),
        time_unit_(recording.dt ? *recording.dt * sampling.lag : 1),
        regular_class_(step_class(time_unit_)),
        strip_(std::max(strip_length, 4 * lag_)),
        scratch_(strip_ + 2 * lag_) {}

  Pool run(std::size_t first, std::size_t last, std::size_t period_length) {
    const std::size_t periods = std::max<std::size_t>(1, (last - first) / period_length);
    for (std::size_t period = 0; period < periods; ++period) {
      const std::size_t end = first + (last - first) * (period + 1) / periods;
      for (std::size_t at = first + (last - first) * period / periods; at < end; at += strip_)
        add_strip(at, std::min(at + strip_, end));
      end_period();
    }
    std::vector<Cell> cells;
    cells.reserve(lattice_.slots);
    for (const auto& [key, table] : tables_)
      table.append_cells(lattice_, table.kind == Cell::end ? 1 : time_unit_, cells);
    // Rounding can swap neighbours where x is large beside its spread.
    if (!std::ranges::is_sorted(cells, in_order)) std::ranges::sort(cells, in_order);
    flush_strays();
    add_cells(pool_.cells, cells);
    if (range_.low <= range_.high) pool_.range = range_;
    return std::move(pool_);
  }

 private:
  void add_strip(std::size_t first, std::size_t last) {
    const std::size_t from = first - std::min(first, lag_);
    const std::size_t size = std::min(last + lag_, recording_.x.size) - from;
    const double* x = read_values(recording_.x, from, size, sampling_.missing, scratch_.data());
    if (size == last - first + 2 * lag_ && add_clean(x, 0, size)) return;

    dispatch([&](auto) {
      const double* t = recording_.dt ? nullptr : recording_.t.data() + from;
      for (std::size_t start = 0, stop; start < size; start = stop + 1) {
        for (stop = start; stop < size && std::abs(x[stop]) < infinity;) ++stop;
        if (stop < size && std::isinf(x[stop])) refuse_infinite(from + stop);
        // [start, stop) is free of gaps.
        const bool inside_done = add_clean(x, start, stop);
        Interval range = range_;
        for (std::size_t k = std::max(start, first - from); k < std::min(stop, last - from); ++k) {
          const bool has_previous = k >= start + lag_, has_next = k + lag_ < stop;
          if (inside_done && has_previous && has_next) {
            k = stop - lag_ - 1;
            continue;
          }
          range = hull(range, {x[k], x[k]});
          add_sample(x + k, t ? t + k : nullptr, has_previous, has_next);
        }
        range_ = range;
      }
    });
  }

  /// The fast way for the samples that have both their neighbours in [start, stop), if it applies.
  [[gnu::noinline]] bool add_clean(const double* x, std::size_t start, std::size_t stop) {
    if (!recording_.dt || stop < start + 2 * lag_ + shortest_clean_run) return false;
    const Interval range = strict_range(x + start, stop - start);
    if (!covers(lattice_.range, range)) return false;
    range_ = hull(range_, range);
    table(Cell::linked, regular_class_)
        .add_clean(x + start + lag_, stop - start - 2 * lag_, lag_, lattice_);
    return true;
  }

  void add_sample(const double* x, const double* t, bool has_previous, bool has_next) {
    const auto bounded = [](double value) {
      return std::min(std::max(value, -largest_value), largest_value);
    };
    const double here = bounded(*x);
    if (!has_next) return add(Cell::end, 0, here, 1, 0, 0);

    const double next = bounded(x[lag_]), previous = has_previous ? bounded(*(x - lag_)) : infinity;
    const double y = next - here, p = here - previous;
    const bool jumps = lattice_.jumps(here, next),
               linked = !jumps && !lattice_.jumps(previous, here);
    const std::int32_t kind = linked ? Cell::linked : jumps ? jump_kind(y) : Cell::unlinked;
    if (!t) return add(kind, regular_class_, here, 1, y, linked ? p : 0);
    const double step = t[lag_] - *t;
    add(kind, step_class(step), here, step, y / step, linked ? p : 0);
  }

  void add(std::int32_t kind, std::int32_t its_class, double x, double weight, double q, double p) {
    if (kind > Cell::end || !contains(lattice_.range, x)) {
      const double unit = kind == Cell::end ? 1 : time_unit_;
      return add_stray(
          {kind, its_class, 1, weight * unit, x, q / unit, p, 0, 0, 0, 0, weight * unit});
    }
    Table& target = table(kind, its_class);
    const double position = lattice_.position(x);
    const auto slot = static_cast<std::int32_t>(position);
    target.sums[slot].add(weight, position - slot, q, p);
    if (!recording_.dt) target.steps[slot].add(weight, q);
  }

  Table& table(std::int32_t kind, std::int32_t its_class) {
    Table*& recent = recent_[kind][its_class & 127];
    if (!recent || recent->step_class != its_class) recent = &find_table(kind, its_class);
    return *recent;
  }

  [[gnu::noinline]] Table& find_table(std::int32_t kind, std::int32_t its_class) {
    return tables_.try_emplace({kind, its_class}, kind, its_class, lattice_.slots, !recording_.dt)
        .first->second;
  }

  [[gnu::noinline]] void add_stray(const Cell& cell) {
    if (!strays_.empty() && !in_order(cell, strays_.back()) && !in_order(strays_.back(), cell))
      return absorb(strays_.back(), cell);
    strays_.push_back(cell);
    if (strays_.size() >= std::max(most_strays, pool_.cells.size())) flush_strays();
  }

  void flush_strays() {
    std::ranges::sort(strays_, in_order);
    add_cells(pool_.cells, strays_);
    strays_.clear();
  }

  /// A period is what the tables have gained since the last one, at no cost per sample.
  void end_period() {
    Bands now;
    for (const auto& [key, table] : tables_)
      if (table.kind != Cell::end) table.add_to(now);
    auto cells = cells_between(bands_, now, lattice_, time_unit_);
    if (!cells.empty()) pool_.periods.push_back(std::move(cells));
    bands_ = now;
  }

  const Recording& recording_;
  const Sampling& sampling_;
  const Lattice lattice_;
  const std::size_t lag_;
  const double time_unit_;
  const std::int32_t regular_class_;
  const std::size_t strip_;
  std::vector<double> scratch_;
  std::map<std::pair<std::int32_t, std::int32_t>, Table> tables_;
  std::array<std::array<Table*, 128>, Cell::end + 1> recent_{};
  std::vector<Cell> strays_;
  Bands bands_;
  Interval range_ = nowhere;
  Pool pool_;
};

/// A block that roams over more scales than one lattice resolves is cut into shorter ones.
Pool pool_block(const Recording& recording, const Sampling& sampling, std::size_t first,
                std::size_t last, std::size_t period_length, int cuts_left = 3) {
  const auto [lattice, suits] = lay_out(recording, sampling, first, last);
  if (suits || cuts_left == 0 || last - first < most_strays)
    return Block(recording, sampling, lattice).run(first, last, period_length);
  Pool pool;
  const auto border = [&](std::size_t part) { return first + (last - first) * part / 4; };
  for (std::size_t part = 0; part < 4; ++part)
    add_pool(pool, pool_block(recording, sampling, border(part), border(part + 1), period_length,
                              cuts_left - 1));
  return pool;
}

}  // namespace

Pool pool_samples(const Recording& recording, const Sampling& sampling, std::size_t first,
                  std::size_t last, const Execution& execution, std::uint64_t earlier) {
  if (first >= last) return {};
  const std::size_t size = last - first;
  const std::size_t period_length =
      std::max<std::size_t>(shortest_period, (earlier + size) / period_count);
  const std::size_t blocks = std::max(
      {std::size_t{1}, std::min<std::size_t>(8, size / shortest_block), size / longest_block});
  const auto border = [&](std::size_t block) {
    return first + size / blocks * block + std::min(block, size % blocks);
  };
  if (blocks == 1) return pool_block(recording, sampling, first, last, period_length);

  Pool pool;
  for (std::size_t done = 0; done < blocks; done += blocks_at_once) {
    std::vector<Pool> parts(std::min(blocks_at_once, blocks - done));
    const Execution stage = stage_of(execution, done, done + parts.size(), blocks);
    parallel_for(parts.size(), stage, [&](std::size_t i) {
      parts[i] =
          pool_block(recording, sampling, border(done + i), border(done + i + 1), period_length);
    });
    for (const Pool& part : parts) add_pool(pool, part);
  }
  return pool;
}

}  // namespace driftgp::detail
