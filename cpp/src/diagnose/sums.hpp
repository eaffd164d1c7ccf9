// Passes over the samples of a series that the compiler can put into SIMD lanes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>

#include "support/dispatch.hpp"

namespace driftgp::detail {

inline double square(double value) { return value * value; }

/// Combines `start` and `term(i)` for first ≤ i < last, in several chains that run side by side.
/// A term should have no branch: a condition enters as a factor.
double fold_over(std::size_t first, std::size_t last, double start, auto combine, auto term) {
  return dispatch([=](auto) {
    std::array<double, 32> chains;
    chains.fill(start);
    std::size_t i = first;
    for (; i + chains.size() <= last; i += chains.size())
      for (std::size_t k = 0; k < chains.size(); ++k) chains[k] = combine(chains[k], term(i + k));
    double result = start;
    for (; i < last; ++i) result = combine(result, term(i));
    for (const double chain : chains) result = combine(result, chain);
    return result;
  });
}

double sum_over(std::size_t first, std::size_t last, auto term) {
  return fold_over(first, last, 0, std::plus{}, term);
}

/// The number of i for which `holds(i)`.
double count_over(std::size_t first, std::size_t last, auto holds) {
  return dispatch([=](auto) {
    std::size_t count = 0;
    for (std::size_t i = first; i < last; ++i) count += holds(i);
    return count;
  });
}

}  // namespace driftgp::detail
