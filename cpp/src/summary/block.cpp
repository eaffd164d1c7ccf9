#include "summary/block.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "summary/ladder.hpp"
#include "summary/probe.hpp"
#include "summary/tally.hpp"
#include "support/circle.hpp"
#include "support/dispatch.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t shortest_block = 1 << 17, longest_block = 1 << 20, blocks_at_once = 32;
constexpr std::size_t shortest_period = 256, shortest_cut_block = 4096, shortest_clean_run = 8;
// A strip stays in the first-level cache while it is checked and summed, and an excerpt in the
// second.
constexpr std::size_t strip_length = 512, strips_per_excerpt = 16;

struct Layout {
  Lattice lattice;
  bool suits;  ///< False if many samples would miss the lattice, or it resolves them poorly.
  std::optional<Interval> turn{};  ///< Into which periodic values are wrapped.
};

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

Layout lay_out_line(std::vector<double>& values, std::size_t slots) {
  const std::vector<double> distinct = sort_distinct(values);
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

Layout lay_out(const Source& source, std::size_t first, std::size_t last) {
  const auto& [recording, sampling, index] = source;
  std::vector<double> values;
  values.reserve(probe_size);
  probe(recording.x, first, last, probe_size, sampling.missing, values);
  const std::size_t slots =
      std::clamp<std::size_t>(std::bit_ceil((last - first) / 16), 512, recording.dt ? 2048 : 512);
  if (!sampling.period) return lay_out_line(values, slots);

  const Interval turn = wrap_together(values, *sampling.period);
  Layout layout = lay_out_line(values, slots);
  layout.lattice.largest_step = infinity;  // No value on a circle is wild.
  layout.turn = turn;
  return layout;
}

/// Pools one block.
class Block {
 public:
  Block(const Source& source, const Layout& layout)
      : period_(source.sampling.period),
        lattice_(layout.lattice.range),
        lag_(pooled_lag(source.sampling)),
        excerpt_(source, layout.turn),
        tally_(layout.lattice, lag_, source.recording.dt, fine) {
    if (!source.sampling.lag) ladder_.emplace(source, layout.lattice);
  }

  Pool run(std::size_t first, std::size_t last, std::size_t period_length) {
    const std::size_t strip = std::max(strip_length, 4 * lag_);
    const std::size_t excerpt_length = std::max(strip, strips_per_excerpt * strip_length);
    const std::size_t periods = std::max<std::size_t>(1, (last - first) / period_length);
    std::size_t ended = 0;
    for (std::size_t at = first; at < last;) {
      const std::size_t excerpt_end = std::min(at + excerpt_length, last);
      excerpt_.read(at, excerpt_end);
      bool clean = true;
      while (at < excerpt_end) {
        const std::size_t period_end = first + (last - first) * (ended + 1) / periods;
        const std::size_t end = std::min({at + strip, excerpt_end, period_end});
        clean &= add_strip(at - excerpt_.offset, end - excerpt_.offset);
        if ((at = end) < period_end) continue;
        ++ended;
        if (auto cells = tally_.gain(); !cells.empty()) pool_.periods.push_back(std::move(cells));
      }
      if (ladder_) ladder_->add(excerpt_, clean);
    }
    return finish();
  }

 private:
  /// Returns whether the samples were clean.
  bool add_strip(std::size_t first, std::size_t last) {
    const std::size_t from = first - std::min(first, lag_),
                      to = std::min(last + lag_, excerpt_.size);
    const bool clean = is_clean(from, to);
    pool_.ties += excerpt_.mark_runs(first, last);
    dispatch([&](auto) {
      const double* x = excerpt_.x;
      for (std::size_t start = from, stop; start < to; start = stop + 1) {
        for (stop = clean ? to : start; stop < to && std::abs(x[stop]) < infinity;) ++stop;
        if (stop < to && std::isinf(x[stop])) refuse_infinite(excerpt_.offset + stop);
        add_stretch(start, stop, std::max(start, first), std::min(stop, last),
                    clean || (stop - start < to - from && is_clean(start, stop)));
      }
    });
    return clean;
  }

  /// Whether the fast way applies to the samples [start, stop). If so, their range is noted.
  bool is_clean(std::size_t start, std::size_t stop) {
    if (excerpt_.t || stop < start + 2 * lag_ + shortest_clean_run) return false;
    const Interval range = strict_range(excerpt_.x + start, stop - start);
    if (!covers(lattice_, range)) return false;
    range_ = hull(range_, period_ ? strict_range(excerpt_.raw + start, stop - start) : range);
    return true;
  }

  /// Adds the samples [first, last) of the stretch [start, stop), which is free of gaps.
  void add_stretch(std::size_t start, std::size_t stop, std::size_t first, std::size_t last,
                   bool clean) {
    Interval range = range_;
    for (std::size_t k = first; k < last;) {
      const bool has_previous = k >= start + lag_, has_next = k + lag_ < stop;
      if (clean && has_previous && has_next) {
        const std::size_t end = excerpt_.end_of_hold(k, std::min(last, stop - lag_));
        tally_.add_clean(excerpt_, k, end - k, 1);
        k = end;
        continue;
      }
      range = hull(range, {excerpt_.raw[k], excerpt_.raw[k]});
      if (has_next) tally_.add_increment(excerpt_, k, has_previous);
      if (!has_next || !has_previous)
        tally_.add_sample(excerpt_, k,
                          has_next ? Cell::start : (has_previous ? Cell::end : Cell::lone));
      ++k;
    }
    range_ = range;
  }

  Pool finish() {
    if (range_.low <= range_.high) pool_.range = range_;
    pool_.cells = tally_.finish();
    if (ladder_) pool_.ladder = ladder_->finish();
    if (period_) wrap_pool(pool_, 0, *period_);
    return std::move(pool_);
  }

  const std::optional<double> period_;
  const Interval lattice_;
  const std::size_t lag_;
  Excerpt excerpt_;
  Tally tally_;
  std::optional<Ladder> ladder_;
  Interval range_ = nowhere;
  Pool pool_;
};

/// A block that roams over more scales than one lattice resolves is cut into shorter ones.
Pool pool_block(const Source& source, std::size_t first, std::size_t last,
                std::size_t period_length, int cuts_left = 3) {
  const Layout layout = lay_out(source, first, last);
  if (layout.suits || cuts_left == 0 || last - first < shortest_cut_block)
    return Block(source, layout).run(first, last, period_length);
  Pool pool;
  const auto border = [&](std::size_t part) { return first + (last - first) * part / 4; };
  for (std::size_t part = 0; part < 4; ++part)
    add_pool(pool,
             pool_block(source, border(part), border(part + 1), period_length, cuts_left - 1));
  return pool;
}

}  // namespace

Pool pool_samples(const Source& source, std::size_t first, std::size_t last,
                  const Execution& execution, std::uint64_t earlier) {
  if (first >= last) return {};
  const std::size_t size = last - first;
  const std::size_t period_length =
      std::max<std::size_t>(shortest_period, (earlier + size) / period_count);
  const std::size_t blocks = std::max(
      {std::size_t{1}, std::min<std::size_t>(8, size / shortest_block), size / longest_block});
  const auto border = [&](std::size_t block) {
    return first + size / blocks * block + std::min(block, size % blocks);
  };
  if (blocks == 1) return pool_block(source, first, last, period_length);

  Pool pool;
  for (std::size_t done = 0; done < blocks; done += blocks_at_once) {
    std::vector<Pool> parts(std::min(blocks_at_once, blocks - done));
    const Execution stage = stage_of(execution, done, done + parts.size(), blocks);
    parallel_for(parts.size(), stage, [&](std::size_t i) {
      parts[i] = pool_block(source, border(done + i), border(done + i + 1), period_length);
    });
    for (const Pool& part : parts) add_pool(pool, part);
  }
  return pool;
}

}  // namespace driftgp::detail
