// The Matérn prior with ν = D - ½ as a Markov process, for σ = 1 and in the distance u = λx.
//
// The process obeys (∂ + 1)ᴰ f = white noise. It has two states:
//
//   derivatives  s_j = ∂ʲ f         what a Posterior holds
//   cascade      z_j = (∂ + 1)ʲ f   what the filters run on
//
// In the cascade, ∂z_j = z_{j+1} - z_j, so over a gap u, with a = D - 1 - i and b = D - 1 - j,
//
//   A_ij = e⁻ᵘ uʲ⁻ⁱ / (j - i)!      Q_ij = q G_{a+b} / (a! b!)      G_k = ∫₀ᵘ tᵏ e⁻²ᵗ dt.
//
// Every term is positive, so each entry keeps its relative accuracy at any gap, whereas
// Q = P∞ - A P∞ Aᵀ cancels at small ones. The scalar T is double or Lanes.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>

#include "support/lanes.hpp"

template <int N>
struct Eigen::NumTraits<driftgp::detail::Lanes<N>> : Eigen::NumTraits<double> {
  using Real = driftgp::detail::Lanes<N>;
  using NonInteger = Real;
  using Nested = Real;
  using Literal = Real;
};

/// Unrolls a loop over the state, so that small matrices stay in registers.
#define DRIFTGP_UNROLL _Pragma("GCC unroll 8")

namespace driftgp::detail {

template <int D, class T = double>
using Vector = Eigen::Matrix<T, D, 1>;
template <int D, class T = double>
using Matrix = Eigen::Matrix<T, D, D>;

inline int state_size(double nu) { return static_cast<int>(nu + 0.5); }

/// λ = √(2ν) / ℓ
inline double decay_rate(double nu, double lengthscale) { return std::sqrt(2 * nu) / lengthscale; }

/// Calls `function(std::integral_constant<int, D>{})` for the state size D of `nu`.
template <class Function>
auto with_state_size(double nu, Function&& function) {
  if (nu < 1) return function(std::integral_constant<int, 1>{});
  if (nu < 2) return function(std::integral_constant<int, 2>{});
  if (nu < 3) return function(std::integral_constant<int, 3>{});
  return function(std::integral_constant<int, 4>{});
}

inline constexpr std::array<double, 8> factorial{1, 1, 2, 6, 24, 120, 720, 5040};

/// q, the spectral density of the white noise that gives f unit variance.
constexpr double noise_density(int size) {
  return (1 << (2 * size - 1)) * factorial[size - 1] * factorial[size - 1] /
         factorial[2 * size - 2];
}

/// A and Q of the cascade over one gap, as the few numbers that they are made of.
template <int D, class T = double>
class CascadeStep {
 public:
  CascadeStep() = default;
  /// Any gap from 0 to infinity.
  explicit CascadeStep(const T& gap) { all_less(gap, short_gap) ? set_short(gap) : set(gap); }

  void set(const T& gap) {
    // G_top by its series, or as the whole integral less the tail where that does not cancel.
    constexpr auto series = exponential_series<25>(2, top + 1);
    constexpr auto head = exponential_series<top + 1>(2);
    const T u = lesser(gap, T(forgetting_gap));
    const T decay = exp(-u), squared = decay * decay;
    const T near = power(u, top + 1) * squared * polynomial(u, series) * (1. / (top + 1));
    const T far = (1 - squared * polynomial(u, head)) * (factorial[top] / (2 << top));
    fill(u, decay, if_less(u, T(D / 2.), near, far));
  }

  /// Below this gap, a few terms of each series are exact to rounding.
  static constexpr double short_gap = 0x1p-9;
  void set_short(const T& u) {
    constexpr auto decay_series = exponential_series<6>(-1);
    constexpr auto integral_series = [] {
      auto terms = exponential_series<6>(-2);
      for (int k = 0; k < 6; ++k) terms[k] /= top + 1 + k;
      return terms;
    }();
    fill(u, polynomial(u, decay_series), power(u, top + 1) * polynomial(u, integral_series));
  }

  /// A_ij for j ≥ i; A is upper triangular.
  const T& transition(int i, int j) const { return diagonals_[j - i]; }
  T noise(int i, int j) const {
    const int a = D - 1 - i, b = D - 1 - j;
    return integrals_[a + b] * (noise_density(D) / (factorial[a] * factorial[b]));
  }

