// The one pass over the samples.
#pragma once

#include <cstddef>
#include <cstdint>

#include "driftgp/execution.hpp"
#include "summary/cells.hpp"
#include "summary/excerpt.hpp"

namespace driftgp::detail {

/// Pools the samples in [first, last), each with the increments into and out of it.
/// Blocks depend on the length alone, so any number of threads gives the same
/// bits. `earlier` samples of the same summary set the length of a period. Throws InputError at an
/// infinite value.
Pool pool_samples(const Source& source, std::size_t first, std::size_t last,
                  const Execution& execution, std::uint64_t earlier = 0);

}  // namespace driftgp::detail
