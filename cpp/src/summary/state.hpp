// What a Summary holds: its cells, and the raw ends by which pieces are joined.
//
// Once something is pooled, the last `reach` samples of the head and the first `reach` of the tail
// are there only as neighbours: they are in the cells already. All their other samples are not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "driftgp/summary.hpp"
#include "summary/cells.hpp"

namespace driftgp::detail {

/// Samples as they came, with their times unless the step is regular, and with any force.
struct Stretch {
  std::vector<double> x{};
  std::vector<double> t{};
  std::uint64_t index = 0;  ///< Of x[0] in its recording.
  std::vector<double> force{};
};

/// The latest samples of a stream, in a block that later chunks go on filling.
struct OpenBlock;

struct State {
  Sampling sampling{};
  std::optional<double> dt{};
  std::uint64_t samples = 0;
  Pool pool{};
  Stretch head{}, tail{};  ///< `head` is empty until something is pooled.
  /// It follows `pool`. Making and merging cells for each short chunk would cost more than its
  /// samples.
  std::shared_ptr<const OpenBlock> open{};
};

/// Each end keeps enough samples for a probe to tell a wild value on a border from the rest.
std::size_t end_length(const State& state);

Recording view(const Stretch& stretch, std::optional<double> dt);
/// Appends `count` samples from `first` on. Throws InputError at an infinite value.
void append(Stretch& stretch, const Recording& recording, std::optional<double> missing,
            std::size_t first, std::size_t count);
void append_gap(Stretch& stretch);

/// Pools all but the ends of a recording whose clock has been checked. Its first sample has the
/// given `index`, and it is to follow `earlier` samples of the same summary.
State make_state(const Recording& recording, const Sampling& sampling, const Execution& execution,
                 std::uint64_t index = 0, std::uint64_t earlier = 0);

/// One piece of a recording followed at once by the next.
State joined(const State& first, const State& next);
/// The same in place. Leaves the state unchanged if it throws.
void join(State& state, const State& next);

/// The same for the next samples, whose clock has been checked.
void extend(State& state, const Recording& chunk, const Execution& execution);

/// With the open block turned into cells, as a state is saved, joined and fitted.
State settled(State state);

/// The cells of a state with its ends pooled too.
Pool pool_whole(const State& state);

}  // namespace driftgp::detail
