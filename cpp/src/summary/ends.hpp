// The raw ends of a Summary.
//
// Once something is pooled, the last `lag` samples of the head and the first `lag` of the tail are
// there only as neighbours: they are in the cells already. All their other samples are not.
#pragma once

#include <cstddef>
#include <optional>

#include "driftgp/summary.hpp"
#include "summary/cells.hpp"

namespace driftgp::detail {

/// Each end keeps enough samples for a probe to tell a wild value on a border from the rest.
std::size_t end_length(const SummaryState& state);

Recording view(const Stretch& stretch, std::optional<double> dt);
Stretch copy_stretch(const Recording& recording, std::optional<double> missing, std::size_t first,
                     std::size_t count);
/// Leaves the stretch unchanged if memory runs out.
void append(Stretch& stretch, const Stretch& next);
void append_gap(Stretch& stretch);

/// Pools all but the ends of a recording whose clock has been checked, to follow `earlier` samples.
SummaryState make_state(const Recording& recording, const Sampling& sampling,
                        const Execution& execution, std::uint64_t earlier = 0);

/// One piece of a recording followed at once by the next.
SummaryState joined(const SummaryState& first, const SummaryState& next);
/// The same in place. Leaves the state unchanged if it throws.
void join(SummaryState& state, const SummaryState& next);

/// The cells of a state with its ends pooled too.
Pool pool_whole(const SummaryState& state);

}  // namespace driftgp::detail
