#include "process/stepping.hpp"

#include <algorithm>
#include <cmath>

#include "support/dispatch.hpp"

namespace driftgp::detail {

std::vector<double> Pace::steps(double from, double to) const {
  // Even steps in log(t + first / growth). Nothing that is a millionfold faster needs following.
  const double origin = std::clamp(first / growth, 1e-6 * to, 1e3 * to);
  const double span = std::log((to + origin) / (from + origin));
  std::vector<double> lengths(span > 0 ? std::ceil(span / std::log1p(growth)) : 1);
  const double factor = std::expm1(span / lengths.size());
  for (double& length : lengths) from += length = (from + origin) * factor;
  return lengths;
}

void move_towards(double* to, const double* other, Index size, double weight) {
  dispatch([=](auto) {
    for (Index i = 0; i < size; ++i) to[i] += weight * (other[i] - to[i]);
  });
}

TimeStep::TimeStep(const Generator& generator, double length)
    : resolvent_({generator.whole.below.data(), static_cast<std::size_t>(generator.size())},
                 {generator.whole.above.data(), static_cast<std::size_t>(generator.size())},
                 gamma * length) {}

RowMatrix TimeStep::backward(RowMatrix& f, const RowMatrix& source) const {
  const auto stage = [&](RowMatrix& values) {
    if (source.size() > 0) values += resolvent_.step() * source;
    resolvent_.solve(values.data(), values.cols());
  };
  RowMatrix mean = f;
  stage(mean);
  move_towards(f.data(), mean.data(), f.size(), lead);
  stage(f);
  move_towards(mean.data(), f.data(), f.size(), gamma);
  return mean;
}

void TimeStep::forward(ArrayXd& mass) const {
  ArrayXd stage = mass;
  resolvent_.solve_transposed(stage.data());
  mass += lead * (stage - mass);
  resolvent_.solve_transposed(mass.data());
}

}  // namespace driftgp::detail
