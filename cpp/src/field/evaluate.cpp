// Values, bands and draws of a fit at many points.
#include <algorithm>
#include <functional>
#include <limits>

#include "field/law.hpp"
#include "inference/product.hpp"
#include "support/message.hpp"
#include "support/normal.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace driftgp {
namespace detail::field {
namespace {

constexpr std::size_t points_per_task = 2048, points_per_product = 128;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

std::size_t count_points(const FieldFit& fit, std::span<const double> points) {
  const std::size_t D = fit.sampling.coordinates();
  if (points.size() % D != 0)
    refuse("a point has ", D, " numbers, but ", points.size(), " were given");
  return points.size() / D;
}

bool is_finite(const double* point, int size) {
  return std::all_of(point, point + size, [](double x) { return std::isfinite(x); });
}

bool is_diffusion(Quantity quantity) {
  if (quantity != Quantity::drift && quantity != Quantity::diffusion)
    refuse("only the drift and the diffusion have intervals and draws");
  return quantity == Quantity::diffusion;
}

Eigen::Map<const RowMatrix> root_of(const Surface& surface) {
  const Index size = surface.mean.size();
  return {surface.root.data(), std::ssize(surface.root) / size, size};
}

/// Calls `use(point, variable, products)` with the products of the point's features and each column
/// of the variable's matrix. Points that are not finite are passed over.
void multiply(const Law& shared, bool of_noise, std::span<const RowMatrix> matrices,
              std::span<const double> points, const Execution& execution,
              const std::function<void(std::size_t, int, std::span<const double>)>& use) {
  const int D = shared.layout().coordinates;
  Index size = 0;
  for (const RowMatrix& matrix : matrices) size = std::max(size, matrix.rows());
  parallel_ranges(
      points.size() / D, points_per_task, execution, [&](std::size_t next, std::size_t last) {
        Law law = shared;
        RowMatrix features(size, points_per_product);
        while (next < last) {
          std::vector<std::size_t> taken;
          for (; next < last && taken.size() < points_per_product; ++next) {
            const double* point = &points[next * D];
            if (!is_finite(point, D)) continue;
            const double* values = of_noise ? law.noise_features(point) : law.drift_features(point);
            for (Index k = 0; k < size; ++k) features(k, taken.size()) = values[k];
            taken.push_back(next);
          }
          for (std::size_t i = 0; i < matrices.size(); ++i) {
            const RowMatrix products =
                inner(features.topLeftCorner(matrices[i].rows(), taken.size()), matrices[i]);
            const std::size_t width = products.cols();
            for (std::size_t k = 0; k < taken.size(); ++k)
              use(taken[k], i, {products.data() + k * width, width});
          }
        }
      });
}

std::vector<double> deviations(const Law& law, bool of_noise, std::span<const double> points,
                               const Execution& execution) {
  const int d = law.layout().variables;
  std::vector<RowMatrix> roots;
  for (const Surface& surface : of_noise ? law.fit().log_variance : law.fit().drift)
    roots.push_back(root_of(surface).transpose());
  std::vector<double> out(count_points(law.fit(), points) * d, not_a_number);
  multiply(law, of_noise, roots, points, execution, [&](std::size_t point, int i, auto parts) {
    const double norm = Eigen::Map<const VectorXd>(parts.data(), parts.size()).norm();
    out[point * d + i] = norm * (of_noise ? 0.5 : law.drift_unit(i));
  });
  return out;
}

void write_value(Law& law, Quantity quantity, const double* point, double* out) {
  if (quantity == Quantity::drift || quantity == Quantity::diffusion) {
    const Point value = quantity == Quantity::drift ? law.drift(point) : law.diffusion(point);
    std::copy_n(value.begin(), law.layout().variables, out);
    return;
  }
  Small matrix = quantity == Quantity::jacobian ? law.jacobian(point) : law.noise_root(point);
  if (quantity == Quantity::covariance) matrix = product(matrix, matrix.transpose());
  std::copy_n(matrix.data(), matrix.size(), out);
}

}  // namespace
}  // namespace detail::field

using namespace detail;
using namespace detail::field;

std::vector<double> evaluate_field(const FieldFit& fit, Quantity quantity,
                                   std::span<const double> points, const Execution& execution) {
  const Law shared(fit);
  if (quantity == Quantity::drift_std || quantity == Quantity::diffusion_std)
    return deviations(shared, quantity == Quantity::diffusion_std, points, execution);
  const int d = fit.sampling.variables, D = fit.sampling.coordinates();
  const int width = d * (quantity == Quantity::jacobian     ? D
                         : quantity == Quantity::covariance ? d
                                                            : 1);
  const std::size_t count = count_points(fit, points);
  std::vector<double> out(count * width, not_a_number);
  parallel_ranges(count, points_per_task, execution, [&](std::size_t first, std::size_t last) {
    Law law = shared;
    for (std::size_t k = first; k < last; ++k)
      if (is_finite(&points[k * D], D)) write_value(law, quantity, &points[k * D], &out[k * width]);
  });
  return out;
}

FieldBand field_interval(const FieldFit& fit, Quantity quantity, std::span<const double> points,
                         double level, const Execution& execution) {
  const double z = normal_half_width(level);
  const bool of_noise = is_diffusion(quantity);
  FieldBand band{evaluate_field(fit, quantity, points, execution),
                 deviations(Law(fit), of_noise, points, execution)};
  for (std::size_t k = 0; k < band.low.size(); ++k) {
    const double value = band.low[k], half = z * band.high[k];
    band.low[k] = of_noise ? value * std::exp(-half) : value - half;
    band.high[k] = of_noise ? value * std::exp(half) : value + half;
  }
  return band;
}

std::vector<double> sample_field(const FieldFit& fit, Quantity quantity,
                                 std::span<const double> points, std::size_t count,
                                 std::uint64_t seed, const Execution& execution) {
  const Law law(fit);
  const bool of_noise = is_diffusion(quantity);
  const std::size_t d = fit.sampling.variables, size = count_points(fit, points) * d;
  if (count > std::vector<double>().max_size() / std::max<std::size_t>(size, 1 << 16))
    refuse(count, " draws are too many");
  std::vector<double> out(count * size, not_a_number);
  std::vector<RowMatrix> weights;
  for (std::size_t i = 0; i < d; ++i) {
    const Surface& surface = (of_noise ? fit.log_variance : fit.drift)[i];
    RowMatrix normals(root_of(surface).rows(), count);
    for (std::size_t draw = 0; draw < count; ++draw) {
      Random random(seed, of_noise ? Stream::diffusion : Stream::drift, draw * d + i);
      for (Index k = 0; k < normals.rows(); ++k) normals(k, draw) = random.normal();
    }
    weights.push_back(inner(root_of(surface), normals));
  }
  const std::vector<double> medians = evaluate_field(fit, quantity, points, execution);
  multiply(law, of_noise, weights, points, execution, [&](std::size_t point, int i, auto values) {
    const double median = medians[point * d + i];
    for (std::size_t draw = 0; draw < count; ++draw)
      out[draw * size + point * d + i] = of_noise ? median * std::exp(values[draw] / 2)
                                                  : median + law.drift_unit(i) * values[draw];
  });
  return out;
}

}  // namespace driftgp
