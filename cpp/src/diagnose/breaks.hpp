// Whether a quantity differs, at equal x, across some moment or between recordings.
#pragma once

#include "diagnose/residuals.hpp"

namespace driftgp::detail {

/// The split in time across which a quantity differs most.
struct Break {
  double evidence = 0;  ///< Chance exceeds 1 in about one series in a hundred.
  std::size_t at = 0;   ///< The sample of the series that follows it.
  double size = 0;      ///< The root mean square of the difference over x.
  double unrest = 1;    ///< How much more than by chance the periods on either side differ.
};

/// `values` has one entry for each sample, and `part` is one of `tries` that are searched. The
/// variance of sums is taken from batches, and as no less than `least_variance` times what
/// independent values would give.
Break find_break(const Residuals&, std::span<const float> values, Series::Part part,
                 std::size_t tries, double least_variance);

/// The standard deviation between recordings of the mean of `values`, if it is beyond what the
/// batches within each recording show, and otherwise 0.
double spread_between_recordings(const Residuals&, std::span<const float> values);

}  // namespace driftgp::detail
