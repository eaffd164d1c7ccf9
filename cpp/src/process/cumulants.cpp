#include "process/cumulants.hpp"

namespace driftgp::detail {

BackwardEquation::BackwardEquation(const Generator& generator, const Basis* basis)
    : generator_(generator), basis_(basis) {
  const ArrayXd zero = ArrayXd::Zero(generator.size());
  const RowMatrix zeros = RowMatrix::Zero(generator.size(), basis ? 2 * basis->shapes.cols() : 0);
  state_ = {zero, zero, zero, zero, zeros, zeros};
  stage_ = {zero, zero, zero, zero, {}, {}};
  for (Sources& each : sources_) each.resize(generator.size(), Eigen::NoChange);
}

void BackwardEquation::add_sensitivity(RowMatrix& jacobian, const ArrayXd& by_drift,
                                       const ArrayXd& by_log_variance) const {
  const Index half = basis_->shapes.cols();
  jacobian.leftCols(half) +=
      (by_drift * basis_->gains.array()).matrix().asDiagonal() * basis_->shapes;
  jacobian.rightCols(half) += by_log_variance.matrix().asDiagonal() * basis_->shapes;
}

void BackwardEquation::implicit_euler(const Cumulants& from, Cumulants& to,
                                      const Resolvent& resolvent, Sources& sources) const {
  const double h = resolvent.step();
  const auto first = [&](const ArrayXd& f, Index i) {
    return generator_.first.at(i, Column{}, f.data());
  };
  const auto second = [&](const ArrayXd& f, Index i) {
    return generator_.second.at(i, Column{}, f.data());
  };
  const auto step = [&](ArrayXd Cumulants::* member, auto&& gain) {
    const auto given = [&](Index i) { return (from.*member)[i] + gain(i); };
    resolvent.solve(Column{}, given, (to.*member).data());
  };
  const auto spread = h * generator_.variance;
  auto slope = sources.col(0), variance_slope = sources.col(2);
  // Taking the upwinding back keeps m of second order where b is small.
  step(&Cumulants::mean, [&](Index i) {
    return h * (generator_.push[i] - generator_.upwinding[i] * second(from.mean, i));
  });
  step(&Cumulants::variance, [&](Index i) {
    slope[i] = first(to.mean, i) + generator_.slope_of_x[i];
    return spread[i] * slope[i] * slope[i];
  });
  step(&Cumulants::third, [&](Index i) {
    variance_slope[i] = first(to.variance, i);
    return 3 * spread[i] * slope[i] * variance_slope[i];
  });
  step(&Cumulants::fourth, [&](Index i) {
    return spread[i] *
           (4 * slope[i] * first(to.third, i) + 3 * variance_slope[i] * variance_slope[i]);
  });
  for (Index i = 0; basis_ && i < sources.rows(); ++i) {
    const double push = h * basis_->gains[i];
    sources(i, 1) = spread[i] / 2 * (second(to.mean, i) + generator_.curvature_of_x[i]);
    sources(i, 3) = spread[i] * (second(to.variance, i) / 2 + slope[i] * slope[i]);
    sources(i, 4) = 2 * spread[i] * slope[i];
    slope[i] *= push, variance_slope[i] *= push;
  }
}

// Each strip of parameters goes through both stages while it is in the cache.
void BackwardEquation::advance_jacobians(const Resolvent& resolvent) {
  const Index half = basis_->shapes.cols();
  const Panel mean_stage(generator_.size(), half), variance_stage(generator_.size(), half);
  const Index padded = mean_stage.width();
  const auto advance_strip = [&](auto strip, Index kind) {
    const double* shapes = basis_->shapes.data();
    double* const mean = &state_.mean_jacobian(0, kind * half);
    double* const variance = &state_.variance_jacobian(0, kind * half);
    const auto stage = [&](const Sources& sources, auto&& start, double* to_mean,
                           double* to_variance, Index stride) {
      const double *of_mean = &sources(0, kind), *of_variance = &sources(0, 2 + kind),
                   *of_slope = &sources(0, 4);
      const auto mean_given = [&](Index i) {
        return start(mean, mean_stage, i) + of_mean[i] * strip.load(shapes + i * half);
      };
      resolvent.solve(strip, mean_given, to_mean, stride);
      const auto variance_given = [&](Index i) {
        return start(variance, variance_stage, i) + of_variance[i] * strip.load(shapes + i * half) +
               of_slope[i] * generator_.first.at(i, strip, to_mean, stride);
      };
      resolvent.solve(strip, variance_given, to_variance, stride);
    };
    const auto old = [&](const double* state, const Panel&, Index i) {
      return strip.load(state + 2 * half * i);
    };
    const auto led = [&](const double* state, const Panel& first, Index i) {
      return (1 - TimeStep::lead) * old(state, first, i) + TimeStep::lead * strip.load(first[i]);
    };
    stage(sources_[0], old, mean_stage[0], variance_stage[0], padded);
    stage(sources_[1], led, mean, variance, 2 * half);
  };
  dispatch([&](auto lanes) {
    for (Index kind = 0; kind < 2; ++kind)
      for_each_strip<lanes>(0, half, [&](auto strip) { advance_strip(strip, kind); });
  });
}

void BackwardEquation::advance(double length) {
  const TimeStep step(generator_, length);
  implicit_euler(state_, stage_, step.resolvent(), sources_[0]);
  for (const auto member :
       {&Cumulants::mean, &Cumulants::variance, &Cumulants::third, &Cumulants::fourth})
    stage_.*member = state_.*member + TimeStep::lead * (stage_.*member - state_.*member);
  implicit_euler(stage_, state_, step.resolvent(), sources_[1]);
  if (basis_) advance_jacobians(step.resolvent());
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
