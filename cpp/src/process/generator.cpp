#include "process/generator.hpp"

#include <utility>

#include "support/strips.hpp"

namespace driftgp::detail {

ArrayXd previous(const ArrayXd& values) {
  ArrayXd shifted(values.size());
  shifted << values.tail<1>(), values.head(values.size() - 1);
  return shifted;
}

ArrayXd next(const ArrayXd& values) {
  ArrayXd shifted(values.size());
  shifted << values.tail(values.size() - 1), values.head<1>();
  return shifted;
}

ArrayXd gaps_between(const VectorXd& nodes, const Domain& domain) {
  ArrayXd gaps = next(nodes) - nodes.array();
  double& last = gaps[gaps.size() - 1];
  last = domain.period > 0 ? last + domain.period : 0;
  return gaps;
}

ArrayXd Stencil::operator()(const ArrayXd& f) const {
  return ArrayXd::NullaryExpr(f.size(), [&](Index i) { return at(i, Column{}, f.data()); });
}

ArrayXd Stencil::transposed(const ArrayXd& weight) const {
  return next(weight * below) + previous(weight * above) - weight * (below + above);
}

void Stencil::add(RowMatrix& to, const ArrayXd& weight, const RowMatrix& from) const {
  dispatch([&](auto lanes) {
    for_each_strip<lanes>(0, to.cols(), [&](auto strip) {
      for (Index i = 0; i < to.rows(); ++i)
        strip.add(&to(i, 0), weight[i] * at(i, strip, from.data(), from.cols()));
    });
  });
}

Generator::Generator(const VectorXd& nodes, const Domain& domain, ArrayXd its_drift,
                     ArrayXd its_variance)
    : drift(std::move(its_drift)),
      variance(std::move(its_variance)),
      slope_of_x(ArrayXd::Ones(size())),
      curvature_of_x(ArrayXd::Zero(size())) {
  const ArrayXd right = gaps_between(nodes, domain), left = previous(right), both = left + right;
  first = {-right / (left * both), left / (right * both)};
  second = {2 / (left * both), 2 / (right * both)};
  ArrayXd spread = (variance / 2).max(drift * right / 2).max(-drift * left / 2);
  const auto close_end = [&](Index i, double inward, bool wall, ArrayXd Stencil::* side) {
    first.below[i] = first.above[i] = second.below[i] = second.above[i] = 0;
    spread[i] = variance[i] / 2;
    if (wall) {
      (second.*side)[i] = 2 / (inward * inward);
      slope_of_x[i] = 0, curvature_of_x[i] = 2 / inward;
    } else if (drift[i] * inward > 0) {
      (first.*side)[i] = 1 / inward;
    }
  };
  if (domain.period == 0) {
    close_end(0, right[0], domain.low_wall, &Stencil::above);
    close_end(size() - 1, -left[size() - 1], domain.high_wall, &Stencil::below);
  }
  whole = {(drift * first.below + spread * second.below).max(0.0),
           (drift * first.above + spread * second.above).max(0.0)};
  upwinding = spread - variance / 2;
  push = drift * slope_of_x + spread * curvature_of_x;
}

}  // namespace driftgp::detail
