#include "inference/tridiagonal.hpp"

#include <cmath>
#include <functional>
#include <utility>

namespace driftgp::detail {
namespace {

/// A register loaded from `steps + line - k` is 1 from its lane k on, and 0 before.
constexpr double steps[]{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};

}  // namespace

Tridiagonal::Tridiagonal(Panel bordered, Index size)
    : size_(size), reflections_(std::move(bordered)), entries_(5, size + 1) {
  entries_.clear();
  dispatch([&](auto lanes) { reflect_all<lanes>(); });
}

// Reflection k takes x, the part of row k from column k on, to a multiple of its first axis e. Then
// A loses u wᵀ + w uᵀ, with p = τ A u and w = p - ½ τ (u · p) u. One pass over the rows both takes
// off what the last reflection left and forms A x, from which A u = A x - link · A e.
template <int N>
void Tridiagonal::reflect_all() {
  using Values = Lanes<N>;
  const Panel& rows = reflections_;
  const Index end = (size_ + N - 1) / N * N;
  double *w = entries_[3], *p = entries_[4];
  for (Index k = 0; k < size_; ++k) {
    const Index first = k / N * N;
    const double* last = rows[k - (k > 0)];
    double* x = rows[k];
    const double last_here = k > 0 ? last[k - 1] : 0, w_here = k > 0 ? w[k - 1] : 0;
    const Values from_k = Values::load(steps + Panel::line - k % N);
    const Values axis = from_k - Values::load(steps + Panel::line - k % N - 1);
    if (k > 0) entries_[0][k - 1] = x[k - 1] - 2 * last_here * w_here;
    Values squares = 0.0, kept = from_k;
    for (Index j = first; j < end; j += N, kept = 1.0) {
      const Values part = kept * (Values::load(x + j) - Values::load(w + j) * last_here -
                                  Values::load(last + j) * w_here);
      squares += part * part;
      part.store(x + j);
    }
    const double square = reduce(squares, std::plus{});
    const double link = entries_[1][k] = -std::copysign(std::sqrt(square), x[k]);
    const double tau = entries_[2][k] = square > 1e-200 ? 1 / (square - link * x[k]) : 0;

    for_each_wide_strip<N>(first, end, [&](auto strip) {
      const auto all_last = strip.load(last), all_w = strip.load(w);
      auto sum = strip.zero();
      for (Index i = size_; i-- > k;) {
        const auto row = strip.load(rows[i + 1]) - last[i] * all_w - w[i] * all_last;
        sum = sum + x[i] * row;
        strip.store(rows[i + 1], row);
      }
      strip.store(p, tau * (sum - link * strip.load(rows[k + 1])));
    });
    (Values::load(x + first) - axis * link).store(x + first);
    Values products = 0.0;
    for (Index j = first; j < end; j += N) products += Values::load(x + j) * Values::load(p + j);
    const double along = tau / 2 * reduce(products, std::plus{});
    for (Index j = first; j < end; j += N)
      (Values::load(p + j) - Values::load(x + j) * along).store(w + j);
  }
  if (const Index k = size_ - 1; k >= 0) entries_[0][k] = rows[k + 1][k] - 2 * rows[k][k] * w[k];
}

// One pass applies a reflection and forms the product with the next.
void Tridiagonal::rotate(const Panel& rows) const {
  dispatch([&](auto lanes) {
    for_each_wide_strip<lanes>(0, rows.width(), [&](auto strip) {
      auto sum = strip.zero();
      for (Index i = 0; i < size_; ++i) sum = sum + reflections_[0][i] * strip.load(rows[i]);
      for (Index k = 0; k < size_; ++k) {
        const double *u = reflections_[k], *next = reflections_[k + 1];
        const auto along = entries_[2][k] * sum;
        strip.store(rows[k], strip.load(rows[k]) - u[k] * along);
        sum = strip.zero();
        for (Index i = k + 1; i < size_; ++i) {
          const auto row = strip.load(rows[i]) - u[i] * along;
          sum = sum + next[i] * row;
          strip.store(rows[i], row);
        }
      }
    });
  });
}

}  // namespace driftgp::detail
