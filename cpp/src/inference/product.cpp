#include "inference/product.hpp"

#include "support/lanes.hpp"

namespace driftgp::detail {
namespace {

using Operand = Eigen::Ref<const RowMatrix>;

/// One tile of the product, kept in registers. A tile that would overhang moves back instead.
template <int Rows, int Registers, int N>
void fill_tiles(const Operand& a, const Operand& b, RowMatrix& product) {
  for (Index next_row = 0; next_row < a.cols(); next_row += Rows) {
    for (Index next_column = 0; next_column < b.cols(); next_column += Registers * N) {
      const Index row = std::min(next_row, a.cols() - Rows);
      const Index column = std::min(next_column, b.cols() - Registers * N);
      Lanes<N> sums[Rows][Registers]{};
      const double *left = a.data() + row, *right = b.data() + column;
      for (Index k = 0; k < a.rows(); ++k) {
#pragma GCC unroll 4
        for (int j = 0; j < Registers; ++j) {
          const auto values = Lanes<N>::load(right + k * b.outerStride() + j * N).values;
#pragma GCC unroll 4
          for (int i = 0; i < Rows; ++i)
            sums[i][j].values += left[k * a.outerStride() + i] * values;
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < Rows; ++i)
#pragma GCC unroll 4
        for (int j = 0; j < Registers; ++j) sums[i][j].store(&product(row + i, column + j * N));
    }
  }
}

}  // namespace

RowMatrix inner(const Operand& a, const Operand& b) {
  if (a.cols() < 4 || b.cols() < 16 || a.rows() == 0) return a.transpose() * b;
  RowMatrix product(a.cols(), b.cols());
  dispatch([&](auto lanes) { fill_tiles<4, 2, lanes>(a, b, product); });
  return product;
}

}  // namespace driftgp::detail
