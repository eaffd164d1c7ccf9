#include "process/cumulants.hpp"

#include "support/dispatch.hpp"

namespace driftgp::detail {

BackwardEquation::BackwardEquation(const Generator& generator, const Basis* basis)
    : generator_(generator), basis_(basis) {
  const ArrayXd zero = ArrayXd::Zero(generator.size());
  const RowMatrix zeros = RowMatrix::Zero(generator.size(), basis ? 2 * basis->shapes.cols() : 0);
  state_ = {zero, zero, zero, zero, zeros, zeros};
}

void BackwardEquation::add_sensitivity(RowMatrix& jacobian, const ArrayXd& by_drift,
                                       const ArrayXd& by_log_variance) const {
  dispatch([&](auto) {
    const Index half = basis_->shapes.cols();
    for (Index i = 0; i < jacobian.rows(); ++i) {
      double* row = &jacobian(i, 0);
      const double* shape = &basis_->shapes(i, 0);
      const double drift = by_drift[i] * basis_->gains[i], log_variance = by_log_variance[i];
      for (Index j = 0; j < half; ++j) row[j] += drift * shape[j];
      for (Index j = 0; j < half; ++j) row[half + j] += log_variance * shape[j];
    }
  });
}

void BackwardEquation::implicit_euler(Cumulants& state, const Resolvent& resolvent) const {
  const Stencil &first = generator_.first, &second = generator_.second;
  const double h = resolvent.step();
  const ArrayXd spread = h * generator_.variance;
  const auto step = [&](ArrayXd& values, const auto& gain) {
    values += gain;
    resolvent.solve(values.data());
  };
  // Taking the upwinding back keeps m of second order where b is small.
  step(state.mean, h * (generator_.push - generator_.upwinding * second(state.mean)));
  const ArrayXd slope = first(state.mean) + generator_.slope_of_x;
  step(state.variance, spread * slope.square());
  const ArrayXd variance_slope = first(state.variance);
  step(state.third, 3 * spread * slope * variance_slope);
  step(state.fourth, spread * (4 * slope * first(state.third) + 3 * variance_slope.square()));
  if (!basis_) return;

  const Index width = state.mean_jacobian.cols();
  add_sensitivity(state.mean_jacobian, h * slope,
                  spread / 2 * (second(state.mean) + generator_.curvature_of_x));
  resolvent.solve(state.mean_jacobian.data(), width);
  add_sensitivity(state.variance_jacobian, h * variance_slope,
                  spread * (second(state.variance) / 2 + slope.square()));
  first.add(state.variance_jacobian, 2 * spread * slope, state.mean_jacobian);
  resolvent.solve(state.variance_jacobian.data(), width);
}

void BackwardEquation::advance(double length) {
  const TimeStep step(generator_, length);
  stage_ = state_;
  implicit_euler(stage_, step.resolvent());
  const auto lead = [&](auto... members) {
    (move_towards((state_.*members).data(), (stage_.*members).data(), (state_.*members).size(),
                  TimeStep::lead),
     ...);
  };
  lead(&Cumulants::mean, &Cumulants::variance, &Cumulants::third, &Cumulants::fourth,
       &Cumulants::mean_jacobian, &Cumulants::variance_jacobian);
  implicit_euler(state_, step.resolvent());
}

void BackwardEquation::expand(double step, double tau) {
  const ArrayXd &a = generator_.drift, &b2 = generator_.variance;
  const ArrayXd slope = generator_.first(a), curvature = generator_.second(a), z = slope * tau;
  state_.mean = step * (a + tau / 2 * (a * slope + b2 / 2 * curvature));
  state_.variance = step * b2 * (1 + z + z.square() / 3);
  if (!basis_) return;

  const ArrayXd none = ArrayXd::Zero(a.size());
  RowMatrix drift = state_.mean_jacobian.setZero();
  state_.variance_jacobian.setZero();
  add_sensitivity(drift, none + 1, none);
  add_sensitivity(state_.mean_jacobian, step * (1 + z / 2), step * tau / 4 * b2 * curvature);
  generator_.first.add(state_.mean_jacobian, step * tau / 2 * a, drift);
  generator_.second.add(state_.mean_jacobian, step * tau / 4 * b2, drift);
  add_sensitivity(state_.variance_jacobian, none, state_.variance);
  generator_.first.add(state_.variance_jacobian, step * tau * b2 * (1 + 2 * z / 3), drift);
}

ArrayXd BackwardEquation::mean_rate() const {
  return generator_.whole(state_.mean) + generator_.push;
}

ArrayXd BackwardEquation::variance_rate() const {
  return generator_.whole(state_.variance) +
         generator_.variance * (generator_.first(state_.mean) + generator_.slope_of_x).square();
}

}  // namespace driftgp::detail
