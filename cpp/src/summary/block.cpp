#include "summary/block.hpp"

#include <algorithm>
#include <cmath>

#include "support/dispatch.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t shortest_block = 1 << 17, longest_block = 1 << 20, blocks_at_once = 32;
/// Irregular times make several times the cells, so their blocks are this much longer.
constexpr std::size_t timed_block_factor = 4;
constexpr std::size_t shortest_period = 256, shortest_cut_block = 4096, shortest_clean_run = 8;
// A strip stays in the first-level cache while it is checked and summed, and an excerpt in the
// second.
constexpr std::size_t strip_length = 512, strips_per_excerpt = 16;

/// A block that roams over more scales than one lattice resolves is cut into shorter ones.
Pool pool_block(const Source& source, std::size_t first, std::size_t last,
                std::size_t period_length, int cuts_left = 3) {
  const Placement placement = lay_out(source, first, last);
  if (placement.suits || cuts_left == 0 || last - first < shortest_cut_block) {
    const std::size_t size = last - first, periods = std::max<std::size_t>(1, size / period_length);
    Block block(source, placement);
    block.add(source, first, last, (size + periods - 1) / periods);
    return std::move(block).finish();
  }
  Pool pool;
  const auto border = [&](std::size_t part) { return first + (last - first) * part / 4; };
  for (std::size_t part = 0; part < 4; ++part)
    add_pool(pool,
             pool_block(source, border(part), border(part + 1), period_length, cuts_left - 1));
  return pool;
}

}  // namespace

std::size_t period_length_for(std::uint64_t samples) {
  return std::max<std::size_t>(shortest_period, samples / period_count);
}

Block::Block(const Source& source, const Placement& placement)
    : placement_(placement),
      period_(source.sampling.period),
      lag_(pooled_lag(source.sampling)),
      tally_(placement.lattice, lag_, source.recording.dt, fine) {
  if (!source.sampling.lag) ladder_.emplace(placement.lattice, source.recording.dt);
}

void Block::add(const Source& source, std::size_t first, std::size_t last,
                std::size_t period_length) {
  const std::size_t strip = std::max(strip_length, 4 * lag_);
  const std::size_t excerpt_length = std::max(strip, strips_per_excerpt * strip_length);
  Excerpt excerpt(source, placement_.turn);
  for (std::size_t at = first; at < last;) {
    const std::size_t excerpt_end = std::min(at + excerpt_length, last);
    excerpt.read(at, excerpt_end);
    bool clean = true;
    while (at < excerpt_end) {
      if (in_period_ >= period_length) end_period();
      const std::size_t count = std::min({strip, excerpt_end - at, period_length - in_period_});
      clean &= add_strip(excerpt, at - excerpt.offset, at + count - excerpt.offset);
      at += count, in_period_ += count;
    }
    if (ladder_) ladder_->add(excerpt, source.index, clean);
  }
  samples_ += last - first;
}

void Block::end_period() {
  if (auto cells = tally_.gain(visited_); !cells.empty()) pool_.periods.push_back(std::move(cells));
  in_period_ = 0, visited_ = nowhere;
}

bool Block::add_strip(Excerpt& excerpt, std::size_t first, std::size_t last) {
  const std::size_t from = first - std::min(first, lag_), to = std::min(last + lag_, excerpt.size);
  const bool clean = is_clean(excerpt, from, to);
  if (!clean) visited_ = everywhere;
  pool_.ties += excerpt.mark_runs(first, last);
  dispatch([&](auto) {
    const double* x = excerpt.x;
    for (std::size_t start = from, stop; start < to; start = stop + 1) {
      for (stop = clean ? to : start; stop < to && std::abs(x[stop]) < infinity;) ++stop;
      if (stop < to && std::isinf(x[stop])) refuse_infinite(excerpt.offset + stop);
      add_stretch(excerpt, start, stop, std::max(start, first), std::min(stop, last),
                  clean || (stop - start < to - from && is_clean(excerpt, start, stop)));
    }
  });
  return clean;
}

bool Block::is_clean(const Excerpt& excerpt, std::size_t start, std::size_t stop) {
  if (stop < start + 2 * lag_ + shortest_clean_run) return false;
  const Interval range = strict_range(excerpt.x + start, stop - start);
  if (!covers(placement_.lattice.range, range)) return false;
  visited_ = hull(visited_, range);
  range_ = hull(range_, period_ ? strict_range(excerpt.raw + start, stop - start) : range);
  return true;
}

inline void Block::add_stretch(const Excerpt& excerpt, std::size_t start, std::size_t stop,
                               std::size_t first, std::size_t last, bool clean) {
  Interval range = range_;
  for (std::size_t k = first; k < last;) {
    const bool has_previous = k >= start + lag_, has_next = k + lag_ < stop;
    if (clean && has_previous && has_next) {
      const std::size_t end = excerpt.end_of_hold(k, std::min(last, stop - lag_));
      tally_.add_clean(excerpt, k, end - k, 1);
      k = end;
      continue;
    }
    range = hull(range, {excerpt.raw[k], excerpt.raw[k]});
    if (has_next) tally_.add_increment(excerpt, k, has_previous);
    if (!has_next || !has_previous)
      tally_.add_sample(excerpt, k,
                        has_next ? Cell::start : (has_previous ? Cell::end : Cell::lone));
    ++k;
  }
  range_ = range;
}

Pool Block::finish() && {
  end_period();
  if (range_.low <= range_.high) pool_.range = range_;
  pool_.cells = tally_.finish();
  if (ladder_) pool_.ladder = ladder_->finish();
  if (period_) wrap_pool(pool_, 0, *period_);
  return std::move(pool_);
}

Pool pool_samples(const Source& source, std::size_t first, std::size_t last,
                  const Execution& execution, std::uint64_t earlier) {
  if (first >= last) return {};
  const std::size_t size = last - first;
  const std::size_t period_length = period_length_for(earlier + size);
  const std::size_t scale = source.recording.dt ? 1 : timed_block_factor;
  const std::size_t blocks =
      std::max({std::size_t{1}, std::min<std::size_t>(8, size / scale / shortest_block),
                size / scale / longest_block});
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
    for (Pool& part : parts) add_pool(pool, std::move(part));
  }
  return pool;
}

}  // namespace driftgp::detail
