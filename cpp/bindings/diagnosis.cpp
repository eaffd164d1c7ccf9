#include "fields.hpp"

namespace driftgp::bindings {

constexpr auto names(Fault) {
  return std::array{"range",  "wrapped",         "smoothed", "oscillation", "jumps",
                    "change", "autocorrelation", "memory",   "misfit"};
}

constexpr auto names(Trust) { return std::array{"holds", "roughly", "fails", "cannot tell"}; }

void fields(Is<Finding> auto& self, auto&& visit) {
  auto& [fault, message, advice, allowed_for] = self;
  visit("kind", fault), visit("message", message), visit("advice", advice);
  visit("allowed_for", allowed_for);
}

void fields(Is<Verdict> auto& self, auto&& visit) {
  auto& [trust, off_by, reason] = self;
  visit("trust", trust), visit("off_by", off_by), visit("reason", reason);
}

void fields(Is<Crossings> auto& self, auto&& visit) {
  auto& [low, high, counted, expected, error] = self;
  visit("low", low), visit("high", high), visit("counted", counted);
  visit("expected", expected), visit("error", error);
}

void fields(Is<Comparison> auto& self, auto&& visit) {
  auto& [at, observed, expected, error] = self;
  visit("at", at), visit("observed", observed), visit("expected", expected), visit("error", error);
}

void fields(Is<Diagnosis> auto& self, auto&& visit) {
  auto& [landscape, time_scale, forecasts, findings, increments, density, crossings,
         autocorrelation, horizons, tails, periods, noise] = self;
  visit("landscape", landscape), visit("time_scale", time_scale), visit("forecasts", forecasts);
  visit("findings", findings), visit("increments", increments);
  visit("density", density), visit("crossings", crossings);
  visit("autocorrelation", autocorrelation), visit("horizons", horizons), visit("tails", tails);
  visit("periods", periods), visit("noise", noise);
}

}  // namespace driftgp::bindings

// The conversions must follow the names above.
#include "plain.hpp"
#include "tracks.hpp"

namespace driftgp::bindings {

void bind_diagnosis(py::module_& module) {
  module.def("diagnose_field", [](const FieldFit& fit, const py::list& tracks) {
    const std::vector<Track> views = to_tracks(tracks);
    return encode(released(py::none(), py::none(),
                           [&](const Execution& run) { return diagnose(fit, views, run); }));
  });
  module.def("diagnose", [](const Fit& fit, const py::list& recordings, py::handle code) {
    const auto missing = decode<std::optional<double>>(code, "missing");
    const std::vector<Recording> views = to_separate_recordings(recordings);
    return encode(released(py::none(), py::none(), [&](const Execution& execution) {
      return diagnose(fit, views, missing, execution);
    }));
  });
}

}  // namespace driftgp::bindings
