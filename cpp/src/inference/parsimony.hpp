// What a term must earn to enter a formula.
#pragma once

namespace driftgp::detail {

/// A term must stand this many deviations from zero, so that one in some dozens rarely does by
/// chance.
inline constexpr double telling_deviations = 3.5;

/// In log likelihood. Of two terms that do nearly as well, the lower degree is the simpler.
constexpr double price_of_term(int degree) {
  return (telling_deviations * telling_deviations + degree) / 2;
}

}  // namespace driftgp::detail
