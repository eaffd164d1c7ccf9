// A summary keeps samples as they are until there is a batch of them. It then pools the batch at
// every lag, and keeps only enough rows at each end to complete the windows that cross a joint.
#include "field/summary.hpp"

#include <algorithm>

#include "field/pool.hpp"
#include "field/tuning.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp {
namespace detail::field {
namespace {

using State = FieldSummaryState;

/// The numbers in the rows that the longest window covers.
std::size_t margin(const FieldSampling& sampling) {
  return static_cast<std::size_t>(ladder_of(sampling).back()) * Layout(sampling).length;
}

/// Stored rows have their gaps as NaN already.
FieldSampling as_stored(FieldSampling sampling) {
  sampling.missing.reset();
  return sampling;
}

Track columns_of(const std::vector<double>& rows, int count) {
  Track columns;
  for (int i = 0; i < count; ++i)
    columns.emplace_back(rows.data() + (rows.empty() ? 0 : i), rows.size() / count, count);
  return columns;
}

/// Up to `most` numbers from the start or the end of the pieces, with a gap between any two.
std::vector<double> copy_rows(const TrackReader& reader, std::size_t most, bool from_end) {
  const std::size_t columns = reader.layout().columns, pieces = reader.pieces().size();
  std::vector<double> rows, scratch;
  std::vector<Run> runs;
  for (std::size_t i = 0, room = most / columns; i < pieces && room > 0; ++i) {
    const std::size_t piece = from_end ? pieces - 1 - i : i, size = reader.pieces()[piece].rows();
    const std::size_t count = std::min(size, room), first = from_end ? size - count : 0;
    runs.push_back({piece, first, first + count});
    room -= std::min(room, count + 1);
  }
  if (from_end) std::ranges::reverse(runs);
  for (const Run& run : runs) {
    const std::size_t start = rows.size() + (&run == runs.data() ? 0 : columns);
    const std::size_t count = run.last - run.first;
    rows.resize(start + count * columns, std::numeric_limits<double>::quiet_NaN());
    if (count > 0) reader.read(run.piece, 1, run.first, count, &rows[start], scratch);
  }
  return rows;
}

std::vector<FieldCells> pool_ladder(const TrackReader& reader, const FieldSampling& sampling,
                                    const Execution& execution) {
  const std::vector<int> lags = ladder_of(sampling);
  std::vector<FieldCells> ladder(lags.size());
  std::vector<double> costs;
  for (const int lag : lags) costs.push_back(0.1 + 1. / lag);  // To read, and to pool.
  parallel_jobs(costs, execution, [&](std::size_t i, const Execution& share) {
    ladder[i] = pool(reader, lags[i], share);
  });
  return ladder;
}

void add_ladder(std::vector<FieldCells>& ladder, const std::vector<FieldCells>& more,
                const Layout& layout) {
  for (std::size_t i = 0; i < ladder.size(); ++i) add_cells(ladder[i], more[i], layout);
  if (ladder.empty()) ladder = more;
}

/// Moves the clock of a summary that has the time as an input.
void delay(State& state, double time) {
  const Layout layout(state.sampling);
  for (std::vector<double>* rows : {&state.head, &state.tail})
    for (std::size_t i = layout.columns - 1; i < rows->size(); i += layout.columns)
      (*rows)[i] += time;
  for (FieldCells& cells : state.ladder)
    for (std::size_t i = layout.columns; i < cells.moments.size(); i += layout.row)
      cells.moments[i] += time;
}

/// Continues `state` with `next`. If this throws, `state` is as it was.
void append(State& state, State next, const Execution& execution) {
  const FieldSampling& sampling = state.sampling;
  const Layout layout(sampling);
  if (sampling.time_input) delay(next, state.elapsed * sampling.dt);
  const bool next_is_raw = next.ladder.empty();
  const std::vector<double>& following = next_is_raw ? next.tail : next.head;
  const std::size_t edge = margin(sampling), own_rows = state.tail.size() / layout.columns;
  if (next_is_raw &&
      own_rows + following.size() / layout.columns < state.pooled_rows + batch_rows) {
    state.tail.insert(state.tail.end(), following.begin(), following.end());
  } else {
    std::vector<double> rows = state.tail;
    rows.insert(rows.end(), following.begin(), following.end());
    const Track columns = columns_of(rows, layout.columns);
    Piece joint{columns, state.pooled_rows};
    if (!next_is_raw) joint.starts = own_rows;
    auto ladder = pool_ladder(TrackReader({joint}, as_stored(sampling)), sampling, execution);
    if (!next_is_raw) add_ladder(ladder, next.ladder, layout);
    if (!state.ladder.empty()) add_ladder(ladder, state.ladder, layout);
    const std::size_t kept = std::min(edge, rows.size());
    std::vector<double> head =
        state.ladder.empty() ? std::vector(rows.begin(), rows.begin() + kept) : state.head;
    if (next_is_raw) {
      next.tail.assign(rows.end() - kept, rows.end());
      next.tail.shrink_to_fit();
      next.pooled_rows = kept / layout.columns;
    }
    state.ladder = std::move(ladder), state.head = std::move(head);
    state.tail = std::move(next.tail), state.pooled_rows = next.pooled_rows;
  }
  state.elapsed = next.elapsed + (next.elapsed == next.samples ? state.elapsed : 0);
  state.samples += next.samples;
}

void check_alike(const State& first, const State& second) {
  if (first.sampling != second.sampling)
    refuse("these summaries differ in dt, columns, order, period, lag, missing or outliers; ",
           "make both with the same arguments");
}

void check_state(const State& state) {
  check_field_sampling(state.sampling);
  const Layout layout(state.sampling);
  const std::vector<int> lags = ladder_of(state.sampling);
  const auto is_sample = [](double x) { return !(std::abs(x) > 2 * largest_value); };
  bool valid = (state.ladder.empty() || state.ladder.size() == lags.size()) &&
               state.pooled_rows <= state.tail.size() / layout.columns &&
               state.elapsed <= state.samples;
  for (const std::vector<double>* rows : {&state.head, &state.tail})
    valid = valid && rows->size() % layout.columns == 0 && std::ranges::all_of(*rows, is_sample);
  for (std::size_t level = 0; valid && level < state.ladder.size(); ++level) {
    const auto& [lag, dropped, moments] = state.ladder[level];
    valid = lag == lags[level] && moments.size() % layout.row == 0;
    for (std::size_t i = 0; valid && i < moments.size(); ++i)
      valid = std::isfinite(moments[i]) && (i % layout.row > 0 || moments[i] >= 1);
  }
  if (!valid) refuse("the parts of this summary contradict each other");
}

}  // namespace

TrackReader unpooled_rows(const FieldSummaryState& state, Track& columns) {
  columns = columns_of(state.tail, state.sampling.columns());
  return TrackReader({{columns, state.pooled_rows}}, as_stored(state.sampling));
}

void add_cells(FieldCells& cells, const FieldCells& more, const Layout& layout) {
  cells.dropped += more.dropped;
  cells.moments.insert(cells.moments.end(), more.moments.begin(), more.moments.end());
  regroup(cells, layout, most_cells(layout));
}

}  // namespace detail::field

