// The one pass over the samples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "driftgp/execution.hpp"
#include "summary/ladder.hpp"
#include "summary/placement.hpp"

namespace driftgp::detail {

/// Samples that are pooled on one lattice. They may come from several sources with one clock and
/// one sampling.
class Block {
 public:
  Block(const Source& source, const Placement& placement);

  /// Adds the samples [first, last). Throws InputError at an infinite value.
  void add(const Source& source, std::size_t first, std::size_t last, std::size_t period_length);
  Pool finish() &&;

  const Placement& placement() const { return placement_; }
  std::uint64_t samples() const { return samples_; }

 private:
  /// Returns whether the samples were clean.
  bool add_strip(Excerpt& excerpt, std::size_t first, std::size_t last);
  /// Whether the fast way applies to the samples [start, stop). If so, their range is noted.
  bool is_clean(const Excerpt& excerpt, std::size_t start, std::size_t stop);
  /// Adds the samples [first, last) of the stretch [start, stop), which is free of gaps.
  void add_stretch(const Excerpt& excerpt, std::size_t start, std::size_t stop, std::size_t first,
                   std::size_t last, bool clean);
  void end_period();

  Placement placement_;
  std::optional<double> period_;
  std::size_t lag_;
  Tally tally_;
  std::optional<Ladder> ladder_;
  std::uint64_t samples_ = 0, in_period_ = 0;
  Interval range_ = nowhere;    ///< Of the samples as they were given.
  Interval visited_ = nowhere;  ///< It holds the x of this period.
  Pool pool_;
};

/// The length of a period in a summary of so many samples.
std::size_t period_length_for(std::uint64_t samples);

/// Pools the samples in [first, last), each with the increments into and out of it.
/// Blocks depend on the length alone, so any number of threads gives the same
/// bits. `earlier` samples of the same summary set the length of a period. Throws InputError at an
/// infinite value.
Pool pool_samples(const Source& source, std::size_t first, std::size_t last,
                  const Execution& execution, std::uint64_t earlier = 0);

}  // namespace driftgp::detail
