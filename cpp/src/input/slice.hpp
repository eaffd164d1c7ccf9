#pragma once

#include "driftgp/recording.hpp"

namespace driftgp::detail {

/// The samples from `start` up to `stop`, with their times and forces.
inline Recording slice(Recording recording, std::size_t start, std::size_t stop) {
  const auto cut = [&](Samples& x) {
    std::visit([&](auto*& data) { data += static_cast<std::ptrdiff_t>(start) * x.stride; }, x.data);
    x.size = stop - start;
    if (x.mask) x.mask += start;
  };
  cut(recording.x);
  if (recording.force.size > 1) cut(recording.force);
  if (!recording.dt) recording.t = recording.t.subspan(start, stop - start);
  return recording;
}

inline double time_of(const Recording& recording, std::size_t index) {
  return recording.dt ? *recording.dt * index : recording.t[index];
}

}  // namespace driftgp::detail
