#include "inference/factor.hpp"

#include <bit>
#include <cmath>

#include "support/strips.hpp"

namespace driftgp::detail {
namespace {

/// Takes the rows above `row` out of it, each times its entry in the `pivot` column, and scales it.
/// Columns before `first` are left as they are.
template <int N>
void eliminate(const Panel& work, Index row, Index pivot, Index first, double scale) {
  for_each_wide_strip<N>(first / N * N, work.width(), [&](auto strip) {
    // Two sums hide the latency of each.
    auto even = strip.load(work[row]), odd = strip.zero();
    for (Index k = 0; k + 1 < row; k += 2) {
      even = even - work[k][pivot] * strip.load(work[k]);
      odd = odd - work[k + 1][pivot] * strip.load(work[k + 1]);
    }
    if (row % 2) odd = odd - work[row - 1][pivot] * strip.load(work[row - 1]);
    strip.store(work[row], scale * (even + odd));
  });
}

}  // namespace

Whitened whiten(const ByRows& matrix, const ByRows& rows, double shift, double least) {
  // Elimination turns [matrix | rows] into [Lᵀ | L⁻¹ rows]. The last row holds the pivots.
  const Index size = matrix.rows();
  Panel work(size + 1, size + rows.cols());
  work.clear();
  work.matrix().topLeftCorner(size, size + rows.cols()) << matrix, rows;
  double* pivots = work[size];
  Eigen::Map<VectorXd>(pivots, size) = matrix.diagonal().array() + shift;
  ArrayXd scales(size);
  dispatch([&](auto lanes) {
    using Values = Lanes<lanes>;
    for (Index i = 0; i < size; ++i) {
      scales[i] = 1 / std::sqrt(std::max(pivots[i], least));
      eliminate<lanes>(work, i, i, i, scales[i]);
      for (Index j = i / lanes * lanes; j < size; j += lanes) {
        const Values entry = Values::load(work[i] + j);
        (Values::load(pivots + j) - entry * entry).store(pivots + j);
      }
    }
  });
  return {work.matrix().block(0, size, size, rows.cols()), -scales.log().sum()};
}

RowMatrix root_rows(const ByRows& covariance) {
  constexpr double rounding = 1e-13;
  const Index size = covariance.rows();
  Panel work(size + 3, size);
  work.clear();
  // The search for a pivot carries its column in the lowest bits of its share.
  const std::uint64_t mask = std::bit_ceil<std::uint64_t>(work.width()) - 1;
  double *remaining = work[size], *weights = work[size + 1], *labels = work[size + 2];
  for (Index j = 0; j < size; ++j) {
    remaining[j] = covariance(j, j), weights[j] = remaining[j] > 1e-300 ? 1 / remaining[j] : 0;
    labels[j] = std::bit_cast<double>(mask - j);
  }
  if (!std::isfinite(covariance.diagonal().sum())) return RowMatrix(0, size);
  Index rank = 0;
  dispatch([&](auto lanes) {
    using Values = Lanes<lanes>;
    for (; rank < size; ++rank) {
      Values best = 0.0;
      for (Index j = 0; j < size; j += lanes) {
        const Values entry = Values::load(work[std::max<Index>(rank - 1, 0)] + j);
        const Values left = Values::load(remaining + j) - entry * entry;
        left.store(remaining + j);
        const auto share = (left * Values::load(weights + j)).bits();
        best = greater(best, Values::from_bits((share & ~mask) | Values::load(labels + j).bits()));
      }
      const double share = reduce(best, [](auto a, auto b) { return greater(a, b); });
      const Index pivot = mask - (std::bit_cast<std::uint64_t>(share) & mask);
      if (!(share > rounding) || pivot >= size) return;
      for_each_strip<lanes>(0, size, [&](auto strip) {
        strip.store(work[rank], strip.load(covariance.row(pivot).data()));
      });
      eliminate<lanes>(work, rank, pivot, 0, 1 / std::sqrt(remaining[pivot]));
    }
  });
  return work.matrix().topLeftCorner(rank, size);
}

}  // namespace driftgp::detail
