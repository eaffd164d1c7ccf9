#include "driftgp/summary.hpp"

#include <utility>

#include "input/reading.hpp"
#include "summary/ends.hpp"
#include "summary/state_check.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp {
namespace detail {
namespace {

/// Short recordings are gathered, with gaps between them, into stretches of about this length.
constexpr std::size_t gathered_length = 1 << 20;

void add_independent(SummaryState& state, SummaryState next) {
  if (state.samples == 0) {
    state = std::move(next);
  } else if (state.dt == next.dt) {
    append_gap(state.tail);
    join(state, next);
  } else {
    add_pool(next, pool_whole(state));
    next.samples += state.samples;
    state = std::move(next);
  }
}

void check_same_lag(const SummaryState& first, const SummaryState& second) {
  if (first.sampling.lag != second.sampling.lag)
    refuse("summaries with lags ", first.sampling.lag, " and ", second.sampling.lag,
           " cannot be combined; make both with one lag");
}

void check_continues(const SummaryState& state, std::span<const double> t) {
  if (state.tail.t.empty() || t.empty()) return;
  if (t.front() <= state.tail.t.back())
    refuse("times must increase, but the next piece starts at ", t.front(),
           " and the last ended at ", state.tail.t.back(), "; add independent recordings with +");
  check_step(t.front() - state.tail.t.back());
}

}  // namespace

}  // namespace detail

using namespace detail;

Summary::Summary(std::optional<double> dt, const Sampling& sampling)
    : Summary(SummaryState{.sampling = sampling, .dt = dt}) {}

Summary::Summary(SummaryState state) : state_(std::move(state)) { check_state(state_); }

void Summary::extend(const Samples& x, std::span<const double> t, const Execution& execution) {
  if (state_.dt && !t.empty())
    refuse("this summary has the regular step ", *state_.dt, ", so it takes no times");
  if (!state_.dt && t.empty() && x.size > 0)
    refuse("this summary was made with times, so each chunk needs its times t");
  const Recording chunk{x, state_.dt, t};
  check_clock(chunk);
  check_continues(state_, t);
  join(state_, make_state(chunk, state_.sampling, execution, state_.samples));
}

Summary Summary::concat(const Summary& next) const {
  const SummaryState& later = next.state_;
  check_same_lag(state_, later);
  if (state_.dt != later.dt)
    refuse("pieces of one recording need one clock: the same dt, or times for both; ",
           "add independent recordings with +");
  check_continues(state_, later.head.x.empty() ? later.tail.t : later.head.t);
  return Summary(joined(state_, later), Trusted{});
}

Summary operator+(const Summary& first, const Summary& second) {
  check_same_lag(first.state_, second.state_);
  if (second.state_.samples == 0) return first;
  Summary sum = first;
  add_independent(sum.state_, second.state_);
  sum.state_.sampling = second.state_.sampling;
  return sum;
}

Summary summarize(const Recording& recording, const Sampling& sampling,
                  const Execution& execution) {
  check_clock(recording);
  Summary summary(recording.dt, sampling);
  summary.extend(recording.x, recording.t, execution);
  return summary;
}

Summary summarize(std::span<const Recording> recordings, const Sampling& sampling,
                  const Execution& execution) {
  if (recordings.empty()) refuse("there is no recording: the list is empty");
  if (recordings.size() == 1) return summarize(recordings.front(), sampling, execution);
  check_sampling(sampling);

  SummaryState state{.sampling = sampling};
  Stretch gathered;
  std::uint64_t samples = 0;
  for (std::size_t i = 0; i < recordings.size(); ++i) {
    const Recording& recording = recordings[i];
    const Execution stage = stage_of(execution, i, i + 1, recordings.size());
    const auto is_short = [](const Recording& r) { return r.x.size < gathered_length / 2; };
    try {
      check_clock(recording);
      samples += recording.x.size;
      if (!is_short(recording)) {
        add_independent(state, make_state(recording, sampling, stage));
        continue;
      }
      append_gap(gathered);
      append(gathered, copy_stretch(recording, sampling.missing, 0, recording.x.size));
    } catch (const InputError& error) {
      refuse("recording ", i, ": ", error.what());
    }
    const bool more = i + 1 < recordings.size() && is_short(recordings[i + 1]) &&
                      recordings[i + 1].dt == recording.dt;
    if (more && gathered.x.size() < gathered_length) continue;
    add_independent(state, make_state(view(gathered, recording.dt), sampling, stage));
    gathered.x.clear();
    gathered.t.clear();
  }
  state.samples = samples;
  return Summary(std::move(state), Summary::Trusted{});
}

}  // namespace driftgp
