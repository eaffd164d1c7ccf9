#include "process/resolvent.hpp"

#include <numeric>
#include <utility>

namespace driftgp::detail {

Resolvent::Resolvent(std::span<const double> below, std::span<const double> above, double h)
    : h_(h), rows_(below.size()) {
  // `kept` is the share of the previous pivot that does not lead upwards. Carrying it keeps every
  // term positive.
  double kept = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const double up = i + 1 < rows_.size() ? h * above[i] : 0;
    const double rest = 1 + h * below[i] * kept, own = 1 / (rest + up);
    rows_[i] = {own, h * below[i] * own, up * own};
    kept = rest * own;
  }
  if (below.front() == 0 && above.back() == 0) return;
  std::vector<double> seam(rows_.size());
  seam.front() = h * below.front(), seam.back() = -h * above.back();
  solve(seam.data());
  const double feedback = 1 - (seam.back() - seam.front());
  for (double& each : seam) each /= feedback;
  seam_ = std::move(seam);
}

void Resolvent::solve(double* values) const {
  solve(Column{}, [values](Index i) { return values[i]; }, values);
}

void Resolvent::solve_transposed(double* mass) const {
  const std::size_t last = rows_.size() - 1;
  const double across = std::inner_product(seam_.begin(), seam_.end(), mass, 0.0);
  mass[last] += across, mass[0] -= across;
  double carried = mass[0];
  for (std::size_t i = 1; i <= last; ++i) mass[i] = carried = mass[i] + rows_[i - 1].next * carried;
  mass[last] *= rows_[last].own;
  for (std::size_t i = last; i-- > 0;) {
    carried = mass[i] + rows_[i + 1].previous * carried;
    mass[i] = carried * rows_[i].own;
  }
}

}  // namespace driftgp::detail
