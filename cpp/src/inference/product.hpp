#pragma once

#include "support/matrices.hpp"

namespace driftgp::detail {

/// aᵀ b, on the widest instruction set. Eigen's own product is tied to the baseline.
RowMatrix inner(const Eigen::Ref<const RowMatrix>& a, const Eigen::Ref<const RowMatrix>& b);

}  // namespace driftgp::detail
