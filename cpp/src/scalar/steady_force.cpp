#include "scalar/steady_force.hpp"

#include "curve/warp.hpp"

namespace driftgp::detail {

void remove_steady_force(Solution& solution, const Mesh& mesh, double force) {
  if (force == 0) return;
  const Index size = mesh.knot_count();
  const Warp& warp = mesh.frame.warp;
  // ½b² F / g = ½ g F exp(β), which is its own derivative by β.
  const VectorXd pushed =
      force / 2 * solution.parameters.tail(size).array().exp() *
      mesh.knots.array().unaryExpr([&](double xi) { return gain(warp, from_warped(warp, xi)); });
  solution.parameters.head(size) -= pushed;
  solution.factor.topRows(size) -= pushed.asDiagonal() * solution.factor.bottomRows(size);
  for (Normal* normal : {&solution.drift_equations, &solution.square_equations}) {
    normal->middleCols(size, size) += normal->leftCols(size) * pushed.asDiagonal();
    normal->middleRows(size, size) += pushed.asDiagonal() * normal->topRows(size);
  }
}

}  // namespace driftgp::detail
