#include "diagnose/verdict.hpp"

#include <algorithm>
#include <cmath>

namespace driftgp::detail {

std::optional<Verdict> Limits::contradict(std::span<const Departure> departures) const {
  const Departure* largest = nullptr;
  for (const Departure& each : departures) {
    const double least = largest ? largest->size : tolerable;
    if (each.size > std::max(least, beyond_chance * each.error)) largest = &each;
  }
  if (!largest) return {};
  return verdict(largest->size > failing ? Trust::fails : Trust::roughly, *largest);
}

Verdict Limits::verdict(Trust trust, const Departure& departure) const {
  return {trust, logarithmic ? std::exp(departure.size) : departure.size, departure.reason};
}

Verdict cannot_tell(Remark reason) { return {.reason = std::move(reason)}; }

bool is_contradicted(const Verdict& verdict) {
  return verdict.trust == Trust::roughly || verdict.trust == Trust::fails;
}

}  // namespace driftgp::detail
