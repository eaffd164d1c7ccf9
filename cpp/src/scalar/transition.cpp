#include "scalar/transition.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "process/resolvent.hpp"
#include "support/dispatch.hpp"

namespace driftgp::detail {
namespace {

/// A three-point operator as weights on f[i - 1] - f[i] and f[i + 1] - f[i].
struct Stencil {
  explicit Stencil(Index size) : below(VectorXd::Zero(size)), above(below) {}

  VectorXd operator()(const VectorXd& f) const {
    VectorXd result = VectorXd::Zero(f.size());
    for (Index i = 1; i < f.size(); ++i) {
      result[i] += below[i] * (f[i - 1] - f[i]);
      result[i - 1] += above[i - 1] * (f[i] - f[i - 1]);
    }
    return result;
  }

  VectorXd below, above;
};

/// 𝓛 on the nodes, with weights that are never negative. A wall reflects: ∂u = 0. At an open
/// end m is carried in by the drift, or else level, so no boundary layer forms.
struct Generator {
  Generator(const Mesh& mesh, const VectorXd& parameters)
      : size(mesh.node_count()),
        drift(mesh.gains.cwiseProduct(mesh.spline * parameters.head(mesh.knot_count()))),
        variance(mesh.gains.array().square() *
                 (mesh.spline * parameters.tail(mesh.knot_count())).array().min(60.0).exp()),
        first(size),
        second(size),
        whole(size),
        slope_of_x(VectorXd::Ones(size)),
        curvature_of_x(VectorXd::Zero(size)) {
    const VectorXd& x = mesh.nodes;
    VectorXd spread = variance / 2;
    for (Index i = 1; i + 1 < size; ++i) {
      const double left = x[i] - x[i - 1], right = x[i + 1] - x[i], both = left + right;
      first.below[i] = -right / (left * both), first.above[i] = left / (right * both);
      second.below[i] = 2 / (left * both), second.above[i] = 2 / (right * both);
      spread[i] = std::max({spread[i], drift[i] * right / 2, -drift[i] * left / 2});
    }
    const auto close_end = [&](Index i, double inward, bool wall, VectorXd Stencil::* side) {
      if (wall) {
        (second.*side)[i] = 2 / (inward * inward);
        slope_of_x[i] = 0, curvature_of_x[i] = 2 / inward;
      } else if (drift[i] * inward > 0) {
        (first.*side)[i] = 1 / inward;
      }
    };
    close_end(0, x[1] - x[0], mesh.frame.low_wall.has_value(), &Stencil::above);
    close_end(size - 1, x[size - 2] - x[size - 1], mesh.frame.high_wall.has_value(),
              &Stencil::below);
    whole.below = drift.cwiseProduct(first.below) + spread.cwiseProduct(second.below);
    whole.above = drift.cwiseProduct(first.above) + spread.cwiseProduct(second.above);
    upwinding = spread - variance / 2;
    push = drift.cwiseProduct(slope_of_x) + spread.cwiseProduct(curvature_of_x);
  }

