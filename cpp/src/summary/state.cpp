#include "summary/state.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "input/reading.hpp"
#include "summary/block.hpp"
#include "summary/excerpt.hpp"
#include "summary/probe.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {

struct OpenBlock {
  Block block;
  std::uint64_t capacity;  ///< In samples.
  Forces forces{};
};

namespace {

constexpr std::array columns{&Stretch::x, &Stretch::t, &Stretch::force};

/// Longer chunks are pooled in blocks of their own, which threads can share.
constexpr std::size_t longest_streamed = 1 << 19;
/// An open block takes this many times the samples before it, and no more than the limit.
constexpr std::uint64_t open_growth = 3, longest_open = 1 << 22;

/// Shorter pieces wait in the tail, which spreads the cost of starting to pool.
std::size_t longest_tail(const State& state) { return 2 * end_length(state) + 12288; }

Stretch copy_stretch(const Source& source, std::size_t first, std::size_t count) {
  Stretch stretch{.index = source.index + first};
  append(stretch, source.recording, source.sampling.missing, first, count);
  return stretch;
}

/// Leaves the stretch unchanged if memory runs out.
void append(Stretch& stretch, const Stretch& next) {
  for (const auto column : columns) {
    std::vector<double>& values = stretch.*column;
    const std::size_t needed = values.size() + (next.*column).size();
    if (needed > values.capacity()) values.reserve(std::max(needed, 2 * values.size()));
  }
  if (stretch.x.empty()) stretch.index = next.index;
  for (const auto column : columns)
    (stretch.*column).insert((stretch.*column).end(), (next.*column).begin(), (next.*column).end());
}

Pool pool_with_forces(const Source& source, std::size_t first, std::size_t last,
                      const Execution& execution, std::uint64_t earlier = 0) {
  Pool pool = pool_samples(source, first, last, execution, earlier);
  pool.forces = pool_forces(source, first, last, execution);
  return pool;
}

/// Missing values became NaN when the stretch was copied.
Source source_of(const Stretch& stretch, const State& state) {
  Source source{view(stretch, state.dt), state.sampling, stretch.index};
  source.sampling.missing.reset();
  return source;
}

/// Pools the tail but for its last `spared` samples.
void pool_tail(State& state, std::size_t spared) {
  const Source tail = source_of(state.tail, state);
  std::size_t first = reach(state.sampling);
  if (state.head.x.empty()) {
    state.head = copy_stretch(tail, 0, end_length(state));
    first = end_length(state) - first;
  }
  add_pool(state.pool,
           pool_with_forces(tail, first, state.tail.x.size() - spared, alone, state.samples));
}

Pool finished(OpenBlock open) {
  Pool pool = std::move(open.block).finish();
  pool.forces = std::move(open.forces);
  return pool;
}

/// Samples on the end of a stretch, which are taken off again unless they are kept.
class Appended {
 public:
  explicit Appended(Stretch& stretch) : stretch_(stretch), size_(stretch.x.size()) {}
  Appended(const Appended&) = delete;
  ~Appended() {
    for (const auto column : columns)
      if ((stretch_.*column).size() > size_) (stretch_.*column).resize(size_);
  }
  void keep() { size_ = stretch_.x.size(); }

 private:
  Stretch& stretch_;
  std::size_t size_;
};

/// Adds a chunk to the tail and, once that is full, to the open block or a new one. Returns false
/// if no block suits it. Then, and if it throws, the state is unchanged.
bool stream(State& state, const Source& chunk) {
  const std::size_t size = chunk.recording.x.size, neighbours = reach(state.sampling);
  const std::size_t kept = end_length(state), spared = kept - neighbours;
  const bool is_long = size >= longest_tail(state);
  Stretch& seam = state.tail;
  Appended appended(seam);
  append(seam, chunk.recording, state.sampling.missing, 0, is_long ? kept : size);
  if (!is_long && seam.x.size() < longest_tail(state)) {
    appended.keep(), state.samples += size;
    return true;
  }
  const Source start = source_of(seam, state), &bulk = is_long ? chunk : start;
  const std::size_t first = is_long ? spared : neighbours, last = bulk.recording.x.size - spared;

  std::shared_ptr<OpenBlock> open;
  std::optional<Pool> pool;
  if (state.open && state.open->block.samples() < state.open->capacity &&
      still_suits(state.open->block.placement(), bulk, first, last)) {
    open = std::make_shared<OpenBlock>(*state.open);
  } else {
    pool = state.pool;
    if (state.open) add_pool(*pool, finished(*state.open));
    const Placement placement = lay_out_ahead(
        bulk, first, last, pool->periods.empty() ? std::span<const Cell>{} : pool->periods.back());
    if (!placement.suits) return false;
    open = std::make_shared<OpenBlock>(
        OpenBlock{{bulk, placement}, std::min(open_growth * state.samples, longest_open)});
  }
  const auto add = [&](const Source& source, std::size_t from, std::size_t to) {
    open->block.add(source, from, to, period_length_for(state.samples + size));
    add_forces(open->forces, pool_forces(source, from, to, alone));
  };
  if (is_long) add(start, neighbours, seam.x.size() - neighbours);
  add(bulk, first, last);
  const Stretch end = copy_stretch(bulk, bulk.recording.x.size - kept, kept);

  // Nothing is allocated from here on: the tail has room, which it keeps for the next chunks.
  for (const auto column : columns)
    (seam.*column).assign((end.*column).begin(), (end.*column).end());
  seam.index = end.index;
  appended.keep();
  if (pool) state.pool = std::move(*pool);
  state.open = std::move(open), state.samples += size;
  return true;
}

}  // namespace

