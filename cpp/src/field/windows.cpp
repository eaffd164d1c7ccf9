#include "field/windows.hpp"

#include "field/partition.hpp"
#include "field/tuning.hpp"
#include "input/reading.hpp"
#include "support/message.hpp"

namespace driftgp::detail::field {

// A window holds one step for the instrument, one for the equation, and the steps over which a
// sensor may correlate the residuals.
Layout::Layout(const FieldSampling& sampling)
    : variables(sampling.variables),
      order(sampling.order),
      columns(sampling.columns()),
      coordinates(sampling.coordinates()),
      span(3 * order + 1),
      length(span * columns),
      row(1 + length + length * (length + 1) / 2) {
  for (std::size_t i = 0; i < sampling.periods.size(); ++i)
    axis_periods[axis_of(i)] = column_periods[i] = sampling.periods[i];
}

void check_field_sampling(const FieldSampling& sampling) {
  check_step(sampling.dt);
  if (sampling.order != 1 && sampling.order != 2)
    refuse("order must be 1 or 2, not ", sampling.order);
  if (sampling.variables < 1) refuse("there must be at least one variable");
  if (sampling.inputs < 0) refuse("the number of inputs must not be negative");
  const auto positions = static_cast<long long>(sampling.variables);
  const auto inputs = static_cast<long long>(sampling.inputs) + sampling.time_input;
  if (const auto size = positions * sampling.order + inputs; size > most_coordinates)
    refuse("too many variables: a point would have ", size, " numbers (", positions, " variables, ",
           positions * (sampling.order - 1), " velocities and ", inputs, " inputs), and at most ",
           most_coordinates, " are possible; each variable is a column, and each sample a row");
  const std::size_t recorded = sampling.variables + sampling.inputs;
  if (!sampling.periods.empty() && sampling.periods.size() != recorded)
    refuse("period needs an entry for each of the ", recorded, " variables and inputs, not ",
           sampling.periods.size());
  for (const double period : sampling.periods)
    if (!(period >= 0 && period < largest_value))
      refuse("a period must be positive and finite, not ", period);
  if (sampling.lag && (*sampling.lag < 1 || *sampling.lag > longest_given_lag))
    refuse("lag must lie between 1 and ", longest_given_lag, ", not ", *sampling.lag);
}

std::vector<int> ladder_of(const FieldSampling& sampling) {
  if (sampling.lag) return {*sampling.lag};
  std::vector<int> lags;
  for (int lag = 1; lag <= longest_chosen_lag; lag *= 2) lags.push_back(lag);
  return lags;
}

double count_windows(const FieldCells& cells, const Layout& layout) {
  double count = 0;
  for (std::size_t i = 0; i < cells.moments.size(); i += layout.row) count += cells.moments[i];
  return count;
}

// Chan, Golub and LeVeque's update: the scatters add, with n₁ n₂ / n · δ δᵀ.
void merge_cell(double* cell, const double* other, const Layout& layout) {
  if (other[0] == 0) return;
  const int length = layout.length;
  std::vector<double> shift(length);
  for (int i = 0; i < length; ++i)
    shift[i] =
        wrapped(other[1 + i] - cell[1 + i], i < layout.columns ? layout.column_periods[i] : 0);
  const double share = other[0] / (cell[0] + other[0]), weight = cell[0] * share;
  cell[0] += other[0];
  for (int i = 0, at = 1 + length; i < length; ++i) {
    cell[1 + i] += share * shift[i];
    for (int j = i; j < length; ++j, ++at) cell[at] += other[at] + weight * shift[i] * shift[j];
  }
}

void regroup(FieldCells& cells, const Layout& layout, std::size_t most) {
  const std::size_t count = layout.cells(cells);
  if (count <= most) return;
  std::vector<Key> keys(count);
  for (std::size_t c = 0; c < count; ++c) {
    keys[c].weight = cells.moments[c * layout.row];
    layout.key(&cells.moments[c * layout.row + 1], keys[c].point.data());
  }
  const Partition partition(keys, layout, most, 0);
  std::vector<double> merged(partition.size() * layout.row);
  for (std::size_t c = 0; c < count; ++c) {
    int leaf;
    partition.locate(&keys[c].point, 1, &leaf);
    merge_cell(&merged[leaf * layout.row], &cells.moments[c * layout.row], layout);
  }
  cells.moments = std::move(merged);
}

}  // namespace driftgp::detail::field
