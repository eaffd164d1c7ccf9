// Decides whether the data lives on a line or on a circle, and pools it again where that is needed.
#include <algorithm>
#include <memory>

#include "input/reading.hpp"
#include "summary/leaps.hpp"
#include "summary/pooled.hpp"
#include "summary/state.hpp"
#include "summary/wild.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"
#include "wording/remark.hpp"

namespace driftgp::detail {
namespace {

/// Flags the samples that are gaps or lie outside `inliers`.
std::unique_ptr<bool[]> mask_outside(const Samples& samples, Interval inliers) {
  auto mask = std::make_unique<bool[]>(samples.size);
  for_each_stretch(samples, {}, [&](std::size_t k, std::span<const double> values) {
    for (const double x : values) mask[k++] = !contains(inliers, x);
  });
  return mask;
}

struct Closing {
  std::span<const Recording> recordings;  ///< Empty where only their summary is left.
  const Options& options;
  const Execution& execution;

  Pooled close(const Summary& summary) const {
    if (options.scheme != Scheme::kolmogorov) return sift(summary, options.outliers, false);
    return summary.sampling().period ? close_circle(summary) : close_line(summary);
  }

  Pooled sifted(const Summary& summary) const { return sift(summary, options.outliers, true); }

  /// A wild value cannot be told once it is wrapped. So where one turn does not hold the values as
  /// they were given, they are looked at on the line.
  Pooled close_circle(const Summary& summary) const {
    const Sampling& sampling = summary.sampling();
    Pooled circle = sifted(summary);
    if (recordings.empty() || options.outliers == Outliers::keep ||
        fits_one_turn(circle.range, *sampling.period) ||
        !may_hold_wild(recordings, sampling, circle.range))
      return circle;
    const Pooled line = sifted(summarize(recordings, {1, sampling.missing}, execution));
    return line.dropped > 0 ? wrap(line, sampling) : circle;
  }

  Pooled close_line(const Summary& summary) const {
    Pooled line = sifted(summary);
    if (line.dropped > 0) {  // A brief visit across the seam looks wild.
      const Pooled all = sift(summary, Outliers::keep, false);
      if (const auto period = period_of_angle(all))
        return as_angle(all, summary.sampling(), *period);
    }
    if (const auto period = period_of_angle(line))
      return as_angle(line, summary.sampling(), *period);
    if (leaps_from_end_to_end(line))
      refuse("x leaps from one end of its range, ", line.support.low, " to ", line.support.high,
             ", to the other, as a phase does; give its period or, if x is reset there, fit the "
             "pieces between the leaps as separate recordings");
    return line;
  }

  Pooled as_angle(const Pooled& line, Sampling sampling, double period) const {
    if (recordings.empty())
      refuse(
          "x leaps from one end of its range to the other, as an angle does, but it was "
          "summarized without a period; summarize it again with the period ",
          period == 360 ? "360" : "2π");
    sampling.period = period;
    Pooled circle = wrap(line, sampling);
    circle.notes.insert(circle.notes.begin(), remark(Code::taken_as_angle, period));
    return circle;
  }

  /// Pools the recordings on the circle, without the values that are wild on the line.
  Pooled wrap(const Pooled& line, const Sampling& sampling) const {
    std::vector<Recording> masked(recordings.begin(), recordings.end());
    std::vector<std::unique_ptr<bool[]>> masks;
    for (std::size_t i = 0; line.dropped > 0 && i < masked.size(); ++i)
      masked[i].x.mask = masks.emplace_back(mask_outside(masked[i].x, line.inliers)).get();
    Pooled circle = sifted(summarize(masked, sampling, execution));
    circle.dropped = line.dropped;
    circle.inliers = line.inliers;
    return circle;
  }
};

}  // namespace

Pooled close(const Summary& summary, const Options& options) {
  const State& state = state_of(summary);
  // Until something is pooled, the tail is the whole recording. It may hold gaps with no time of
  // their own.
  const Recording tail = view(state.tail, state.dt);
  const bool is_whole = !state.pool.range && state.head.x.empty() &&
                        std::ranges::adjacent_find(tail.t, std::greater_equal{}) == tail.t.end();
  return Closing{{&tail, is_whole}, options, alone}.close(summary);
}

Pooled close(std::span<const Recording> recordings, const Sampling& sampling,
             const Options& options, const Execution& execution) {
  return Closing{recordings, options, execution}.close(summarize(recordings, sampling, execution));
}

}  // namespace driftgp::detail
