// What stands behind the handle of a fit, and the plain structs of driftgp.h as the core has them.
#pragma once

#include "c/status.hpp"
#include "driftgp/storage.hpp"

struct driftgp_fit {
  driftgp::Fit fit;
  int threads;
  driftgp::Labels labels;
  std::string warnings = driftgp::detail::c::lines_of(fit.report.warnings);
};

namespace driftgp::detail::c {

struct Settings {
  Options options;
  Sampling sampling;
  int threads;
};

/// NULL gives the defaults.
Settings to_settings(const driftgp_options*);

std::vector<Recording> to_recordings(const driftgp_recording* first, std::size_t count);

}  // namespace driftgp::detail::c