  Index size;
  VectorXd drift, variance;  ///< a and b²
  VectorXd upwinding;  ///< The diffusion that was added to keep the weights from being negative.
  Stencil first, second, whole;
  VectorXd slope_of_x, curvature_of_x, push;  ///< ∂x, ∂²x and 𝓛x
};

/// Adds the effect of each parameter, given those of a change in f and in β at each node.
void add_sensitivity(RowMatrix& jacobian, const Mesh& mesh, const VectorXd& by_drift,
                     const VectorXd& by_log_variance) {
  dispatch([&](auto) {
    const Index knots = mesh.knot_count();
    for (Index i = 0; i < jacobian.rows(); ++i) {
      double* row = &jacobian(i, 0);
      const double* basis = &mesh.spline(i, 0);
      const double drift = by_drift[i] * mesh.gains[i], log_variance = by_log_variance[i];
      for (Index j = 0; j < knots; ++j) row[j] += drift * basis[j];
      for (Index j = 0; j < knots; ++j) row[knots + j] += log_variance * basis[j];
    }
  });
}

/// Adds weight[i] times the stencil applied down the columns of `from`.
void add_stencil(RowMatrix& to, const VectorXd& weight, const Stencil& stencil,
                 const RowMatrix& from) {
  dispatch([&](auto) {
    const Index last = to.rows() - 1, width = to.cols();
    for (Index i = 0; i <= last; ++i) {
      double* row = &to(i, 0);
      const double *before = &from(i - (i > 0), 0), *here = &from(i, 0),
                   *after = &from(i + (i < last), 0);
      const double below = weight[i] * stencil.below[i], above = weight[i] * stencil.above[i];
      for (Index j = 0; j < width; ++j)
        row[j] += below * (before[j] - here[j]) + above * (after[j] - here[j]);
    }
  });
}

void solve(const Resolvent& resolvent, RowMatrix& columns) {
  dispatch([&](auto) { resolvent.solve(columns.data(), columns.cols()); });
}

std::span<const double> view(const VectorXd& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

/// One implicit Euler stage, in place.
void advance(Moments& state, const Mesh& mesh, const Generator& generator,
             const Resolvent& resolvent) {
  const double h = resolvent.step();
  const auto b2 = generator.variance.array();
  // Taking the upwinding back keeps m of second order where b is small.
  state.mean +=
      h * (generator.push - generator.upwinding.cwiseProduct(generator.second(state.mean)));
  resolvent.solve(state.mean.data());
  const ArrayXd slope = generator.first(state.mean) + generator.slope_of_x;
  state.variance.array() += h * b2 * slope.square();
  resolvent.solve(state.variance.data());
  if (state.mean_jacobian.size() == 0) return;

  const ArrayXd curvature = generator.second(state.mean) + generator.curvature_of_x;
  add_sensitivity(state.mean_jacobian, mesh, h * slope, h / 2 * b2 * curvature);
  solve(resolvent, state.mean_jacobian);
  add_sensitivity(state.variance_jacobian, mesh, h * generator.first(state.variance),
                  h * b2 * (generator.second(state.variance).array() / 2 + slope.square()));
  add_stencil(state.variance_jacobian, 2 * h * b2 * slope, generator.first, state.mean_jacobian);
  solve(resolvent, state.variance_jacobian);
}

/// state += weight · (other - state)
void move_towards(Moments& state, const Moments& other, double weight) {
  const auto blend = [weight](auto& to, const auto& from) {
    dispatch([weight, size = to.size(), a = to.data(), b = from.data()](auto) {
      for (Index i = 0; i < size; ++i) a[i] += weight * (b[i] - a[i]);
    });
  };
  blend(state.mean, other.mean);
  blend(state.variance, other.variance);
  blend(state.mean_jacobian, other.mean_jacobian);
  blend(state.variance_jacobian, other.variance_jacobian);
}

/// Alexander's two-stage method: second order, and stable for any step.
void integrate(Moments& state, Moments& stage, const Mesh& mesh, const Generator& generator,
               double step) {
  constexpr double gamma = 1 - std::numbers::sqrt2 / 2;
  const Resolvent resolvent(view(generator.whole.below), view(generator.whole.above), gamma * step);
  stage = state;
  advance(stage, mesh, generator, resolvent);
  move_towards(state, stage, (1 - gamma) / gamma);
  advance(state, mesh, generator, resolvent);
}

/// m = aΔ + ½ 𝓛a τΔ and v = b²Δ (1 + a′τ + (a′τ)²/3): Itô-1.5 for τ = Δ and Euler for τ = 0.
void expand(Moments& state, const Mesh& mesh, const Generator& generator, double step, double tau) {
  const ArrayXd b2 = generator.variance, a = generator.drift;
  const ArrayXd slope = generator.first(a), curvature = generator.second(a), z = slope * tau;
  state.mean = step * (a + tau / 2 * (a * slope + b2 / 2 * curvature));
  state.variance = step * b2 * (1 + z + z.square() / 3);
  if (state.mean_jacobian.size() == 0) return;

  const VectorXd none = VectorXd::Zero(a.size());
  RowMatrix drift = RowMatrix::Zero(a.size(), 2 * mesh.knot_count());
  state.mean_jacobian = state.variance_jacobian = drift;
  add_sensitivity(drift, mesh, VectorXd::Ones(a.size()), none);
  add_sensitivity(state.mean_jacobian, mesh, step * (1 + z / 2), step * tau / 4 * b2 * curvature);
  add_stencil(state.mean_jacobian, step * tau / 2 * a, generator.first, drift);
  add_stencil(state.mean_jacobian, step * tau / 4 * b2, generator.second, drift);
  add_sensitivity(state.variance_jacobian, mesh, none, state.variance);
  add_stencil(state.variance_jacobian, step * tau * b2 * (1 + 2 * z / 3), generator.first, drift);
}

}  // namespace

void transition_moments(Scheme scheme, const Mesh& mesh, const VectorXd& parameters,
                        std::span<const double> steps, bool with_jacobians,
                        const std::function<void(std::size_t, const Moments&)>& visit) {
  const Generator generator(mesh, parameters);
  const VectorXd zero = VectorXd::Zero(generator.size);
  const RowMatrix zeros = RowMatrix::Zero(generator.size, with_jacobians ? parameters.size() : 0);
  Moments state{zero, zero, zeros, zeros}, stage;
  // The error in time falls with the square of this, as that in space does with the knots.
  const double fineness = std::clamp<double>(mesh.knot_count() / 5, 6, 16);

  double now = 0;
  for (std::size_t i = 0; i < steps.size(); now = steps[i++]) {
    if (scheme != Scheme::kolmogorov) {
      expand(state, mesh, generator, steps[i], scheme == Scheme::ito15 ? steps[i] : 0);
    } else {
      // Even steps in t^(2/3): finer at first, where a wall or a stiff drift acts.
      const double start = std::pow(now / steps[i], 2.0 / 3);
      const double count = std::ceil(fineness * (1 - start));
      for (double k = 1; k <= count; ++k) {
        const double next = steps[i] * std::pow(std::lerp(start, 1.0, k / count), 1.5);
        integrate(state, stage, mesh, generator, next - now);
        now = next;
      }
    }
    visit(i, state);
  }
}

}  // namespace driftgp::detail
