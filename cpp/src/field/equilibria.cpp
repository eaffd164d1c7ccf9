// The zeros of a drift, by Newton's method from all over the data. Each is then followed into
// draws of the posterior, which give its spread and the probability that it is there at all.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <complex>

#include "driftgp/field_answers.hpp"
#include "field/law.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace driftgp {
namespace detail::field {
namespace {

constexpr int newton_steps = 40, draws = 200;
// In standard deviations of the data.
constexpr double longest_step = 0.3, settled = 1e-8, same_zero = 1e-4, near_zero = 0.5;

/// Solves a x = b in place, with row pivoting. A singular `a` gives values that are not finite.
void solve_in_place(Small a, Point& b) {
  const Index size = a.rows();
  for (Index k = 0; k < size; ++k) {
    Index pivot = k;
    for (Index i = k; i < size; ++i)
      if (std::abs(a(i, k)) > std::abs(a(pivot, k))) pivot = i;
    a.row(k).swap(a.row(pivot)), std::swap(b[k], b[pivot]);
    for (Index i = 0; i < size; ++i) {
      if (i == k) continue;
      const double factor = a(i, k) / a(k, k);
      a.row(i) -= factor * a.row(k), b[i] -= factor * b[k];
    }
  }
  for (Index i = 0; i < size; ++i) b[i] /= a(i, i);
}

double distance(const Law& law, const Point& from, const Point& to) {
  double sum = 0;
  for (int i = 0; i < law.layout().variables; ++i)
    sum +=
        std::pow(wrapped(to[i] - from[i], law.fit().basis.period[i]) / law.fit().basis.scale[i], 2);
  return std::sqrt(sum);
}

std::optional<Point> find_zero(Law& law, Point point) {
  const int d = law.layout().variables;
  for (int step = 0; step < newton_steps; ++step) {
    Point move = law.drift(point.data());
    Small slopes = law.jacobian(point.data()).leftCols(d);
    for (int i = 0; i < d; ++i) slopes.row(i) /= law.drift_unit(i), move[i] /= law.drift_unit(i);
    solve_in_place(slopes, move);
    double length = 0;
    for (int i = 0; i < d; ++i) length = std::hypot(length, move[i] / law.fit().basis.scale[i]);
    if (!std::isfinite(length)) return {};
    for (int i = 0; i < d; ++i) point[i] -= move[i] * longest_step / std::max(length, longest_step);
    if (length < settled) return point;
  }
  return {};
}

/// Of the whole flow, largest real part first. Standard coordinates keep the matrix balanced.
std::vector<std::complex<double>> eigenvalues(Law& law, const Point& point) {
  const int d = law.layout().variables, driven = law.layout().driven_axis(0), size = driven + d;
  const Small slopes = law.jacobian(point.data());
  const auto& scale = law.fit().basis.scale;
  Small flow = Small::Zero(size, size);
  for (int i = 0; i < d; ++i) {
    if (driven > 0) flow(i, driven + i) = scale[driven + i] / scale[i];
    for (int a = 0; a < size; ++a)
      flow(driven + i, a) = slopes(i, a) * scale[a] / scale[driven + i];
  }
  // Eigen's own reduction to Hessenberg form is slow to compile. Rotations do the same.
  for (int column = 0; column + 2 < size; ++column) {
    for (int row = column + 2; row < size; ++row) {
      Eigen::JacobiRotation<double> rotation;
      rotation.makeGivens(flow(column + 1, column), flow(row, column));
      flow.applyOnTheLeft(column + 1, row, rotation.adjoint());
      flow.applyOnTheRight(column + 1, row, rotation);
      flow(row, column) = 0;
    }
  }
  Eigen::RealSchur<Small> schur(size);
  const Small& blocks = schur.computeFromHessenberg(flow, flow, false).matrixT();
  std::vector<std::complex<double>> values;
  for (int i = 0; i < size; ++i) {
    if (i + 1 == size || blocks(i + 1, i) == 0) {
      values.push_back(blocks(i, i));
      continue;
    }
    const double half = (blocks(i, i) - blocks(i + 1, i + 1)) / 2, mean = blocks(i, i) - half;
    const auto root = std::sqrt(std::complex(half * half + blocks(i + 1, i) * blocks(i, i + 1)));
    values.push_back(mean + root), values.push_back(mean - root);
    ++i;
  }
  std::ranges::stable_sort(values, std::greater{}, [](auto value) { return value.real(); });
  return values;
}

std::ptrdiff_t count_unstable(const std::vector<std::complex<double>>& values) {
  return std::ranges::count_if(values, [](auto value) { return value.real() > 0; });
}

std::vector<Point> find_zeros(Law& law, std::span<const double> inputs,
                              const Execution& execution) {
  const auto& [counts, means, spreads] = law.fit().occupancy;
  const int d = law.layout().variables, D = law.layout().coordinates;
  std::vector<Point> zeros;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    report_progress(execution, 0);
    Point start{};
    std::copy_n(&means[cell * D], d, start.begin());
    std::ranges::copy(inputs, start.begin() + D - inputs.size());
    const std::optional<Point> zero = find_zero(law, start);
    const auto is_it = [&](const Point& known) { return distance(law, known, *zero) < same_zero; };
    if (!zero || std::ranges::any_of(zeros, is_it)) continue;
    // The hole within a cycle has no data, but the drift is known all around it.
    bool within = true;
    for (int i = 0; i < d; ++i) {
      const auto [low, high] = law.fit().support[i];
      within =
          within && (law.fit().basis.period[i] > 0 || ((*zero)[i] >= low && (*zero)[i] <= high));
    }
    if (within) zeros.push_back(law.wrap(*zero));
  }
  std::ranges::sort(zeros);
  return zeros;
}

/// A fit whose mean drift is a draw from that of `fit`, which has nothing else of any size.
void draw_drift(const FieldFit& fit, Random random, FieldFit& drawn) {
  for (std::size_t i = 0; i < fit.drift.size(); ++i) {
    const auto& [mean, root, range] = fit.drift[i];
    std::vector<double>& weights = drawn.drift[i].mean = mean;
    for (std::size_t row = 0; row < root.size(); row += mean.size()) {
      const double normal = random.normal();
      for (std::size_t k = 0; k < mean.size(); ++k) weights[k] += normal * root[row + k];
    }
  }
}

}  // namespace
}  // namespace detail::field

