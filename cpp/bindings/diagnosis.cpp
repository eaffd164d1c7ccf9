#include "../src/io/answer_fields.hpp"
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
