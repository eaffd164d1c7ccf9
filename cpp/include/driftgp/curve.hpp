#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "driftgp/execution.hpp"

namespace driftgp {

/// The coordinate of a prior: ξ = unit · asinh((x - centre) / width), whose gain is
/// g = dx/dξ = hypot(x - centre, width) / unit. A width of 0 stands for ξ = x and g = 1.
struct Warp {
  double centre = 0;
  double width = 0;
  double unit = 1;
};

/// How a curve follows from its Gaussian process f.
enum class Link {
  identity,      ///< g(x) · (offset + f(ξ)), the drift
  log_variance,  ///< g(x) · exp((offset + f(ξ)) / 2), the diffusion
};

/// All that a Curve knows, as plain numbers. The state of f is s_j = f⁽ʲ⁾(ξ) / λʲ for
/// j < D = nu + ½, with λ = √(2 nu) / lengthscale. Its law is kept at K knots; between and
/// beyond them f follows the Matérn prior, given the states at the nearest knots.
/// With no knots, f is zero. Arrays are row-major.
struct Posterior {
  double nu = 2.5;
  double lengthscale = 1;
  double sigma = 0;
  Warp warp{};
  Link link = Link::identity;
  double offset = 0;
  double offset_std = 0;             ///< Independent of f.
  std::vector<double> knots{};       ///< K increasing values of ξ.
  std::vector<double> mean{};        ///< K × D
  std::vector<double> covariance{};  ///< K × D × D
  std::vector<double> cross{};       ///< (K - 1) × D × D: Cov(s at knot k, s at knot k + 1)
  /// K × D × rank, with states = mean + factor · z for standard normal z. Empty where the
  /// states are a Markov chain. The drift and the diffusion of one fit share z.
  /// Where it is given, `covariance` and `cross` may be left empty and are then worked out.
  std::vector<double> factor{};
  /// If set, x is taken modulo this. There is then no warp, and the knots span one period, with
  /// the same state at the first and the last.
  std::optional<double> period{};
};

/// The posterior of a(x) or b(x). Immutable, cheap to copy and safe to share between threads.
/// Points may come in any order. Each output has the length of `x`.
class Curve {
 public:
  /// Throws InputError if the arrays do not fit together.
  explicit Curve(Posterior posterior);

  double operator()(double x) const;
  /// The posterior median, which for the drift is also the mean.
  void value(std::span<const double> x, std::span<double> out, const Execution& = {}) const;
  void std(std::span<const double> x, std::span<double> out, const Execution& = {}) const;
  /// The central credible interval at each point.
  void interval(std::span<const double> x, double level, std::span<double> low,
                std::span<double> high, const Execution& = {}) const;
  /// A derivative of `value`, up to the sixth. Past order 2 nu - 1 it jumps at the knots.
  void derivative(std::span<const double> x, int order, std::span<double> out,
                  const Execution& = {}) const;
  /// `count` draws of the whole curve, one row of `out` each. The same seed on the drift and on
  /// the diffusion of a fit gives joint draws.
  void sample(std::span<const double> x, std::size_t count, std::uint64_t seed,
              std::span<double> out, const Execution& = {}) const;

  const Posterior& posterior() const;

 private:
  struct Implementation;
  std::shared_ptr<const Implementation> implementation_;
};

}  // namespace driftgp
