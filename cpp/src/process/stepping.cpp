#include "process/stepping.hpp"

#include <algorithm>
#include <cmath>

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

TimeStep::TimeStep(const Generator& generator, double length)
    : resolvent_({generator.whole.below.data(), static_cast<std::size_t>(generator.size())},
                 {generator.whole.above.data(), static_cast<std::size_t>(generator.size())},
                 gamma * length) {}

RowMatrix TimeStep::backward(RowMatrix& f, const RowMatrix& source) const {
  const Index width = f.cols();
  RowMatrix mean(f.rows(), width);
  const auto solve = [&](RowMatrix& to, auto strip, auto&& start) {
    const auto pushed = [&](Index i) {
      return start(i) + resolvent_.step() * strip.load(&source(i, 0));
    };
    if (source.size() > 0) return resolvent_.solve(strip, pushed, to.data(), width);
    resolvent_.solve(strip, start, to.data(), width);
  };
  dispatch([&](auto lanes) {
    for_each_strip<lanes>(0, width, [&](auto strip) {
      const auto state = [&](Index i) { return strip.load(&f(i, 0)); };
      const auto stage = [&](Index i) { return strip.load(&mean(i, 0)); };
      solve(mean, strip, state);
      solve(f, strip, [&](Index i) { return state(i) + lead * (stage(i) - state(i)); });
      for (Index i = 0; i < f.rows(); ++i) strip.add(&mean(i, 0), gamma * (state(i) - stage(i)));
    });
  });
  return mean;
}

void TimeStep::forward(ArrayXd& mass) const {
  ArrayXd stage = mass;
  resolvent_.solve_transposed(stage.data());
  mass += lead * (stage - mass);
  resolvent_.solve_transposed(mass.data());
}

}  // namespace driftgp::detail
