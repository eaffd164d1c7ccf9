#include "summary/probe.hpp"

#include <algorithm>
#include <cmath>

#include "input/reading.hpp"
#include "support/random.hpp"

namespace driftgp::detail {

void probe(const Samples& samples, std::size_t first, std::size_t last, std::size_t count,
           std::optional<double> missing, std::vector<double>& values) {
  for_spread_indices(std::min(count, last - first), last - first, [&](std::size_t i) {
    double scratch;
    const double value = *read_values(samples, first + i, 1, missing, &scratch);
    if (std::abs(value) < largest_value) values.push_back(value);
  });
}

std::vector<double> sort_distinct(std::vector<double>& values) {
  std::ranges::sort(values);
  std::vector<double> distinct;
  distinct.reserve(values.size());
  std::ranges::unique_copy(values, std::back_inserter(distinct));
  return distinct;
}

std::optional<Body> find_body(std::span<const double> distinct) {
  if (distinct.size() < 4) return std::nullopt;
  const std::size_t half = distinct.size() / 2;
  std::size_t low = 0;
  for (std::size_t i = 1; i + half < distinct.size(); ++i)
    if (distinct[i + half] - distinct[i] < distinct[low + half] - distinct[low]) low = i;
  std::size_t high = low + half;

  const Interval core{distinct[low], distinct[high]};
  while (true) {
    const auto reach = [&](std::size_t beyond) {
      return widened({distinct[low], distinct[high]},
                     beyond > distinct.size() / 16 ? far_gap : near_gap);
    };
    if (low > 0 && distinct[low - 1] >= reach(low).low) {
      --low;
    } else if (high + 1 < distinct.size() &&
               distinct[high + 1] <= reach(distinct.size() - high - 1).high) {
      ++high;
    } else {
      return Body{core, {distinct[low], distinct[high]}};
    }
  }
}

}  // namespace driftgp::detail
