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

/// The recordings with a gap at each sample that lies outside `inliers`, or in a run of
/// `frozen_run` equal values.
struct Masked {
  Masked(std::span<const Recording> given, Interval inliers, double frozen_run = infinity)
      : recordings(given.begin(), given.end()) {
    if (inliers.low == -infinity && inliers.high == infinity && frozen_run == infinity) return;
    for (Recording& recording : recordings) {
      bool* mask = masks.emplace_back(std::make_unique<bool[]>(recording.x.size)).get();
      double last = NAN;
      std::size_t run = 0;
      for_each_stretch(recording.x, {}, [&](std::size_t k, std::span<const double> values) {
        for (const double x : values) {
          run = x == last ? run + 1 : 1, last = x;
          mask[k++] = !contains(inliers, x) || run >= frozen_run;
          if (run >= frozen_run && run - 1 < frozen_run) std::fill_n(mask + k - run, run, true);
        }
      });
      recording.x.mask = mask;
    }
  }

  std::vector<Recording> recordings;
  std::vector<std::unique_ptr<bool[]>> masks;
};

struct Closing {
  std::span<const Recording> recordings;  ///< Empty where only their summary is left.
  const Options& options;
  const Execution& execution;

  Pooled close(const Summary& summary) const {
    if (options.scheme != Scheme::kolmogorov) return sift(summary, options.outliers, false);
    Pooled pooled = summary.sampling().period ? close_circle(summary) : close_line(summary);
    if (!pooled.forces.empty() && (pooled.dropped > 0 || pooled.frozen_run < infinity))
      pooled.forces = sifted_forces(pooled, summary.sampling());
    return pooled;
  }

  /// The sums under a force cannot give back what was set aside, and are made again without it.
  Forces sifted_forces(const Pooled& pooled, Sampling sampling) const {
    if (recordings.empty())
      refuse(
          "x holds wild values or a frozen stretch, which cannot be taken out of a summary with ",
          "a force; fit the recordings themselves, mark those samples as gaps, or set outliers ",
          "to \"keep\"");
    sampling.period = pooled.period;
    const Masked masked(recordings, pooled.inliers, pooled.frozen_run);
    return pool_whole(state_of(summarize(masked.recordings, sampling, execution))).forces;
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
    const Masked masked(recordings, line.inliers);
    Pooled circle = sifted(summarize(masked.recordings, sampling, execution));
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