std::vector<FieldEquilibrium> field_equilibria(const FieldFit& fit, std::span<const double> inputs,
                                               double min_probability, std::uint64_t seed,
                                               const Execution& execution) {
  using namespace detail;
  using namespace detail::field;
  Law law(fit);
  const int d = fit.sampling.variables, wanted = fit.sampling.columns() - d;
  if (std::ssize(inputs) != wanted)
    refuse("inputs must hold a value for each of this field's ", wanted, " inputs, not ",
           inputs.size());
  for (const double input : inputs)
    if (!std::isfinite(input)) refuse("inputs must be finite, not ", input);
  if (!(min_probability >= 0 && min_probability <= 1))
    refuse("min_probability must lie between 0 and 1, not ", min_probability);

  const std::vector<Point> zeros = find_zeros(law, inputs, execution);
  std::vector<FieldEquilibrium> found(zeros.size());
  std::vector<std::ptrdiff_t> unstable;
  for (std::size_t z = 0; z < zeros.size(); ++z) {
    FieldEquilibrium& each = found[z];
    const auto values = eigenvalues(law, zeros[z]);
    for (const auto value : values)
      each.real.push_back(value.real()), each.imaginary.push_back(value.imag());
    unstable.push_back(count_unstable(values));
    each.x.assign(zeros[z].begin(), zeros[z].begin() + d), each.deviation.resize(d);
    each.stable = unstable[z] == 0;
    using enum EquilibriumKind;
    each.kind = !each.stable && unstable[z] < std::ssize(values) ? saddle
                : values.front().imag() != 0                     ? focus
                                                                 : node;
  }

  FieldFit drawn = fit;
  Law variant(drawn);
  std::vector<int> hits(zeros.size());
  for (int draw = 0; draw < draws && !zeros.empty(); ++draw) {
    report_progress(execution, static_cast<double>(draw) / draws);
    draw_drift(fit, Random(seed, Stream::drift, draw), drawn);
    for (std::size_t z = 0; z < zeros.size(); ++z) {
      const std::optional<Point> zero = find_zero(variant, zeros[z]);
      if (!zero || distance(law, zeros[z], *zero) > near_zero ||
          count_unstable(eigenvalues(variant, *zero)) != unstable[z])
        continue;
      ++hits[z];
      for (int i = 0; i < d; ++i) found[z].deviation[i] += std::pow((*zero)[i] - zeros[z][i], 2);
    }
  }
  for (std::size_t z = 0; z < zeros.size(); ++z) {
    found[z].probability = static_cast<double>(hits[z]) / draws;
    for (double& deviation : found[z].deviation) deviation = std::sqrt(deviation / hits[z]);
  }
  std::erase_if(found, [&](const auto& each) { return each.probability < min_probability; });
  return found;
}

}  // namespace driftgp
