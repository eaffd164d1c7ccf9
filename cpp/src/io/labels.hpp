// The labels of a saved result: their names, as in fields.hpp, and their checks.
#pragma once

#include "driftgp/storage.hpp"
#include "fields.hpp"

namespace driftgp::detail::io {

void fields(Is<ClockEnd> auto& self, auto&& visit) {
  auto& [type, number, ticks, time, coarse_step] = self;
  visit("type", type), visit("number", number), visit("ticks", ticks), visit("time", time);
  visit("coarse_step", coarse_step);
}

void fields(Is<Labels> auto& self, auto&& visit) {
  auto& [time_unit, notes, missing, columns, ends] = self;
  visit("time_unit", time_unit), visit("notes", notes), visit("missing", missing);
  visit("names", columns), visit("ends", ends);
}

/// The labels with their blanks filled in. Throws InputError if they or the result are not sound.
Labels checked_labels(const Saveable& result, Labels labels);

}  // namespace driftgp::detail::io
