#pragma once

#include <array>
#include <optional>
#include <variant>

namespace driftgp {

/// A Matérn prior with nu in {0.5, 1.5, 2.5, 3.5}. What is unset is learned.
struct Matern {
  double nu = 2.5;
  std::optional<double> lengthscale{};
  std::optional<double> sigma{};
};

/// How the mean and variance of an increment follow from a and b.
enum class Scheme { kolmogorov, euler, ito15 };

/// The filter of the paper's schemes: kf for euler, the others for ito15.
enum class Method { kf, ukf, ckf, iplf, ipls };
inline constexpr std::array method_names{"kf", "ukf", "ckf", "iplf", "ipls"};

/// What is learned of b when it is not given.
enum class Diffusion { constant, function };

/// What becomes of isolated values that lie many times the data's range away, and of the runs of
/// equal values from a frozen sensor.
enum class Outliers { drop, keep };

struct Options {
  Scheme scheme = Scheme::kolmogorov;
  std::optional<Method> method{};  ///< Unset: kf for euler, ipls for ito15.
  std::optional<Matern> kernel{};  ///< The prior of a. Unset: learned.
  std::variant<Diffusion, double> diffusion = Diffusion::function;  ///< A number is a known b.
  std::optional<Matern> diffusion_kernel{};                         ///< The prior of log b².
  /// A standard deviation. Unset: estimated under kolmogorov, zero under the paper's schemes.
  std::optional<double> measurement_noise{};
  Outliers outliers = Outliers::drop;
  /// The share of each step, 0 to 1, over which the sensor averages. Unset: the net effect of blur
  /// and noise is estimated under kolmogorov, and there is no blur under the paper's schemes.
  std::optional<double> exposure{};
};

}  // namespace driftgp