using namespace detail::field;

FieldSummary::FieldSummary(const FieldSampling& sampling) : state_{sampling} {
  check_field_sampling(sampling);
  if (sampling.missing && std::isnan(*sampling.missing)) state_.sampling.missing.reset();
}

FieldSummary::FieldSummary(FieldSummaryState state) : state_(std::move(state)) {
  check_state(state_);
}

FieldSummary::FieldSummary(std::span<const Track> tracks, const FieldSampling& sampling,
                           const Execution& execution)
    : FieldSummary(sampling) {
  detail::check_threads(execution);
  const std::vector<Piece> pieces = pieces_of(tracks, sampling);
  for (const Piece& piece : pieces) state_.samples += state_.elapsed = piece.rows();
  // Stored rows keep their wild values, which are judged with the batch that they join.
  FieldSampling verbatim = sampling;
  verbatim.periods.clear();
  const TrackReader copier(pieces, verbatim, false);
  if (state_.samples + pieces.size() < batch_rows) {
    state_.tail = copy_rows(copier, batch_rows * sampling.columns(), false);
    return;
  }
  state_.ladder = pool_ladder(TrackReader(pieces, sampling), sampling, execution);
  state_.head = copy_rows(copier, margin(sampling), false);
  state_.tail = copy_rows(copier, margin(sampling), true);
  state_.pooled_rows = state_.tail.size() / sampling.columns();
}

void FieldSummary::extend(const Track& chunk, const Execution& execution) {
  append(state_, FieldSummary({&chunk, 1}, state_.sampling, execution).state_, execution);
}

FieldSummary FieldSummary::concat(const FieldSummary& next) const {
  check_alike(state_, next.state_);
  if (state_.samples == 0) return next;
  FieldSummary whole = *this;
  append(whole.state_, next.state_, detail::alone);
  return whole;
}

FieldSummary operator+(const FieldSummary& first, const FieldSummary& second) {
  FieldSummary ended = first;
  FieldSummaryState& state = ended.state_;
  state.tail.resize(state.tail.size() + state.sampling.columns(),
                    std::numeric_limits<double>::quiet_NaN());
  state.elapsed = 0;
  return ended.concat(second);
}

}  // namespace driftgp
