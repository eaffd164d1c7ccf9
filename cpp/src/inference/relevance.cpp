#include "inference/relevance.hpp"

#include <algorithm>
#include <cmath>

#include "inference/factor.hpp"

namespace driftgp::detail {
namespace {

constexpr Index panel = 32;               // Rows that are factored at once, between products.
constexpr double longest_move = 2.5;      // Of a log variance in one step.
constexpr double least_variance = 1e-18;  // Relative to the ceiling.
constexpr double ridge = 0.03;  // Keeps the step finite where two groups explain the same thing.

/// The rows of the next panel. A short remainder joins it, since `inner` is slow on narrow ones.
Index panel_at(Index first, Index size) {
  return size - first < 3 * panel / 2 ? size - first : panel;
}

/// aᵀ a for a lower triangular a, whose zeros are skipped.
RowMatrix triangular_gram(const RowMatrix& a) {
  const Index size = a.cols();
  RowMatrix product(size, size);
  for (Index first = 0, rows; first < size; first += rows) {
    rows = panel_at(first, size);
    const Index depth = a.rows() - first;
    const RowMatrix part =
        inner(a.block(first, first, depth, rows), a.block(first, 0, depth, first + rows));
    product.block(first, 0, rows, first + rows) = part;
    product.block(0, first, first, rows) = part.leftCols(first).transpose();
  }
  return product;
}

VectorXd times(const RowMatrix& transposed, const VectorXd& x) {
  VectorXd product = VectorXd::Zero(transposed.cols());
  for (Index i = 0; i < x.size(); ++i) product += x[i] * transposed.row(i).transpose();
  return product;
}

/// (L Lᵀ)⁻¹ x, given L⁻¹.
VectorXd solve(const RowMatrix& root, const VectorXd& x) {
  VectorXd half(x.size());
  for (Index i = 0; i < x.size(); ++i) half[i] = root.row(i).head(i + 1).dot(x.head(i + 1));
  return times(root, half);
}

/// Moves the variances a step, unless that gains less than `tolerance`. Returns whether it did.
bool update(const RowMatrix& shrinkage, const VectorXd& whitened, std::span<Group> groups,
            double ceiling, double tolerance) {
  const Index count = groups.size();
  std::vector<Index> starts{0};
  for (const Group& group : groups) starts.push_back(starts.back() + group.size);
  RowMatrix curvature(count, count);
  VectorXd slope(count), squares(shrinkage.cols());
  for (Index g = 0; g < count; ++g) {
    double freedom = 0;
    squares.setZero();
    for (Index i = starts[g]; i < starts[g + 1]; ++i) {
      freedom += shrinkage(i, i);
      squares += shrinkage.row(i).transpose().cwiseAbs2();
    }
    for (Index h = 0; h < count; ++h)
      curvature(g, h) = squares.segment(starts[h], groups[h].size).sum();
    groups[g].resolved = curvature(g, g);
    freedom = std::max(freedom, 1e-9);
    const double energy =
        whitened.segment(starts[g], groups[g].size).squaredNorm() + groups[g].floor;
    slope[g] = freedom * std::log(energy / freedom);
    if (groups[g].variance >= ceiling) slope[g] = std::min(slope[g], 0.);
    const double unresolved = std::max(freedom - curvature(g, g), 0.);
    curvature(g, g) += groups[g].floor / energy * unresolved + ridge * freedom;
  }
  const VectorXd move = solve(inverse_root(curvature, 1e-12), slope);
  if (slope.dot(move) / 4 < tolerance) return false;
  for (Index g = 0; g < count; ++g) {
    const double factor = std::exp(std::clamp(move[g], -longest_move, longest_move));
    groups[g].variance = std::clamp(groups[g].variance * factor, least_variance * ceiling, ceiling);
  }
  return true;
}

}  // namespace

// A panel of rows at a time: those of Lᵀ overwrite the matrix, and those of L⁻¹ follow from them.
RowMatrix inverse_root(RowMatrix matrix, double least) {
  const Index size = matrix.rows();
  RowMatrix root = RowMatrix::Zero(size, size);
  for (Index first = 0, rows; first < size; first += rows) {
    rows = panel_at(first, size);
    const Index rest = size - first - rows;
    const auto above = matrix.block(0, first, first, rows);
    auto own = matrix.block(first, first, rows, rows + rest);
    if (first > 0) own -= inner(above, matrix.block(0, first, first, rows + rest));
    const RowMatrix corner =
        whiten(own.leftCols(rows), RowMatrix::Identity(rows, rows), 0, least).rows.transpose();
    if (rest > 0) own.rightCols(rest) = inner(corner, own.rightCols(rest));
    root.block(first, first, rows, rows) = corner.transpose();
    for (Index column = 0; column < first; column += panel) {
      const Index depth = first - column;
      root.block(first, column, rows, panel) =
          -inner(corner, inner(above.bottomRows(depth), root.block(column, column, depth, panel)));
    }
  }
  return root;
}

VectorXd deviations_of(std::span<const Group> groups) {
  std::vector<double> each;
  for (const Group& group : groups) each.insert(each.end(), group.size, std::sqrt(group.variance));
  return Eigen::Map<VectorXd>(each.data(), each.size());
}

Weights learn_weights(const RowMatrix& information, const VectorXd& score, std::span<Group> groups,
                      double ceiling, int steps, double tolerance) {
  for (int step = 0;; ++step) {
    const VectorXd deviation = deviations_of(groups);
    RowMatrix precision = deviation.asDiagonal() * information * deviation.asDiagonal();
    precision.diagonal().array() += 1;
    const RowMatrix root = inverse_root(std::move(precision), 1);
    const VectorXd whitened = solve(root, deviation.cwiseProduct(score));
    RowMatrix shrinkage = triangular_gram(root);
    shrinkage *= -1;
    shrinkage.diagonal().array() += 1;
    if (!update(shrinkage, whitened, groups, ceiling, tolerance) || step == steps)
      return {deviation.cwiseProduct(whitened), root * deviation.asDiagonal(), shrinkage.trace()};
  }
}

}  // namespace driftgp::detail
