#include "inference/tridiagonal.hpp"

#include <algorithm>
#include <cmath>

#include "support/dispatch.hpp"

namespace driftgp::detail {
namespace {

/// sum = Σ weights[i] · row i, over the rows from `first`.
void combine_rows(double* __restrict sum, const RowMatrix& rows, const double* weights,
                  Index first) {
  const Index width = rows.cols();
  std::fill_n(sum, width, 0);
  for (Index i = first; i < rows.rows(); ++i) {
    const double *row = &rows(i, 0), weight = weights[i];
    for (Index j = 0; j < width; ++j) sum[j] += weight * row[j];
  }
}

}  // namespace

Tridiagonal::Tridiagonal(const RowMatrix& matrix)
    : diagonal(matrix.rows()), beside(VectorXd::Zero(matrix.rows())) {
  // Whole rows, padded with zeros to whole registers, are faster than their changing parts.
  const Index size = matrix.rows(), width = (size + 7) / 8 * 8;
  reflections_.setZero(size, width);
  reflections_.leftCols(size) = matrix;
  VectorXd work(width);
  dispatch([&](auto) {
    double* __restrict w = work.data();
    for (Index k = 0; k < size; ++k) {
      double* __restrict v = &reflections_(k, 0);
      diagonal[k] = v[k];
      std::fill_n(v, k + 1, 0);
      double square = 0, along = 0;
      for (Index j = k + 1; j < size; ++j) square += v[j] * v[j];
      if (!(square > 1e-280)) {
        std::fill_n(v, size, 0);
        continue;
      }
      beside[k] = -std::copysign(std::sqrt(square), v[k + 1]);
      const double scale = 1 / std::sqrt(square - beside[k] * v[k + 1]);
      v[k + 1] -= beside[k];
      for (Index j = 0; j < width; ++j) v[j] *= scale;
      // A loses v wᵀ + w vᵀ, with w = A v - ½ (vᵀ A v) v.
      combine_rows(w, reflections_, v, k + 1);
      for (Index j = k + 1; j < size; ++j) along += v[j] * w[j];
      for (Index j = 0; j < width; ++j) w[j] -= along / 2 * v[j];
      for (Index i = k + 1; i < size; ++i) {
        double* __restrict row = &reflections_(i, 0);
        const double vi = v[i], wi = w[i];
        for (Index j = 0; j < width; ++j) row[j] -= vi * w[j] + wi * v[j];
      }
    }
  });
}

RowMatrix Tridiagonal::rotated(RowMatrix columns) const {
  const Index size = columns.rows(), width = columns.cols();
  VectorXd work(width);
  dispatch([&](auto) {
    double* __restrict w = work.data();
    for (Index k = 0; k + 1 < size; ++k) {
      const double* v = &reflections_(k, 0);
      if (width == 1) {
        double* values = columns.data();
        double along = 0;
        for (Index i = k + 1; i < size; ++i) along += v[i] * values[i];
        for (Index i = k + 1; i < size; ++i) values[i] -= along * v[i];
        continue;
      }
      combine_rows(w, columns, v, k + 1);
      for (Index i = k + 1; i < size; ++i) {
        double* __restrict row = &columns(i, 0);
        const double vi = v[i];
        for (Index j = 0; j < width; ++j) row[j] -= vi * w[j];
      }
    }
  });
  return columns;
}

}  // namespace driftgp::detail
