// Cuts the space of states into cells.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "field/windows.hpp"

namespace driftgp::detail::field {

struct Key {
  Point point{};
  double weight = 1;
};

/// The centre and standard deviation of some keys on each axis, which make results independent of
/// its units. On a periodic axis they are taken about the circular mean.
struct Frame {
  Point centre{}, scale{};
};
Frame frame_of(std::span<const Key> keys, const Layout& layout);

/// A k-d tree, grown by cutting the cell of the largest scatter at its mean, across its widest
/// axis. Cells are therefore small where data is dense, but the tails are not left in one piece.
class Partition {
 public:
  /// At most `most` cells. None is cut that weighs less than `least`.
  Partition(std::vector<Key> keys, const Layout& layout, std::size_t most, double least);

  std::size_t size() const { return size_; }
  const Frame& frame() const { return frame_; }
  /// The cell of each point. Angles are wrapped about the frame's centre in place, and other
  /// coordinates may be overwritten.
  void locate(Point* points, std::size_t count, int* cells) const;

 private:
  /// A point goes on to `next`, or past the cut to the node after it. A leaf leads to itself.
  struct Node {
    double cut;
    int axis, next;
  };

  /// Takes from one axis what another predicts of it. Cells then resolve a thin, slanting cloud.
  struct Shear {
    int axis, other;
    double slope;
  };

  void wrap(Point& point) const;
  void apply(const Shear& shear, Point& point) const {
    point[shear.axis] -= shear.slope * (point[shear.other] - frame_.centre[shear.other]);
  }
  /// Finds the shears and applies them. Returns the scales that are left.
  Point decorrelate(std::span<Key> keys, int coordinates);

  Frame frame_;
  Point periods_;
  std::vector<int> periodic_axes_;
  std::vector<Shear> shears_;
  std::vector<Node> nodes_;
  std::vector<int> cell_of_node_;
  std::size_t size_ = 0;
  int depth_ = 0;
};

}  // namespace driftgp::detail::field
