#include "summary/state.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "input/reading.hpp"
#include "summary/block.hpp"
#include "summary/excerpt.hpp"
#include "summary/probe.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

/// Shorter pieces wait in the tail, which spreads the cost of merging cells.
std::size_t longest_tail(const State& state) { return 2 * end_length(state) + 8192; }

Stretch copy_stretch(const Source& source, std::size_t first, std::size_t count) {
  Stretch stretch{.index = source.index + first};
  append(stretch, source.recording, source.sampling.missing, first, count);
  return stretch;
}

/// Leaves the stretch unchanged if memory runs out.
void append(Stretch& stretch, const Stretch& next) {
  constexpr std::array columns{&Stretch::x, &Stretch::t, &Stretch::force};
  for (const auto column : columns)
    (stretch.*column).reserve(std::bit_ceil((stretch.*column).size() + (next.*column).size()));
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

}  // namespace

std::size_t end_length(const State& state) {
  return probe_size + pooled_lag(state.sampling) + reach(state.sampling);
}

Recording view(const Stretch& stretch, std::optional<double> dt) {
  return {stretch.x, dt, stretch.t, stretch.force};
}

void append(Stretch& stretch, const Recording& recording, std::optional<double> missing,
            std::size_t first, std::size_t count) {
  stretch.x.resize(stretch.x.size() + count);
  double* added = stretch.x.data() + stretch.x.size() - count;
  const double* x = read_values(recording.x, first, count, missing, added);
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isinf(x[i])) refuse_infinite(first + i);
    added[i] = x[i];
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

Pool pool_whole(const State& state) {
  const std::size_t neighbours = state.head.x.empty() ? 0 : reach(state.sampling);
  const auto pool = [&](const Stretch& stretch, std::size_t first, std::size_t spared) {
    return pool_with_forces(source_of(stretch, state), first, stretch.x.size() - spared, alone);
  };
  Pool whole = pool(state.head, 0, neighbours);
  add_pool(whole, state.pool);
  add_pool(whole, pool(state.tail, neighbours, 0));
  return whole;
}

}  // namespace driftgp::detail
