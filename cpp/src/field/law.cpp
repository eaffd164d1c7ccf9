#include "field/law.hpp"

#include <algorithm>

#include "field/tuning.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"

namespace driftgp {
namespace detail::field {
namespace {

constexpr double least_pivot = 1e-4;  // Of the correlation matrix.
constexpr double widest_log = 200;    // Keeps b finite and positive.

bool all_finite(const std::vector<double>& values) {
  return values.empty() || std::isfinite(strict_range(values.data(), values.size()).low);
}

const FieldFit& validated(const FieldFit& fit) {
  validate(fit);
  return fit;
}

/// Cholesky's method in place. Returns whether every pivot was large enough.
bool factor(Small& matrix) {
  for (Index j = 0; j < matrix.rows(); ++j) {
    for (Index i = j; i < matrix.rows(); ++i) {
      for (Index k = 0; k < j; ++k) matrix(i, j) -= matrix(i, k) * matrix(j, k);
      if (i == j && !(matrix(j, j) >= least_pivot)) return false;
      matrix(i, j) = i == j ? std::sqrt(matrix(j, j)) : matrix(i, j) / matrix(j, j);
    }
  }
  return true;
}

}  // namespace

Law::Law(const FieldFit& fit)
    : fit_(validated(fit)),
      layout_(fit.sampling),
      features_(fit.basis),
      root_step_(std::sqrt(fit.lag * fit.sampling.dt)),
      values_(features_.rows(1) * features_.stride()) {
  for (int i = 0; i < layout_.variables; ++i) {
    units_[i] = fit.basis.scale[layout_.driven_axis(i)] / (fit.lag * fit.sampling.dt);
    drift_count_ = std::max<Index>(drift_count_, fit.drift[i].mean.size());
  }
  for (const auto* surfaces : {&fit.log_variance, &fit.correlation})
    for (const Surface& each : *surfaces)
      noise_count_ = std::max<Index>(noise_count_, each.mean.size());
}

const double* Law::drift_features(const double* point, int derivatives) {
  Point standard{};
  for (int a = 0; a < layout_.coordinates; ++a)
    standard[a] = (point[a] - fit_.basis.centre[a]) / fit_.basis.scale[a];
  features_.expect(standard, nullptr, derivatives, drift_count_, values_.data());
  return values_.data();
}

const double* Law::noise_features(const double* point) {
  Point standard{};
  for (int a = 0; a < layout_.coordinates; ++a) {
    const auto [low, high] = fit_.basis.period[a] > 0 ? everywhere : fit_.support[a];
    standard[a] = (std::clamp(point[a], low, high) - fit_.basis.centre[a]) / fit_.basis.scale[a];
  }
  features_.expect(standard, nullptr, 0, noise_count_, values_.data());
  return values_.data();
}

double Law::value(const Surface& surface) const {
  double sum;
  contract(values_.data(), 1, 0, surface.mean, &sum);
  return std::clamp(sum, surface.range.low, surface.range.high);
}

Point Law::drift(const double* point) {
  drift_features(point);
  Point drift{};
  for (int i = 0; i < layout_.variables; ++i) drift[i] = units_[i] * value(fit_.drift[i]);
  return drift;
}

Small Law::jacobian(const double* point) {
  const double* gradients = drift_features(point, 1) + features_.stride();
  Small slopes(layout_.variables, layout_.coordinates);
  for (int i = 0; i < layout_.variables; ++i) {
    contract(gradients, slopes.cols(), features_.stride(), fit_.drift[i].mean, &slopes(i, 0));
    for (int a = 0; a < slopes.cols(); ++a) slopes(i, a) *= units_[i] / fit_.basis.scale[a];
  }
  return slopes;
}

Point Law::diffusion(const double* point) {
  noise_features(point);
  Point b{};
  for (int i = 0; i < layout_.variables; ++i) {
    const double log_variance = std::clamp(value(fit_.log_variance[i]), -widest_log, widest_log);
    b[i] = diffusion_unit(i) * std::exp(log_variance / 2);
  }
  return b;
}

// Correlations are learned in pairs, so together they may be impossible. They then shrink.
Small Law::noise_root(const double* point) {
  const Point b = diffusion(point);
  const int d = layout_.variables;
  Small correlation = Small::Identity(d, d), root;
  for (int i = 0, pair = 0; i < d; ++i)
    for (int j = 0; j < i; ++j) correlation(i, j) = std::tanh(value(fit_.correlation[pair++]));
  for (double shrinkage = least_pivot; !factor(root = correlation) && shrinkage < 1;
       shrinkage *= 1.2)
    for (int i = 0; i < d; ++i) correlation.row(i).head(i) *= 1 - shrinkage;
  for (int i = 0; i < d; ++i) root.row(i) *= b[i];
  return root;
}

double Law::distance_from_data(const Point& point) {
  const auto& [counts, means, spreads] = fit_.occupancy;
  const int D = layout_.coordinates, axes = layout_.order * layout_.variables;
  double nearest = infinity;
  for (std::size_t tried = 0, cell = last_near_cell_; tried < counts.size() && nearest > 0;
       ++tried) {
    double distance = 0;
    for (int a = 0; a < axes && distance < nearest; ++a) {
      const double offset = wrapped(point[a] - means[cell * D + a], fit_.basis.period[a]);
      const double beyond =
          (std::abs(offset) - cell_reach * spreads[cell * D + a]) / fit_.basis.scale[a];
      distance += std::max(beyond - least_reach, 0.);
    }
    if (distance < nearest) nearest = distance, last_near_cell_ = cell;
    if (++cell == counts.size()) cell = 0;
  }
  return nearest;
}

Point Law::wrap(Point point) const {
  for (int a = 0; a < layout_.variables; ++a) {
    const double middle = (fit_.support[a].low + fit_.support[a].high) / 2;
    if (fit_.basis.period[a] > 0)
      point[a] = middle + wrapped(point[a] - middle, fit_.basis.period[a]);
  }
  return point;
}

}  // namespace detail::field

void validate(const FieldFit& fit) {
  using namespace detail::field;
  const auto require = [](bool holds, const char* part) {
    if (!holds) detail::refuse("this field's ", part, " does not agree with the rest of it");
  };
  check_field_sampling(fit.sampling);
  const std::size_t d = fit.sampling.variables, D = fit.sampling.coordinates();
  require(fit.lag >= 1 && fit.lag <= longest_given_lag, "lag");
  require(fit.measurement_noise.size() == d && all_finite(fit.measurement_noise) &&
              fit.exposure >= 0 && fit.exposure <= 1,
          "sensor");
  const auto& [centre, scale, period, bumps] = fit.basis;
  require(centre.size() == D && scale.size() == D && period.size() == D && all_finite(centre) &&
              all_finite(scale) && std::ranges::min(scale) > 0 &&
              std::equal(period.begin(), period.end(), Layout(fit.sampling).axis_periods.begin()),
          "basis");
  const std::size_t terms = Features({centre, scale, period}).size();
  std::size_t features = terms;
  for (const auto& [widths, centres] : bumps) {
    require(widths.size() == D && all_finite(widths) && std::ranges::min(widths) >= 0 &&
                std::ranges::max(widths) > 0 && centres.size() % D == 0 && all_finite(centres),
            "basis");
    features += centres.size() / D;
  }
  const auto are_surfaces = [&](const std::vector<Surface>& list, std::size_t count) {
    return list.size() == count && std::ranges::all_of(list, [&](const Surface& each) {
             return each.mean.size() >= terms && each.mean.size() <= features &&
                    each.root.size() % each.mean.size() == 0 && all_finite(each.mean) &&
                    each.range.low <= each.range.high;
           });
  };
  require(are_surfaces(fit.drift, d), "drift");
  require(are_surfaces(fit.log_variance, d) && are_surfaces(fit.correlation, d * (d - 1) / 2),
          "diffusion");
  for (const auto* list : {&fit.drift_terms, &fit.variance_terms})
    require(list->size() == d && std::ranges::all_of(*list,
                                                     [&](const TermEvidence& each) {
                                                       return each.score.size() == terms &&
                                                              each.information.size() ==
                                                                  terms * terms;
                                                     }),
            "evidence");
  const auto& [counts, means, spreads] = fit.occupancy;
  require(!counts.empty() && means.size() == counts.size() * D && spreads.size() == means.size() &&
              all_finite(counts) && all_finite(means) && all_finite(spreads),
          "occupancy");
  require(
      fit.support.size() == D &&
          std::ranges::all_of(fit.support, [](Interval range) { return range.low <= range.high; }),
      "support");
}

}  // namespace driftgp
