#include "driftgp/summary.hpp"

#include <utility>

#include "input/reading.hpp"
#include "summary/state.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp {
namespace detail {
namespace {

/// Short recordings are gathered, with gaps between them, into stretches of about this length.
constexpr std::size_t gathered_length = 1 << 20;

void add_independent(State& state, State next) {
  if (state.samples == 0) {
    state = std::move(next);
  } else if (state.dt == next.dt) {
    append_gap(state.tail);
    join(state, next);
  } else {
    next = settled(std::move(next));
    add_pool(next.pool, pool_whole(state));
    next.samples += state.samples;
    state = std::move(next);
  }
}

/// Whether the samples came with a force. Unset if there are none.
std::optional<bool> is_forced(const Recording& recording) {
  return recording.x.size > 0 ? std::optional(recording.force.size > 0) : std::nullopt;
}

std::optional<bool> is_forced(const State& state) { return is_forced(view(state.tail, state.dt)); }

void check_forced_alike(std::optional<bool> first, std::optional<bool> second) {
  if (first && second && first != second)
    refuse("some samples come with a force and others without; give those a force of 0");
}

void check_combines(const State& one, const State& other) {
  const Sampling &first = one.sampling, &second = other.sampling;
  check_forced_alike(is_forced(one), is_forced(other));
  if (pooled_lag(first) != pooled_lag(second))
    refuse("summaries with lags ", pooled_lag(first), " and ", pooled_lag(second),
           " cannot be combined; make both with one lag");
  if (first.period != second.period)
    refuse("summaries with different periods cannot be combined; make both with one period");
}

/// A ladder that only part of the data has is of no use.
std::unique_ptr<State> with_common_lag(State state, const Summary& first, const Summary& second) {
  state = settled(std::move(state));
  state.sampling.lag = first.sampling().lag ? first.sampling().lag : second.sampling().lag;
  if (state.sampling.lag) state.pool.ladder.clear();
  return std::make_unique<State>(std::move(state));
}

void check_continues(const State& state, std::span<const double> t) {
  if (state.tail.t.empty() || t.empty()) return;
  if (t.front() <= state.tail.t.back())
    refuse("times must increase, but the next piece starts at ", t.front(),
           " and the last ended at ", state.tail.t.back(), "; add independent recordings with +");
  check_step(t.front() - state.tail.t.back());
}

}  // namespace

const State& state_of(const Summary& summary) { return *summary.state_; }

}  // namespace detail

using namespace detail;

Summary::Summary(std::optional<double> dt, const Sampling& sampling, std::uint64_t first_sample)
    : state_(new State{.sampling = sampling, .dt = dt, .tail = {.index = first_sample}}) {
  check_sampling(sampling);
  if (dt) check_step(*dt);
}

Summary::Summary(std::unique_ptr<State> state) : state_(std::move(state)) {}
Summary::Summary(const Summary& other) : state_(std::make_unique<State>(*other.state_)) {}
Summary::Summary(Summary&&) noexcept = default;
Summary::~Summary() = default;

Summary& Summary::operator=(Summary other) noexcept {
  state_ = std::move(other.state_);
  return *this;
}

std::optional<double> Summary::dt() const { return state_->dt; }
const Sampling& Summary::sampling() const { return state_->sampling; }
std::uint64_t Summary::samples() const { return state_->samples; }

void Summary::extend(const Samples& x, std::span<const double> t, const Execution& execution,
                     const Samples& force) {
  State& state = *state_;
  if (state.dt && !t.empty())
    refuse("this summary has the regular step ", *state.dt, ", so it takes no times");
  if (!state.dt && t.empty() && x.size > 0)
    refuse("this summary was made with times, so each chunk needs its times t");
  const Recording chunk{x, state.dt, t, force};
  check_clock(chunk);
  check_forced_alike(is_forced(state), is_forced(chunk));
  check_continues(state, t);
  detail::extend(state, KnownForces(chunk).recording, execution);
}

Summary Summary::concat(const Summary& next) const {
  const State& later = *next.state_;
  check_combines(*state_, later);
  if (dt() != later.dt)
    refuse("pieces of one recording need one clock: the same dt, or times for both; ",
           "add independent recordings with +");
  check_continues(*state_, later.head.x.empty() ? later.tail.t : later.head.t);
  return Summary(with_common_lag(joined(*state_, later), *this, next));
}

Summary operator+(const Summary& first, const Summary& second) {
  check_combines(*first.state_, *second.state_);
  if (second.samples() == 0) return first;
  if (first.samples() == 0) return second;
  State sum = *first.state_;
  add_independent(sum, *second.state_);
  sum.sampling = second.sampling();
  return Summary(with_common_lag(std::move(sum), first, second));
}

Summary summarize(const Recording& recording, const Sampling& sampling,
                  const Execution& execution) {
  // `extend` checks the times themselves.
  if (recording.dt || recording.t.empty()) check_clock(recording);
  Summary summary(recording.dt, sampling);
  summary.extend(recording.x, recording.t, execution, recording.force);
  return summary;
}

Summary summarize(std::span<const Recording> recordings, const Sampling& sampling,
                  const Execution& execution) {
  if (recordings.empty()) refuse("there is no recording: the list is empty");
  if (recordings.size() == 1) return summarize(recordings.front(), sampling, execution);
  check_sampling(sampling);

  State state{.sampling = sampling};
  Stretch gathered;
  std::optional<bool> forced;
  std::uint64_t samples = 0;
  for (std::size_t i = 0; i < recordings.size(); ++i) {
    const Recording& recording = recordings[i];
    const auto stage = [&] { return stage_of(execution, i, i + 1, recordings.size()); };
    const auto is_short = [](const Recording& r) { return r.x.size < gathered_length / 2; };
    try {
      check_clock(recording);
      check_forced_alike(forced, is_forced(recording));
      if (!forced) forced = is_forced(recording);
      samples += recording.x.size;
      const KnownForces known(recording);
      if (!is_short(recording)) {
        add_independent(state, make_state(known.recording, sampling, stage()));
        continue;
      }
      append_gap(gathered);
      append(gathered, known.recording, sampling.missing, 0, recording.x.size);
    } catch (const InputError& error) {
      refuse("recording ", i, ": ", error.what());
    }
    const bool more = i + 1 < recordings.size() && is_short(recordings[i + 1]) &&
                      recordings[i + 1].dt == recording.dt;
    if (more && gathered.x.size() < gathered_length) continue;
    add_independent(state, make_state(view(gathered, recording.dt), sampling, stage()));
    gathered.x.clear(), gathered.t.clear(), gathered.force.clear();
  }
  state.samples = samples;
  return Summary(std::make_unique<State>(std::move(state)));
}

}  // namespace driftgp
