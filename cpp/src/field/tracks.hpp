// Reads tracks as block averages, with wild values turned into gaps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "field/windows.hpp"

namespace driftgp::detail::field {

/// A track, or the part of one about a joint, where some windows are counted elsewhere.
struct Piece {
  std::span<const Samples> columns;  ///< Without the time, if that is to be counted from row 0.
  std::size_t pooled = 0;            ///< Windows that lie within this many rows are left out,
  std::size_t starts = std::numeric_limits<std::size_t>::max();  ///< and those that start later.

  std::size_t rows() const { return columns.front().size; }
};

/// Checks the number and the lengths of the columns.
std::vector<Piece> pieces_of(std::span<const Track> tracks, const FieldSampling& sampling);

/// The windows [first, last) of one piece, numbered by their first block.
struct Run {
  std::size_t piece, first, last;
};

/// All the windows of some pieces, in runs of at most `longest`.
std::vector<Run> runs_of(std::span<const Piece> pieces, int lag, int span, std::size_t longest);

std::size_t windows_in(std::span<const Run> runs);

/// `count` groups of up to `length` successive windows, evenly spread; or all, if there are no
/// more.
std::vector<Run> spread_runs(std::span<const Run> runs, std::size_t count, std::size_t length);

class TrackReader {
 public:
  /// With `screen`, finds the range beyond which values are wild, unless those are to be kept.
  TrackReader(std::vector<Piece> pieces, const FieldSampling& sampling, bool screen = true);

  /// Fills `rows` with `count` averages of `lag` samples, from the block `first` on. Angles are
  /// unwrapped. Returns the number of wild values among the first `counted` blocks.
  std::uint64_t read(std::size_t piece, int lag, std::size_t first, std::size_t count, double* rows,
                     std::vector<double>& scratch, std::size_t counted = 0) const;

  const std::vector<Piece>& pieces() const { return pieces_; }
  const Layout& layout() const { return layout_; }

 private:
  Interval find_inliers(int column) const;

  std::vector<Piece> pieces_;
  FieldSampling sampling_;
  Layout layout_;
  std::vector<Interval> inliers_;
};

}  // namespace driftgp::detail::field
