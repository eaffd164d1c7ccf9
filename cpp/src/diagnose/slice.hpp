#pragma once

#include "driftgp/recording.hpp"

namespace driftgp::detail {

/// The samples from `start` up to `stop`, with their times.
inline Recording slice(Recording recording, std::size_t start, std::size_t stop) {
  Samples& x = recording.x;
  std::visit([&](auto*& data) { data += static_cast<std::ptrdiff_t>(start) * x.stride; }, x.data);
  x.size = stop - start;
  if (x.mask) x.mask += start;
  if (!recording.dt) recording.t = recording.t.subspan(start, x.size);
  return recording;
}

inline double time_of(const Recording& recording, std::size_t index) {
  return recording.dt ? *recording.dt * index : recording.t[index];
}

}  // namespace driftgp::detail
