#include "inference/product.hpp"

#include "support/strips.hpp"

namespace driftgp::detail {
namespace {

/// The sums of this many rows of a strip fill three quarters of the registers.
constexpr int tile_rows = 6;

template <class Columns>
void fill_strip(Columns strip, Index height, Eigen::Ref<RowMatrix>& to, const Strided& a,
                const ByRows& b) {
  const Index depth = b.rows(), stride = b.outerStride(), across = a.across;
  const Columns from_zero{0, strip.end - strip.first};
  for (Index first = 0; first < height; first += tile_rows) {
    // A tile that would overhang repeats the last row instead.
    Index rows[tile_rows];
    decltype(strip.zero()) sums[tile_rows];
#pragma GCC unroll 8
    for (int i = 0; i < tile_rows; ++i)
      rows[i] = std::min(first + i, height - 1), sums[i] = strip.zero();
    const double *left = a.data, *right = b.data() + strip.first;
    for (Index k = 0; k < depth; ++k, left += across, right += stride) {
      const auto values = from_zero.load(right);
#pragma GCC unroll 8
      for (int i = 0; i < tile_rows; ++i) sums[i] = sums[i] + left[rows[i] * a.down] * values;
    }
#pragma GCC unroll 8
    for (int i = 0; i < tile_rows; ++i) strip.store(&to(rows[i], 0), sums[i]);
  }
}

/// Of a `symmetric` product, each strip is summed only down to the diagonal.
void fill(Eigen::Ref<RowMatrix> to, const Strided& a, const ByRows& b, bool symmetric) {
  dispatch([&](auto lanes) {
    // Only the widest set has 32 registers.
    for_each_strip<lanes, lanes == 8 ? 4 : 2>(0, b.cols(), [&](auto strip) {
      fill_strip(strip, symmetric ? strip.end : a.rows, to, a, b);
      for (Index i = strip.first; symmetric && i < strip.end; ++i)
        for (Index j = 0; j < strip.first; ++j) to(i, j) = to(j, i);
    });
  });
}

}  // namespace

void multiply(Eigen::Ref<RowMatrix> to, const Strided& a, const ByRows& b) {
  fill(to, a, b, false);
}

RowMatrix symmetric_inner(const ByRows& a, const ByRows& b) {
  RowMatrix result(a.cols(), b.cols());
  fill(result, a.transpose(), b, true);
  return result;
}

RowMatrix product(const Strided& a, const ByRows& b) {
  RowMatrix result(a.rows, b.cols());
  multiply(result, a, b);
  return result;
}

}  // namespace driftgp::detail
