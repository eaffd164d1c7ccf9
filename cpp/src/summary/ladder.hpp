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
  Ladder(Lattice lattice, std::optional<double> dt);

  /// Adds the increments from the excerpt's own samples, whose runs have been marked. `index` is
  /// that of its source. If they are `clean`, they all lie in the lattice.
  void add(const Excerpt& excerpt, std::uint64_t index, bool clean);
  /// The cells of each rung.
  std::vector<std::vector<Cell>> finish();

 private:
  /// The samples [start, stop) have no gap and one step. `origin` is the index of x[0].
  void add_stretch(const Excerpt& excerpt, std::uint64_t origin, std::size_t start,
                   std::size_t stop, bool clean);

  Interval range_;
  std::vector<Tally> rungs_;
};

}  // namespace driftgp::detail