std::size_t end_length(const State& state) {
  return probe_size + pooled_lag(state.sampling) + reach(state.sampling);
}

Recording view(const Stretch& stretch, std::optional<double> dt) {
  return {stretch.x, dt, stretch.t, stretch.force};
}

void append(Stretch& stretch, const Recording& recording, std::optional<double> missing,
            std::size_t first, std::size_t count) {
  if (count == 0) return;  // An empty chunk may have a force where the stretch has none.
  stretch.x.resize(stretch.x.size() + count);
  double* added = stretch.x.data() + stretch.x.size() - count;
  const double* x = read_values(recording.x, first, count, missing, added);
  if (x != added) std::copy_n(x, count, added);
  if (std::isnan(strict_range(added, count).low)) {
    for (std::size_t i = 0; i < count; ++i)
      if (std::isinf(added[i])) refuse_infinite(first + i);
  }
  if (recording.force.size > 0) {
    stretch.force.resize(stretch.x.size());
    added = stretch.force.data() + stretch.force.size() - count;
    if (const double* force = read_force(recording, first, count, added); force != added)
      std::copy_n(force, count, added);
  }
  if (recording.dt) return;
  const auto t = recording.t.subspan(first, count);
  stretch.t.insert(stretch.t.end(), t.begin(), t.end());
}

void append_gap(Stretch& stretch) {
  if (stretch.x.empty()) return;
  stretch.x.push_back(std::numeric_limits<double>::quiet_NaN());
  if (!stretch.t.empty()) stretch.t.push_back(stretch.t.back());
  if (!stretch.force.empty()) stretch.force.push_back(0);
}

State joined(const State& first, const State& next) {
  if (first.open || next.open) return joined(settled(first), settled(next));
  const std::size_t neighbours = reach(first.sampling), kept = end_length(first);
  // The many cells of `first` are merged in last, which spares a copy of them.
  const Pool& before = first.pool;
  State state{first.sampling,
              first.dt,
              first.samples + next.samples,
              {before.range, {}, before.periods, before.ladder, before.ties, before.forces},
              first.head,
              first.tail};
  if (next.head.x.empty()) {
    append(state.tail, next.tail);
    if (state.tail.x.size() >= longest_tail(state)) {
      pool_tail(state, kept - neighbours);
      state.tail = copy_stretch(source_of(state.tail, state), state.tail.x.size() - kept, kept);
    }
  } else {
    append(state.tail, next.head);
    pool_tail(state, neighbours);
    state.tail = next.tail;
  }
  add_pool(state.pool, next.pool);
  add_cells(state.pool.cells, before.cells, fine);
  return state;
}

void join(State& state, const State& next) {
  const bool only_tail = next.head.x.empty() && !next.pool.range;
  if (only_tail && state.tail.x.size() + next.tail.x.size() < longest_tail(state)) {
    append(state.tail, next.tail);
    state.samples += next.samples;
  } else {
    state = joined(state, next);
  }
}

State make_state(const Recording& recording, const Sampling& sampling, const Execution& execution,
                 std::uint64_t index, std::uint64_t earlier) {
  const Source source{recording, sampling, index};
  const std::size_t size = recording.x.size;
  State state{.sampling = sampling, .dt = recording.dt, .samples = size};
  const std::size_t kept = size < longest_tail(state) ? size : end_length(state);
  if (kept < size) {
    const std::size_t spared = kept - reach(sampling);
    state.head = copy_stretch(source, 0, kept);
    state.pool = pool_with_forces(source, spared, size - spared, execution, earlier);
  }
  state.tail = copy_stretch(source, size - kept, kept);
  return state;
}

void extend(State& state, const Recording& chunk, const Execution& execution) {
  const std::uint64_t index = state.tail.index + state.tail.x.size();
  const bool streams = state.pool.range && !state.head.x.empty() && chunk.x.size < longest_streamed;
  if (streams && stream(state, {chunk, state.sampling, index})) return;
  State next = make_state(chunk, state.sampling, execution, index, state.samples);
  if (state.samples == 0 && state.tail.x.empty()) {
    state = std::move(next);
  } else {
    join(state, next);
  }
}

State settled(State state) {
  if (state.open) add_pool(state.pool, finished(*std::exchange(state.open, nullptr)));
  return state;
}

Pool pool_whole(const State& state) {
  const std::size_t neighbours = state.head.x.empty() ? 0 : reach(state.sampling);
  const auto pool = [&](const Stretch& stretch, std::size_t first, std::size_t spared) {
    return pool_with_forces(source_of(stretch, state), first, stretch.x.size() - spared, alone);
  };
  Pool whole = pool(state.head, 0, neighbours);
  add_pool(whole, state.open ? settled(state).pool : state.pool);
  add_pool(whole, pool(state.tail, neighbours, 0));
  return whole;
}

}  // namespace driftgp::detail
