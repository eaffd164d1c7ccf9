// The ladder of lags, from which a fit chooses its own.
//
// A rung pools the increments over its lag that start at sample indices divisible by that lag, so
// they do not overlap. Far into a recording the short rungs take only a share of them. Both rules
// look at the index alone, so the way in which a recording is cut into chunks does not matter.
#pragma once

#include <vector>

#include "summary/tally.hpp"

namespace driftgp::detail {

class Ladder {
 public:
  Ladder(const Source& source, Lattice lattice);

  /// Adds the increments from the excerpt's own samples, whose runs have been marked. If they are
  /// `clean`, the step is regular and they all lie in the lattice.
  void add(const Excerpt& excerpt, bool clean);
  /// The cells of each rung.
  std::vector<std::vector<Cell>> finish();

 private:
  /// The samples [start, stop) have no gap and one step.
  void add_stretch(const Excerpt& excerpt, std::size_t start, std::size_t stop, bool clean);

  std::uint64_t index_;
  Interval range_;
  std::vector<Tally> rungs_;
};

}  // namespace driftgp::detail
