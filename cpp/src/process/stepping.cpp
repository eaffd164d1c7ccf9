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
  const double* pushed = source.size() > 0 ? source.data() : f.data();
  const double push = source.size() > 0 ? resolvent_.step() : 0;
  dispatch([&, state = f.data(), stage = mean.data()](auto lanes) {
    for_each_strip<lanes>(0, width, [&](auto strip) {
      const auto between = [&](const double* from, const double* to, double share, Index i) {
        return (1 - share) * strip.load(from + i * width) + share * strip.load(to + i * width);
      };
      const auto solve = [&](double share, double* to) {
        const auto given = [&](Index i) {
          return between(state, share == 0 ? state : stage, share, i) +
                 push * strip.load(pushed + i * width);
        };
        resolvent_.solve(strip, given, to, width);
      };
      solve(0, stage), solve(lead, state);
      for (Index i = 0; i < f.rows(); ++i)
        strip.store(stage + i * width, between(stage, state, gamma, i));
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
