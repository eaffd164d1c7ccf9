// A few thousand samples with their neighbours, in the form that is pooled.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "driftgp/recording.hpp"
#include "input/reading.hpp"
#include "summary/cells.hpp"
#include "summary/kinds.hpp"

namespace driftgp::detail {

/// How many neighbours on either side of a sample decide how it is pooled.
inline std::size_t reach(const Sampling& sampling) {
  return std::max({pooled_lag(sampling), longest_run, rung_lag(rung_count - 1)});
}

/// Samples whose clock has been checked, and how to read them.
struct Source {
  Recording recording;
  Sampling sampling;
  std::uint64_t index = 0;  ///< Of the first sample, within the whole recording.
};

class Excerpt {
 public:
  /// `turn` is the range into which periodic values are wrapped.
  Excerpt(const Source& source, std::optional<Interval> turn) : source_(source), turn_(turn) {}

  /// Takes the samples [from, to) of the source as its own.
  void read(std::size_t from, std::size_t to);
  /// Marks those of the samples [from, to) that lie in or just after long runs of equal values.
  /// Returns how many outside those runs equal the next sample.
  std::size_t mark_runs(std::size_t from, std::size_t to);
  /// The mark that `mark_runs` gave to the increment from x[k], or 0.
  std::int32_t hold(std::size_t k) const { return holds_.empty() ? 0 : holds_[k]; }
  /// The first sample from k on whose mark differs, or `stop`.
  std::size_t end_of_hold(std::size_t k, std::size_t stop) const {
    if (holds_.empty()) return stop;
    for (const std::uint8_t mark = holds_[k]; k < stop && holds_[k] == mark;) ++k;
    return k;
  }
  bool has_runs() const { return !holds_.empty(); }

  const double* raw = nullptr;   ///< The values as given. NaN is a gap.
  const double* x = nullptr;     ///< The same, wrapped.
  const double* path = nullptr;  ///< Its differences are the increments, the shortest way round.
  const double* t = nullptr;     ///< Null for a regular step.
  std::size_t size = 0;
  std::size_t first = 0, last = 0;  ///< Its own samples; the others are neighbours.
  std::size_t offset = 0;           ///< The position of x[0] in the source.

 private:
  void wrap();

  const Source& source_;
  const std::optional<Interval> turn_;
  std::vector<double> converted_, wrapped_, unwrapped_;
  std::vector<std::uint8_t> holds_;
};

}  // namespace driftgp::detail
