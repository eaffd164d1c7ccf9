#include "summary/ends.hpp"

#include <cmath>
#include <limits>

#include "input/reading.hpp"
#include "summary/block.hpp"
#include "summary/probe.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

/// Shorter pieces wait in the tail, which spreads the cost of merging cells.
std::size_t longest_tail(const SummaryState& state) { return 2 * end_length(state) + 8192; }

/// Pools the tail but for its last `spared` samples.
void pool_tail(SummaryState& state, std::size_t spared) {
  const Recording tail = view(state.tail, state.dt);
  std::size_t first = state.sampling.lag;
  if (state.head.x.empty()) {
    state.head = copy_stretch(tail, {}, 0, end_length(state));
    first = end_length(state) - state.sampling.lag;
  }
  add_pool(state, pool_samples(tail, {state.sampling.lag}, first, tail.x.size - spared, alone,
                               state.samples));
}

}  // namespace

std::size_t end_length(const SummaryState& state) { return probe_size + 2 * state.sampling.lag; }

Recording view(const Stretch& stretch, std::optional<double> dt) {
  return {stretch.x, dt, stretch.t};
}

void append(Stretch& stretch, const Stretch& next) {
  stretch.x.insert(stretch.x.end(), next.x.begin(), next.x.end());
  try {
    stretch.t.insert(stretch.t.end(), next.t.begin(), next.t.end());
  } catch (...) {
    stretch.x.resize(stretch.x.size() - next.x.size());
    throw;
  }
}

void append_gap(Stretch& stretch) {
  if (stretch.x.empty()) return;
  stretch.x.push_back(std::numeric_limits<double>::quiet_NaN());
  if (!stretch.t.empty()) stretch.t.push_back(stretch.t.back());
}

Stretch copy_stretch(const Recording& recording, std::optional<double> missing, std::size_t first,
                     std::size_t count) {
  Stretch stretch{std::vector<double>(count)};
  const double* x = read_values(recording.x, first, count, missing, stretch.x.data());
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isinf(x[i])) refuse_infinite(first + i);
    stretch.x[i] = x[i];
  }
  if (!recording.dt)
    stretch.t.assign(recording.t.begin() + first, recording.t.begin() + first + count);
  return stretch;
}

SummaryState joined(const SummaryState& first, const SummaryState& next) {
  const std::size_t lag = first.sampling.lag, kept = end_length(first);
  // The many cells of `first` are merged in last, which spares a copy of them.
  SummaryState state{first.sampling, first.dt,  first.samples + next.samples,
                     first.range,    {},        first.periods,
                     first.head,     first.tail};
  if (next.head.x.empty()) {
    append(state.tail, next.tail);
    if (state.tail.x.size() >= longest_tail(state)) {
      pool_tail(state, kept - lag);
      state.tail = copy_stretch(view(state.tail, state.dt), {}, state.tail.x.size() - kept, kept);
    }
  } else {
    append(state.tail, next.head);
    pool_tail(state, lag);
    state.tail = next.tail;
  }
  add_pool(state, next);
  add_cells(state.cells, first.cells);
  return state;
}

void join(SummaryState& state, const SummaryState& next) {
  const bool only_tail = next.head.x.empty() && !next.range;
  if (only_tail && state.tail.x.size() + next.tail.x.size() < longest_tail(state)) {
    append(state.tail, next.tail);
    state.samples += next.samples;
  } else {
    state = joined(state, next);
  }
}

SummaryState make_state(const Recording& recording, const Sampling& sampling,
                        const Execution& execution, std::uint64_t earlier) {
  const std::size_t size = recording.x.size, lag = sampling.lag;
  SummaryState state{.sampling = sampling, .dt = recording.dt, .samples = size};
  const std::size_t kept = size < longest_tail(state) ? size : end_length(state);
  if (kept < size) {
    state.head = copy_stretch(recording, sampling.missing, 0, kept);
    add_pool(state,
             pool_samples(recording, sampling, kept - lag, size - kept + lag, execution, earlier));
  }
  state.tail = copy_stretch(recording, sampling.missing, size - kept, kept);
  return state;
}

Pool pool_whole(const SummaryState& state) {
  const std::size_t lag = state.head.x.empty() ? 0 : state.sampling.lag;
  const Sampling sampling{state.sampling.lag};
  Pool ends =
      pool_samples(view(state.head, state.dt), sampling, 0, state.head.x.size() - lag, alone);
  add_pool(ends, state);
  add_pool(ends,
           pool_samples(view(state.tail, state.dt), sampling, lag, state.tail.x.size(), alone));
  return ends;
}

}  // namespace driftgp::detail
