#include "batch/student.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/normal.hpp"

namespace driftgp::detail {

/// From here on, t is normal to a part in a thousand at three standard errors.
constexpr double as_normal = 1e5;

// With t = √ν cot θ, the density of θ goes as sin^(ν - 1) θ; Simpson's rule sums it.
double student_tail(double t, double freedom) {
  t = std::abs(t);
  if (freedom > as_normal) return std::erfc(t / std::numbers::sqrt2);
  const auto integral = [&](double end) {
    constexpr int steps = 200;
    // Further down, the integrand is under exp(-50) of its last value.
    const double start = std::max(end - 10 / std::sqrt(freedom), 0.), h = (end - start) / steps;
    double sum = 0;
    for (int i = 0; i <= steps; ++i)
      sum +=
          (i % steps == 0 ? 1 : 2 + 2 * (i % 2)) * std::pow(std::sin(start + i * h), freedom - 1);
    return sum * h;
  };
  return integral(std::atan2(std::sqrt(freedom), t)) / integral(std::numbers::pi / 2);
}

double student_half_width(double level, double freedom) {
  // The tails are heavier than normal, and lighter than Cauchy's.
  double low = normal_half_width(level), high = std::tan(level * std::numbers::pi / 2);
  while (high > low * (1 + 1e-7)) {
    const double middle = std::sqrt(low * high);
    (student_tail(middle, freedom) > 1 - level ? low : high) = middle;
  }
  return high;
}

}  // namespace driftgp::detail
