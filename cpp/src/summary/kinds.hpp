// Marks on the kind of a cell.
//
// Whether a value is wild, or a run of equal values a frozen sensor, shows only against the whole
// recording. So the increments that may have to be dropped are marked, and pooled apart until a fit
// decides. A kind is its role (bits 0 to 2), a hold (3 to 6), and the size class of y (7 to 19) and
// of p (20 on) where these are jumps.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "summary/cell.hpp"

namespace driftgp::detail {

/// One of the constants of Cell.
inline std::int32_t role(const Cell& cell) { return cell.kind & 7; }
inline bool holds_increments(const Cell& cell) { return role(cell) <= Cell::unlinked; }
/// A start is in the cell of its increment too, and counts there.
inline double samples_in(const Cell& cell) { return cell.kind == Cell::start ? 0 : cell.count; }

/// Runs of equal values are told apart by the octave of their length, from the first to the last.
constexpr std::size_t shortest_run = 16, longest_run = 256;

/// Whether an increment stays in a run, leaves it, or follows one that has left it.
enum class Phase { none, stays, leaves, follows };

inline std::uint8_t hold_mark(std::size_t run_length, Phase phase) {
  const int octave = std::bit_width(std::min(run_length, longest_run) / shortest_run) - 1;
  return (3 * octave + static_cast<int>(phase)) << 3;
}
inline int hold(const Cell& cell) { return cell.kind >> 3 & 15; }
inline Phase phase(const Cell& cell) {
  return Phase{hold(cell) == 0 ? 0 : (hold(cell) - 1) % 3 + 1};
}
inline bool starts_in_run(const Cell& cell) {
  return phase(cell) == Phase::stays || phase(cell) == Phase::leaves;
}
/// The least length of the runs in question.
inline std::size_t run_length(const Cell& cell) { return shortest_run << (hold(cell) - 1) / 3; }

/// Jumps of one sign and octave are pooled together, so those to wild values keep to themselves.
inline std::int32_t jump_mark(double y) {
  return static_cast<std::int32_t>(1 + (std::bit_cast<std::uint64_t>(y) >> 52)) << 7;
}
/// The same, by four octaves, for the increment after a jump.
inline std::int32_t after_jump_mark(double p) {
  return static_cast<std::int32_t>(1 + (std::bit_cast<std::uint64_t>(p) >> 54)) << 20;
}
inline bool is_jump(const Cell& cell) { return (cell.kind >> 7 & 0x1fff) != 0; }
inline bool follows_jump(const Cell& cell) { return cell.kind >> 20 != 0; }
inline bool is_or_follows_jump(std::int32_t kind) { return kind >> 7 != 0; }

}  // namespace driftgp::detail
