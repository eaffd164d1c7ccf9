// From measured differences to a verdict.
//
// A verdict is a test of equivalence. A difference that is beyond chance and not tolerable makes an
// answer rough or failed. Without one, the answer holds only if the recording could have shown it.
#pragma once

#include <optional>
#include <span>

#include "driftgp/diagnose.hpp"

namespace driftgp::detail {

/// A difference between the recording and the fit: a share of the samples, or the log of a factor.
struct Departure {
  double size = 0;
  double error = 0;  ///< Its standard error.
  Remark reason{};

  /// The most that the true difference may be.
  double bound() const { return size + 2 * error; }
};

struct Limits {
  double tolerable, failing;
  double beyond_chance;  ///< In standard errors.
  bool logarithmic;

  /// Whether `departure` is tolerable, and measured well enough to rule out failure.
  bool confirm(const Departure& departure) const {
    return departure.size < tolerable && departure.bound() < failing;
  }
  /// The verdict of the largest departure that counts, if any does.
  std::optional<Verdict> contradict(std::span<const Departure>) const;
  Verdict verdict(Trust, const Departure&) const;
};

Verdict cannot_tell(Remark reason);

bool is_contradicted(const Verdict&);

}  // namespace driftgp::detail
