// The samples that a diagnosis examines: a bounded share of the recordings.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "answers/landscape.hpp"
#include "support/circle.hpp"

namespace driftgp::detail {

/// Runs of successive samples, laid end to end. Gaps are left out.
struct Series {
  std::vector<double> x{};     ///< An angle lies within the fit's domain.
  std::vector<double> step{};  ///< The time to the next sample; 0 at the end of a run.
  std::optional<double> period{};
  std::size_t stride = 1;  ///< In samples of the recordings.
  double long_step = 0;    ///< The step that one in ten exceeds.

  /// The samples [first, last) of the series that come from one recording.
  struct Part {
    std::size_t first, last;
    std::size_t recording = 0, offset = 0;  ///< Its number, and the samples that precede it.
  };
  std::vector<Part> parts{};
  /// Sample `at` of the series has this `index`, and those up to the next anchor follow by strides.
  struct Anchor {
    std::size_t at, index;
  };
  std::vector<Anchor> anchors{};

  std::size_t size() const { return x.size(); }
  bool linked(std::size_t i) const { return step[i] > 0; }
  /// From sample i to the next; for an angle, the short way round.
  double move(std::size_t i) const {
    return period ? shortest_way(x[i + 1] - x[i], *period) : x[i + 1] - x[i];
  }
  Part whole() const { return {0, size()}; }
  /// Those from the samples [first, last).
  std::size_t increments(std::size_t first, std::size_t last) const;
  std::size_t increments() const { return increments(0, size()); }
  /// The sample that follows `count` increments from `first` on. There must be as many.
  std::size_t after(std::size_t first, std::size_t count) const;
  /// The shortest and the longest step. There must be an increment.
  Interval steps() const;
  /// Of sample i in the recordings, counted through.
  std::size_t index(std::size_t i) const;
};

/// About this many samples are examined, however long the recordings are, in stretches.
inline constexpr std::size_t sample_budget = 1 << 16, stretch_length = 2048;

/// The samples of one recording as a fit takes them. Reading in order is cheapest.
class UsableSamples {
 public:
  UsableSamples(const Fit& fit, const Samples& samples, std::optional<double> missing)
      : fit_(fit), samples_(samples), missing_(missing) {}

  /// NaN for a gap, a wild value or one from a frozen sensor. Throws InputError if it is infinite.
  double operator[](std::size_t i);
  /// Whether these values, as they were read, are all usable as they are.
  bool takes_whole(std::span<const double> values) const;

 private:
  double raw(std::size_t i) const;
  bool is_frozen(std::size_t i, double x);

  const Fit& fit_;
  const Samples& samples_;
  std::optional<double> missing_;
  std::size_t run_first_ = 0, run_last_ = 0;  ///< Of the equal values that were last met.
};

/// What becomes of a gap of a few samples.
enum class ShortGaps { end_runs, bridged };

/// Every `stride`-th sample of stretches spread evenly over the recordings. A run ends at what the
/// fit takes as a gap. With gaps bridged, only the samples that a stride lands on are read, so as
/// to span a long recording at a bounded cost. Throws InputError.
Series gather(const Fit&, std::span<const Recording>, std::optional<double> missing,
              std::size_t stride, ShortGaps);

/// Ends the runs at samples outside `range`, and returns the share of such samples.
double cut_outside(Series&, Interval range);

/// Quantiles of at most a few thousand evenly spread values, at the shares k / parts for 0 < k <
/// parts.
std::vector<double> quantiles(std::span<const double> values, std::size_t parts);

/// The middle one of those.
double median(std::span<const double> values);

}  // namespace driftgp::detail
