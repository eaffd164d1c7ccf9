#include "summary/excerpt.hpp"

#include <cmath>

#include "support/circle.hpp"
#include "support/dispatch.hpp"

namespace driftgp::detail {

void Excerpt::read(std::size_t from, std::size_t to) {
  const Recording& recording = source_.recording;
  const std::size_t neighbours = reach(source_.sampling);
  offset = from - std::min(from, neighbours);
  size = std::min(to + neighbours, recording.x.size) - offset;
  first = from - offset, last = to - offset;
  if (converted_.size() < size) converted_.resize(size);
  path = x = raw =
      read_values(recording.x, offset, size, source_.sampling.missing, converted_.data());
  t = recording.dt ? nullptr : recording.t.data() + offset;
  holds_.clear();
  if (turn_) wrap();
}

void Excerpt::wrap() {
  wrapped_.resize(size), unwrapped_.resize(size);
  dispatch([this, low = turn_->low, period = *source_.sampling.period](auto) {
    double travelled = 0;
    for (std::size_t k = 0; k < size; ++k) {
      if (std::isinf(raw[k])) refuse_infinite(offset + k);
      wrapped_[k] = wrapped(raw[k], low, period);
      const double step = k > 0 ? shortest_way(raw[k] - raw[k - 1], period) : 0;
      unwrapped_[k] = travelled += std::isnan(step) ? 0 : step;
    }
  });
  x = wrapped_.data(), path = unwrapped_.data();
}

std::size_t Excerpt::mark_runs(std::size_t from, std::size_t to) {
  const auto count_ties = [this](std::size_t start, std::size_t stop) {
    return dispatch([values = raw, start, stop = std::min(stop, size - 1)](auto) {
      std::size_t count = 0;
      for (std::size_t k = start; k < stop; ++k) count += values[k] == values[k + 1];
      return count;
    });
  };
  const auto before = [from](std::size_t count) { return from - std::min(from, count); };
  const std::size_t lag = pooled_lag(source_.sampling), neighbours = reach(source_.sampling);
  std::size_t ties = count_ties(from, to);
  if (ties == 0 && count_ties(before(lag + 1), from) == 0) return 0;

  // A long run holds two successive looks.
  constexpr std::size_t look = shortest_run / 2;
  const std::size_t lowest = before(neighbours), highest = std::min(to + neighbours, size);
  for (std::size_t at = std::max(lowest, before(shortest_run + lag));
       at < to + look && at + look < size; at += look) {
    const double value = raw[at];
    if (!((raw[at + look] == value) & (raw[at + look / 2] == value) & (raw[at + 1] == value)))
      continue;
    std::size_t start = at, stop = at + 1;
    while (start > lowest && raw[start - 1] == value) --start;
    while (stop < highest && raw[stop] == value) ++stop;
    if (stop - start < shortest_run) continue;
    holds_.resize(size);
    const auto mark = [&](std::size_t begin, std::size_t end, Phase phase) {
      begin = std::clamp(begin, from, to), end = std::clamp(end, from, to);
      std::fill(holds_.begin() + begin, holds_.begin() + end, hold_mark(stop - start, phase));
    };
    const std::size_t leaving = stop - std::min(lag, stop - start);
    mark(start, leaving, Phase::stays);
    mark(leaving, stop, Phase::leaves);
    mark(leaving + lag, stop + lag, Phase::follows);
    ties -= std::clamp(stop - 1, from, to) - std::clamp(start, from, to);
    at = stop - look;
  }
  return ties;
}

}  // namespace driftgp::detail
