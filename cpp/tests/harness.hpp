// Just enough of a test framework that the tests need nothing but a compiler.
#pragma once

#include <cmath>
#include <driftgp/driftgp.hpp>
#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace driftgp::tests {

inline std::map<std::string, void (*)()> registry;

#define TEST(name)                                                   \
  void name();                                                       \
  const bool name##_is_known = registry.emplace(#name, name).second; \
  void name()

#define CHECK(...) \
  if (!(__VA_ARGS__)) throw std::logic_error(std::to_string(__LINE__) + ": " #__VA_ARGS__)

template <class Error = InputError>
bool throws(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    return true;
  }
  return false;
}

constexpr double step = 0.02;

/// Marsaglia's polar method. std::normal_distribution gives other numbers in each library.
inline std::vector<double> normal_draws(std::size_t count, unsigned seed) {
  std::mt19937_64 engine(seed);
  std::vector<double> draws;
  while (draws.size() < count) {
    const double u = engine() * 0x1p-63 - 1, v = engine() * 0x1p-63 - 1, radius2 = u * u + v * v;
    if (radius2 > 1 || radius2 == 0) continue;
    for (const double side : {v, u})
      draws.push_back(side * std::sqrt(-2 * std::log(radius2) / radius2));
  }
  draws.resize(count);
  return draws;
}

/// An exact path of dx = -x dt + dW, `step` apart.
inline std::vector<double> relaxing_path(std::size_t count, unsigned seed = 1) {
  const std::vector<double> kicks = normal_draws(count, seed);
  const double spread = std::sqrt(-std::expm1(-2 * step) / 2);
  std::vector<double> path(count);
  for (std::size_t i = 1; i < count; ++i)
    path[i] = std::exp(-step) * path[i - 1] + spread * kicks[i - 1];
  return path;
}

/// Whether a fit has found that law, to what 40,000 samples can tell.
inline bool is_relaxing(const Fit& fit) {
  bool close = true;
  for (const double x : {-0.8, 0.0, 0.8})
    close = close && std::abs(fit.drift(x) + x) < 0.25 && std::abs(fit.diffusion(x) - 1) < 0.05;
  return close;
}

inline bool identical(const Fit& one, const Fit& other) {
  return one.drift.posterior().mean == other.drift.posterior().mean &&
         one.drift.posterior().covariance == other.drift.posterior().covariance &&
         one.diffusion(0.3) == other.diffusion(0.3) && one.log_likelihood == other.log_likelihood;
}

}  // namespace driftgp::tests
