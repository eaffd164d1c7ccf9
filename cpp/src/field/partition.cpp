#include "field/partition.hpp"

#include <algorithm>
#include <numbers>
#include <queue>

#include "field/tuning.hpp"
#include "support/interval.hpp"

namespace driftgp::detail::field {
namespace {

struct Spread {
  double weight = 0;
  Point mean{}, variance{};
};

Spread spread_of(std::span<const Key> keys) {
  Spread sums;
  const Point origin = keys.front().point;
  for (const auto& [point, weight] : keys) {
    sums.weight += weight;
    for (int a = 0; a < most_coordinates; ++a) {
      const double offset = point[a] - origin[a];
      sums.mean[a] += weight * offset, sums.variance[a] += weight * offset * offset;
    }
  }
  for (int a = 0; a < most_coordinates; ++a) {
    const double offset = sums.mean[a] / sums.weight;
    sums.variance[a] = std::max(sums.variance[a] / sums.weight - offset * offset, 0.);
    sums.mean[a] = origin[a] + offset;
  }
  return sums;
}

/// A cell that may yet be cut.
struct Candidate {
  double scatter = 0;
  std::span<Key> keys{};
  int node = 0, depth = 0, axis = 0;
  double cut = 0;

  bool operator<(const Candidate& other) const { return scatter < other.scatter; }
};

}  // namespace

Frame frame_of(std::span<const Key> keys, const Layout& layout) {
  std::vector<Key> unwrapped;
  for (int a = 0; a < layout.coordinates; ++a) {
    const double period = layout.axis_periods[a];
    if (period == 0) continue;
    if (unwrapped.empty()) unwrapped.assign(keys.begin(), keys.end());
    const double radian = period / (2 * std::numbers::pi);
    double sines = 0, cosines = 0;
    for (const auto& [point, weight] : keys)
      sines += weight * std::sin(point[a] / radian),
          cosines += weight * std::cos(point[a] / radian);
    const double middle = radian * std::atan2(sines, cosines);
    for (Key& key : unwrapped) key.point[a] = middle + wrapped(key.point[a] - middle, period);
  }
  const Spread spread = spread_of(unwrapped.empty() ? keys : unwrapped);
  Frame frame{spread.mean};
  for (int a = 0; a < layout.coordinates; ++a) {
    const double period = layout.axis_periods[a], deviation = std::sqrt(spread.variance[a]);
    frame.scale[a] = period > 0 ? std::min(deviation, widest_share_of_period * period) : deviation;
  }
  return frame;
}

Partition::Partition(std::vector<Key> keys, const Layout& layout, std::size_t most, double least)
    : frame_(frame_of(keys, layout)), periods_(layout.axis_periods) {
  for (int a = 0; a < layout.coordinates; ++a)
    if (periods_[a] > 0) periodic_axes_.push_back(a);
  for (Key& key : keys) wrap(key.point);
  const Point scale = decorrelate(keys, layout.coordinates);

  std::priority_queue<Candidate> queue;
  const auto add_leaf = [&](std::span<Key> members, int depth) {
    Candidate leaf{.keys = members, .node = static_cast<int>(nodes_.size()), .depth = depth};
    nodes_.push_back({infinity, 0, leaf.node});
    depth_ = std::max(depth_, depth);
    const Spread spread = spread_of(members);
    double widest = 0;
    for (int a = 0; a < layout.coordinates; ++a) {
      if (scale[a] == 0) continue;
      const double variance = spread.variance[a] / (scale[a] * scale[a]);
      leaf.scatter += spread.weight * variance;
      if (variance > widest * (1 + tie_margin)) widest = variance, leaf.axis = a;
    }
    leaf.cut = spread.mean[leaf.axis] + tie_margin * std::sqrt(spread.variance[leaf.axis]);
    leaf.scatter *= 1 + tie_margin * leaf.node;
    if (widest > tie_margin * tie_margin && spread.weight >= least) queue.push(leaf);
  };

  add_leaf(keys, 0);
  for (size_ = 1; size_ < most && !queue.empty();) {
    const Candidate leaf = queue.top();
    queue.pop();
    std::size_t below = 0;  // A partition without branches, which would be mispredicted.
    for (Key& key : leaf.keys) {
      const bool stays = key.point[leaf.axis] < leaf.cut;
      std::swap(key, leaf.keys[below]);
      below += stays;
    }
    if (below == 0 || below == leaf.keys.size()) continue;
    nodes_[leaf.node] = {leaf.cut, leaf.axis, static_cast<int>(nodes_.size())};
    add_leaf(leaf.keys.first(below), leaf.depth + 1);
    add_leaf(leaf.keys.subspan(below), leaf.depth + 1);
    ++size_;
  }
  for (int cell = 0; const Node& node : nodes_)
    cell_of_node_.push_back(node.cut == infinity ? cell++ : -1);
}

// Gram and Schmidt's method, for the pairs of axes that are strongly correlated.
Point Partition::decorrelate(std::span<Key> keys, int coordinates) {
  Point scale = frame_.scale;
  for (int a = 1; a < coordinates; ++a) {
    for (int b = 0; b < a && periods_[a] == 0; ++b) {
      if (periods_[b] > 0 || scale[a] == 0 || scale[b] == 0) continue;
      double total = 0, product = 0;
      for (const auto& [point, weight] : keys) {
        total += weight;
        product += weight * (point[a] - frame_.centre[a]) / scale[a] *
                   (point[b] - frame_.centre[b]) / scale[b];
      }
      const double correlation = product / total, rest = 1 - correlation * correlation;
      if (std::abs(correlation) < strong_correlation || rest < tie_margin) continue;
      const Shear& shear = shears_.emplace_back(Shear{a, b, correlation * scale[a] / scale[b]});
      for (Key& key : keys) apply(shear, key.point);
      scale[a] *= std::sqrt(rest);
    }
  }
  return scale;
}

void Partition::wrap(Point& point) const {
  for (const int a : periodic_axes_)
    point[a] = frame_.centre[a] + wrapped(point[a] - frame_.centre[a], periods_[a]);
}

// All the points descend a level at a time, so that no step waits for the one before it.
void Partition::locate(Point* points, std::size_t count, int* cells) const {
  if (!periodic_axes_.empty())
    for (std::size_t i = 0; i < count; ++i) wrap(points[i]);
  for (const Shear& shear : shears_)
    for (std::size_t i = 0; i < count; ++i) apply(shear, points[i]);
  std::fill_n(cells, count, 0);
  const Node* nodes = nodes_.data();
  for (int level = 0; level < depth_; ++level) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      const Node& node = nodes[cells[i]];
      cells[i] = node.next + (points[i][node.axis] >= node.cut);
    }
  }
  for (std::size_t i = 0; i < count; ++i) cells[i] = cell_of_node_[cells[i]];
}

}  // namespace driftgp::detail::field
