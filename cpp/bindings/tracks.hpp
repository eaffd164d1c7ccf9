#pragma once

#include "conversion.hpp"
#include "driftgp/field.hpp"

namespace driftgp::bindings {

/// Views of a list of columns, each a tuple as `to_recording` takes it.
inline Track to_track(py::handle columns) {
  Track track;
  for (const py::handle column : columns) track.push_back(to_recording(column).x);
  return track;
}

inline std::vector<Track> to_tracks(const py::list& tracks) {
  std::vector<Track> views;
  for (const py::handle track : tracks) views.push_back(to_track(track));
  return views;
}

}  // namespace driftgp::bindings
