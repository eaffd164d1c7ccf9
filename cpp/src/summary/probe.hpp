// A first look at a recording through a few hundred of its samples.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "driftgp/recording.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {

/// A value is far if a gap of this many times the range of the data lies before it.
constexpr double far_gap = 3;
/// Beyond a gap of this many ranges, a value that is only ever jumped to can be wild too.
constexpr double near_gap = 0.5;
/// Larger values are pooled as this one, so that their squares stay finite. They are either
/// dropped as wild or refused by the fit.
constexpr double largest_value = 1e100;
constexpr std::size_t probe_size = 256;

/// Appends the usable values among `count` samples spread over [first, last).
void probe(const Samples& samples, std::size_t first, std::size_t last, std::size_t count,
           std::optional<double> missing, std::vector<double>& values);

struct Body {
  Interval core;   ///< The narrowest range that holds half of the distinct values.
  Interval whole;  ///< The core, all that is near it, and any large cluster that is not far.
};

/// `distinct` is increasing. Counting each value once keeps a run of one code from being taken
/// for the data. Unset where there are too few values to tell.
std::optional<Body> find_body(std::span<const double> distinct);

/// Sorts `values` and returns each once.
std::vector<double> sort_distinct(std::vector<double>& values);

}  // namespace driftgp::detail
