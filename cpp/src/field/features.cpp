#include "field/features.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <utility>

#include "support/lanes.hpp"

namespace driftgp::detail::field {
namespace {

constexpr int highest_degree = 3;
constexpr double turn = 2 * std::numbers::pi;

/// Every term that agrees with `term` before `axis` and has `degree` left for the rest.
void list_terms(Term term, int axis, int degree, std::span<const double> periods,
                std::vector<Term>& terms) {
  if (axis == std::ssize(periods)) {
    if (degree > 0) return;
    terms.push_back(term);
    if ((term.sine = term.is_wave())) terms.push_back(term);
    return;
  }
  const bool periodic = periods[axis] > 0;
  // k and -k give the same functions, so the first entry of k is positive.
  for (int n = degree, last = periodic && term.is_wave() ? -degree : 0; n >= last; --n) {
    (periodic ? term.waves : term.powers)[axis] = n;
    list_terms(term, axis + 1, degree - std::abs(n), periods, terms);
  }
}

using Padded = std::array<std::array<double, most_coordinates + 1>, most_coordinates + 1>;

/// Isserlis' theorem for three factors.
template <class T>
T third_moment(const T* mean, const Padded& covariance, const std::array<int, 3>& axes) {
  const auto [i, j, k] = axes;
  return mean[i] * (mean[j] * mean[k] + covariance[j][k]) + covariance[i][j] * mean[k] +
         covariance[i][k] * mean[j];
}

}  // namespace

int Term::degree() const {
  int sum = 0;
  for (int a = 0; a < most_coordinates; ++a) sum += powers[a] + std::abs(waves[a]);
  return sum;
}

Features::Features(const FieldBasis& basis) : dimension_(basis.scale.size()) {
  for (int a = 0; a < dimension_; ++a) periods_[a] = basis.period[a] / basis.scale[a];
  for (int degree = 0; degree <= highest_degree; ++degree)
    list_terms({}, 0, degree, basis.period, terms_);
  for (const Term& term : terms_) {
    auto next = factors_.emplace_back(std::array{dimension_, dimension_, dimension_}).begin();
    for (int a = 0; a < dimension_; ++a) next = std::fill_n(next, term.powers[a], a);
  }
  for (int a = 0; a < dimension_; ++a) {
    for (Term term : terms_) {
      double factor = term.powers[a]--;
      if (periods_[a] > 0) {
        factor = (term.sine ? turn : -turn) * term.waves[a] / periods_[a];
        term.powers[a] = 0, term.sine = !term.sine;
      }
      const auto index = factor == 0 ? 0 : std::ranges::find(terms_, term) - terms_.begin();
      slopes_.push_back({factor, static_cast<int>(index)});
    }
  }
  size_ = terms_.size();
  for (const auto& [widths, centres] : basis.bumps) {
    Block block{.axes = {}, .first = size_, .size = std::ssize(centres) / dimension_};
    for (int a = 0; a < dimension_; ++a) {
      if (widths[a] == 0) continue;
      block.widths[block.axes.size()] = widths[a];
      block.axes.push_back(a);
      for (Index k = 0; k < block.size + 8; ++k)
        block.centres.push_back(k < block.size ? centres[k * dimension_ + a] : 0);
    }
    size_ += block.size;
    blocks_.push_back(std::move(block));
  }
}

Index Features::rows(int derivatives) const {
  return 1 + (derivatives > 0) * dimension_ + (derivatives > 1) * dimension_ * (dimension_ + 1) / 2;
}

void Features::expect_terms(const Point& mean, const Small* covariance, int derivatives,
                            double* out) const {
  const int D = dimension_;
  Padded spread{};
  double real[most_coordinates + 1];
  for (int a = 0; a < D; ++a) {
    real[a] = mean[a];
    for (int b = 0; covariance && b < D; ++b) spread[a][b] = (*covariance)(a, b);
  }
  real[D] = 1;
  const std::size_t count = terms_.size();
  for (std::size_t t = 0; t < count; ++t) {
    if (t + 1 == count || !terms_[t + 1].sine) {
      out[t] = third_moment(real, spread, factors_[t]);
      continue;
    }
    Point k{};
    for (int a = 0; a < D; ++a)
      k[a] = periods_[a] > 0 ? turn * terms_[t].waves[a] / periods_[a] : 0;
    std::complex<double> shifted[most_coordinates + 1];
    double phase = 0, variance = 0;
    for (int a = 0; a < D; ++a) {
      double shift = 0;
      for (int b = 0; b < D; ++b) shift += spread[a][b] * k[b];
      shifted[a] = {mean[a], shift}, phase += k[a] * mean[a], variance += k[a] * shift;
    }
    shifted[D] = 1;
    const auto value = std::polar(std::exp(-std::max(variance, -1.) / 2), phase) *
                       third_moment(shifted, spread, factors_[t]);
    out[t] = value.real(), out[++t] = value.imag();
  }
  Index row = 1;
  const auto differentiate = [&](const double* from, int axis) {
    double* to = out + stride() * row++;
    for (std::size_t t = 0; t < count; ++t)
      to[t] = slope(t, axis).factor * from[slope(t, axis).term];
  };
  for (int a = 0; derivatives > 0 && a < D; ++a) differentiate(out, a);
  for (int a = 0; derivatives > 1 && a < D; ++a)
    for (int b = a; b < D; ++b) differentiate(out + stride() * (1 + a), b);
}

// With P = (ℓ² + Σ)⁻¹ and r = P (μ - c), the mean φ has the gradient -φ r and the Hessian
// φ (r rᵀ - P). The last register runs over into the next block, which is written later.
template <int N, int Axes>
void Features::expect_bumps(const Block& block, const Point& mean, const Small* covariance,
                            int derivatives, double* out) const {
  using L = Lanes<N>;
  constexpr int most = Axes ? Axes : most_coordinates;
  const int axes = Axes ? Axes : block.axes.size(), D = dimension_;
  double precision[most][most], place[most], period[most], frequency[most], shrinkage = 1;
  for (int a = 0; a < axes; ++a) {
    for (int b = 0; b < axes; ++b)
      precision[a][b] = covariance ? (*covariance)(block.axes[a], block.axes[b]) : 0;
    precision[a][a] += block.widths[a] * block.widths[a];
    place[a] = mean[block.axes[a]], period[a] = periods_[block.axes[a]];
    frequency[a] = period[a] > 0 ? 1 / period[a] : 0;
  }
  for (int k = 0; k < axes; ++k) {  // Gauss-Jordan inversion in place.
    const double square = block.widths[k] * block.widths[k];
    const double inverse = 1 / std::max(precision[k][k], square / 2);
    shrinkage *= square * inverse, precision[k][k] = 1;
    for (int b = 0; b < axes; ++b) precision[k][b] *= inverse;
    for (int a = 0; a < axes; ++a) {
      if (a == k) continue;
      const double factor = std::exchange(precision[a][k], 0);
      for (int b = 0; b < axes; ++b) precision[a][b] -= factor * precision[k][b];
    }
  }
  const double height = std::sqrt(shrinkage);
  const Index size = block.size, spacing = stride(), row_count = rows(derivatives);
  const double* centres = block.centres.data();
  Index first_row[most], second_row[most];  // The row (a, b) is second_row[a] + first_row[b].
  for (int a = 0; a < axes; ++a) {
    const int axis = block.axes[a];
    first_row[a] = (1 + axis) * spacing;
    second_row[a] = (D + axis * D - axis * (axis + 1) / 2) * spacing;
  }
  out += block.first;
  for (Index k = 0; k < size; k += N) {
    L offset[most], pull[most], distance = 0.;
    for (int a = 0; a < axes; ++a) {
      constexpr double rounder = 0x1.8p52;
      offset[a] = place[a] - L::load(centres + a * (size + 8) + k);
      if (period[a] > 0) offset[a] -= period[a] * (offset[a] * frequency[a] + rounder - rounder);
    }
    for (int a = 0; a < axes; ++a) {
      pull[a] = precision[a][0] * offset[0];
      for (int b = 1; b < axes; ++b) pull[a] += precision[a][b] * offset[b];
      distance += pull[a] * offset[a];
    }
    // Products of smaller values would be denormal, and slow.
    const L value = height * exp(-0.5 * lesser(distance, L(200.)));
    value.store(out + k);
    for (Index row = 1; axes < D && row < row_count; ++row) L(0.).store(out + row * spacing + k);
    for (int a = 0; derivatives > 0 && a < axes; ++a) {
      (-value * pull[a]).store(out + first_row[a] + k);
      for (int b = a; derivatives > 1 && b < axes; ++b)
        (value * (pull[a] * pull[b] - precision[a][b]))
            .store(out + second_row[a] + first_row[b] + k);
    }
  }
}

void Features::expect(const Point& mean, const Small* covariance, int derivatives, Index count,
                      double* out) const {
  expect_terms(mean, covariance, derivatives, out);
  dispatch([&](auto lanes) {
    for (const Block& block : blocks_) {
      if (block.first >= count) break;
      if (block.axes.size() == 1)
        expect_bumps<lanes, 1>(block, mean, covariance, derivatives, out);
      else if (block.axes.size() == 2)
        expect_bumps<lanes, 2>(block, mean, covariance, derivatives, out);
      else
        expect_bumps<lanes, 0>(block, mean, covariance, derivatives, out);
    }
  });
}

void contract(const double* values, Index rows, Index stride, std::span<const double> weights,
              double* out) {
  dispatch([=](auto lanes) {
    using L = Lanes<lanes>;
    const Index size = weights.size(), whole = size / lanes * lanes;
    for (Index row = 0; row < rows; ++row) {
      const double* features = values + row * stride;
      L sums = 0.;
      for (Index k = 0; k < whole; k += lanes) sums += L::load(features + k) * L::load(&weights[k]);
      double sum = 0;
      for (Index k = whole; k < size; ++k) sum += features[k] * weights[k];
      for (int lane = 0; lane < lanes; ++lane) sum += sums[lane];
      out[row] = sum;
    }
  });
}

}  // namespace driftgp::detail::field
