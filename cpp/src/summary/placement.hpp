// Where the lattice of a block goes, as a probe of its samples suggests.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "summary/excerpt.hpp"
#include "summary/table.hpp"

namespace driftgp::detail {

struct Placement {
  Lattice lattice;
  bool suits;  ///< False if many samples would miss the lattice, or it resolves them poorly.
  std::optional<Interval> turn{};  ///< Into which periodic values are wrapped.
};

/// For the samples [first, last).
Placement lay_out(const Source& source, std::size_t first, std::size_t last);

/// For those and the many that may follow, which may go where the `recent` cells lie.
Placement lay_out_ahead(const Source& source, std::size_t first, std::size_t last,
                        std::span<const Cell> recent);

/// Whether a placement that was made for other samples serves these too.
bool still_suits(const Placement& placement, const Source& source, std::size_t first,
                 std::size_t last);

}  // namespace driftgp::detail
