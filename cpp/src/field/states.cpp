#include "field/states.hpp"

#include <algorithm>

#include "field/partition.hpp"
#include "field/tuning.hpp"
#include "inference/product.hpp"
#include "support/message.hpp"

namespace driftgp::detail::field {
namespace {

constexpr double rounding = 1e-13;   // Of a value.
constexpr double collinear = 1e-10;  // Of a variance: single precision leaves less.

void unpack_covariance(const double* cell, const Layout& layout, RowMatrix& covariance) {
  const double* sums = cell + 1 + layout.length;
  for (int i = 0; i < layout.length; ++i)
    for (int j = i; j < layout.length; ++j) covariance(i, j) = covariance(j, i) = *sums++ / cell[0];
}

std::string name_of(int column, const Layout& layout) {
  return column < layout.variables ? message("column ", column, " of x")
                                   : message("input ", column - layout.variables);
}

/// `products` holds the mean products of the columns' steps, which show a copy of an angle too.
void check_columns(Small products, const Point& drifts, const Frame& frame, const Layout& layout) {
  const Small original = products;
  for (int i = 0; i < layout.columns; ++i) {
    const int axis = layout.axis_of(i);
    if (!(frame.scale[axis] > std::max(rounding * std::abs(frame.centre[axis]), 1 / largest_value)))
      refuse(name_of(i, layout), " is constant; leave it out");
    if (i < layout.variables &&
        original(i, i) - drifts[i] * drifts[i] <= collinear * original(i, i))
      refuse(name_of(i, layout), " never changes, or only at a constant rate as a clock does; ",
             "leave it out, or make it an input");
    if (original(i, i) == 0) continue;  // An input that is set once for each track.
    if (products(i, i) <= collinear * original(i, i))
      refuse(name_of(i, layout), " duplicates an earlier column, or is a linear combination of ",
             "earlier ones; leave it out");
    for (int j = i + 1; j < layout.columns; ++j)
      for (int k = i + 1; k < layout.columns; ++k)
        products(j, k) -= products(j, i) / products(i, i) * products(i, k);
  }
}

/// The transpose of the map from a window to its states, scaled but not centred.
RowMatrix state_map(const Layout& layout, int states, const Point& scale) {
  const int D = layout.coordinates, lead = layout.order - 1;
  RowMatrix map = RowMatrix::Zero(layout.length, states * D);
  for (int state = 0; state < states; ++state) {
    for (int column = 0; column < layout.columns; ++column) {
      const int axis = layout.axis_of(column), last = state + 2 * lead;
      for (int k = 0; k <= last; ++k)
        map(k * layout.columns + column, state * D + axis) =
            (lead && k == last ? 0.5 : 1) / scale[axis];
      if (const int velocity = layout.variables + column; lead && column < layout.variables)
        map(last * layout.columns + column, state * D + velocity) = 1 / scale[velocity];
    }
  }
  return map;
}

}  // namespace

States::States(FieldCells cells, const FieldSampling& sampling)
    : layout_(sampling), step_(cells.lag * sampling.dt) {
  const int D = layout_.coordinates, columns = layout_.columns;
  regroup(cells, layout_, count_windows(cells, layout_) / mean_windows_per_cell);
  std::vector<const double*> kept;
  std::vector<Key> keys;
  std::vector<Point> variances;
  RowMatrix covariance(layout_.length, layout_.length);
  Small products = Small::Zero(columns, columns);
  Point drifts{}, within{};
  for (std::size_t i = 0; i < cells.moments.size(); i += layout_.row) {
    const double *cell = &cells.moments[i], *step = cell + 1 + columns, count = cell[0];
    if (count < fewest_windows_in_cell) continue;
    kept.push_back(cell), counts_.push_back(count), windows_ += count;
    layout_.key(cell + 1, keys.emplace_back(Key{{}, count}).point.data());
    unpack_covariance(cell, layout_, covariance);
    Point& variance = variances.emplace_back();
    for (int a = 0; a < columns; ++a) {
      const int y = columns + a, lead = layout_.order - 1;
      variance[layout_.axis_of(a)] =
          covariance(a, a) + lead * (2 * covariance(a, y) + covariance(y, y));
      if (lead && a < layout_.variables) variance[layout_.variables + a] = covariance(y, y);
      drifts[a] += count * step[a];
      for (int b = 0; b < columns; ++b)
        products(a, b) += count * (covariance(y, columns + b) + step[a] * step[b]);
    }
    for (int a = 0; a < D; ++a) within[a] += count * (variance[a] = std::max(variance[a], 0.));
  }
  if (kept.empty()) refuse("too little data: no cell holds enough samples");

  Frame frame = frame_of(keys, layout_);
  Point origin{}, unit{};
  for (int a = 0; a < D; ++a) {
    const double period = layout_.axis_periods[a];
    double& scale = frame.scale[a];
    scale = std::sqrt(scale * scale + within[a] / windows_), drifts[a] /= windows_;
    if (period > 0) scale = std::min(scale, widest_share_of_period * period);
    origin[a] = period > 0 ? 0 : frame.centre[a];  // Harmonics keep the user's phase.
    unit[a] = layout_.order == 2 && a / layout_.variables == 1 ? 1 / step_ : 1;
    basis_.centre.push_back(origin[a] * unit[a]), basis_.scale.push_back(scale * unit[a]);
    basis_.period.push_back(period);
  }
  check_columns(products / windows_, drifts, frame, layout_);

  const RowMatrix map = state_map(layout_, steps() + 1, frame.scale);
  covariances_.reserve(kept.size() * stride() * stride());
  for (std::size_t c = 0; c < kept.size(); ++c) {
    unpack_covariance(kept[c], layout_, covariance);
    const RowMatrix mapped = inner(inner(covariance, map), map);
    covariances_.insert(covariances_.end(), mapped.data(), mapped.data() + mapped.size());
    for (int state = 0; state <= steps(); ++state) {
      Point& mean = means_.emplace_back();
      for (int a = 0; a < D; ++a) {
        mean[a] = -origin[a] / frame.scale[a];
        for (int k = 0; k < layout_.length; ++k) mean[a] += map(k, state * D + a) * kept[c][1 + k];
      }
    }
    for (int a = 0; a < D; ++a) {
      const double offset = wrapped(keys[c].point[a] - frame.centre[a], layout_.axis_periods[a]);
      occupancy_.mean.push_back((frame.centre[a] + offset) * unit[a]);
      occupancy_.spread.push_back(std::sqrt(variances[c][a]) * unit[a]);
    }
  }
  occupancy_.count = counts_;
}

}  // namespace driftgp::detail::field
