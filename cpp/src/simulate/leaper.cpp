#include "simulate/leaper.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "process/resolvent.hpp"
#include "simulate/chain.hpp"

namespace driftgp::detail {

Leaper::Leaper(const Fit& fit, double dt) {
  const BirthDeathChain chain(fit);
  const Eigen::Index size = chain.x.size();
  edges_ = midpoints(chain.x);
  edges_.insert(edges_.begin(), chain.x.front());
  edges_.push_back(chain.x.back());

  // exp(dt 𝓛) ≈ (I - dt 𝓛 / n)⁻ⁿ, by squaring. Each mode decays to within 0.3 / n of its due.
  constexpr int squarings = 4, steps = 32;
  const Resolvent step(chain.down, chain.up, dt / (steps << squarings));
  using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  ByRows transition = ByRows::Identity(size, size);
  // Subnormal numbers are slow.
  const auto flush = [&] { transition = (transition.array() < 1e-100).select(0, transition); };
  for (int i = 0; i < steps; ++i, flush()) step.solve(transition.data(), size);
  for (int i = 0; i < squarings; ++i, flush()) transition *= transition;

  for (Eigen::Index row = 0; row < size; ++row) {
    const double total = transition.row(row).sum();
    cumulative_.push_back(0);
    for (const double probability : transition.row(row))
      cumulative_.push_back(cumulative_.back() + probability / total);
  }
}

double Leaper::advance(double x, Random& random) const {
  const std::span row(&cumulative_[locate(edges_, x).cell * edges_.size()], edges_.size());
  const double next = locate(row, (1 - random.uniform()) * row.back()).of(edges_.data());
  return std::min(next, edges_.back());
}

}  // namespace driftgp::detail