 private:
  static constexpr int top = 2 * D - 2;
  /// Past this gap A is under 1e-35 and Q is P∞, and products of them do not yet underflow.
  static constexpr double forgetting_gap = 100;

  static T power(const T& u, int exponent) {
    T product = u;
    DRIFTGP_UNROLL for (int k = 1; k < exponent; ++k) product *= u;
    return product;
  }

  // By parts, G_{k-1} = (2 G_k + uᵏ e⁻²ᵘ) / k.
  void fill(const T& u, const T& decay, const T& top_integral) {
    diagonals_[0] = decay;
    DRIFTGP_UNROLL for (int k = 1; k < D; ++k) diagonals_[k] = diagonals_[k - 1] * u * (1. / k);
    integrals_[top] = top_integral;
    DRIFTGP_UNROLL for (int k = top; k > 0; --k) {
      const int i = k / 2, j = k - i;
      integrals_[k - 1] = integrals_[k] * (2. / k) +
                          diagonals_[i] * diagonals_[j] * (factorial[i] * factorial[j] / k);
    }
  }

  std::array<T, D> diagonals_;
  std::array<T, top + 1> integrals_;
};

/// Turns weights on the cascade into weights on the derivatives: z_k = Σ_j C(k, j) s_j.
template <int D, class Row>
void weigh_derivatives(Row&& row) {
  DRIFTGP_UNROLL for (int order = 0; order + 1 < D; ++order) {
    DRIFTGP_UNROLL for (int j = D - 2; j >= order; --j) row[j] += row[j + 1];
  }
}

/// M z as a map of s. For the identity, that is z = to_cascade · s.
template <int D, class T = double>
Matrix<D, T> to_cascade(Matrix<D, T> map = Matrix<D, T>::Identity()) {
  DRIFTGP_UNROLL for (int i = 0; i < D; ++i) weigh_derivatives<D>(map.row(i));
  return map;
}

/// Turns each column from the cascade into derivatives: s_j = Σ_k C(j, k) (-1)ʲ⁻ᵏ z_k.
template <class Columns>
Columns to_derivatives(Columns z) {
  constexpr int size = Columns::RowsAtCompileTime;
  DRIFTGP_UNROLL for (int order = 1; order < size; ++order) {
    DRIFTGP_UNROLL for (int j = size - 1; j >= order; --j) {
      DRIFTGP_UNROLL for (int k = 0; k < Columns::ColsAtCompileTime; ++k) z(j, k) -= z(j - 1, k);
    }
  }
  return z;
}

/// The same for the covariance of two states.
template <int D, class T>
Matrix<D, T> covariance_to_derivatives(const Matrix<D, T>& covariance) {
  return to_derivatives<Matrix<D, T>>(to_derivatives(covariance).transpose()).transpose();
}

/// P∞ of the cascade.
template <int D>
Matrix<D> cascade_covariance() {
  Matrix<D> covariance;
  for (int a = 0; a < D; ++a) {
    for (int b = 0; b < D; ++b) {
      covariance(D - 1 - a, D - 1 - b) =
          noise_density(D) * factorial[a + b] / ((2 << (a + b)) * factorial[a] * factorial[b]);
    }
  }
  return covariance;
}

/// s(u + gap) = A s(u) + N(0, σ² Q), for the derivatives.
template <int D, class T = double>
struct Transition {
  Matrix<D, T> A, Q;
};

/// `gap` is λδ ≥ 0, and may be infinite.
template <int D, class T>
Transition<D, T> transition(const T& gap) {
  const CascadeStep<D, T> step(gap);
  Matrix<D, T> A, Q;
  DRIFTGP_UNROLL for (int i = 0; i < D; ++i) {
    DRIFTGP_UNROLL for (int j = 0; j < D; ++j) {
      A(i, j) = j < i ? T(0) : step.transition(i, j);
      Q(i, j) = step.noise(i, j);
    }
  }
  return {to_derivatives(to_cascade<D, T>(A)), covariance_to_derivatives(Q)};
}

}  // namespace driftgp::detail
