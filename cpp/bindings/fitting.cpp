// The fits.
#include "plain.hpp"
#include "shared_summary.hpp"

namespace driftgp::bindings {
namespace {

/// Calls `work(options, sampling, execution)` without the GIL.
auto run_model(py::handle options, py::handle sampling, py::handle threads, py::handle progress,
               auto&& work) {
  const auto model = decode<Options>(options, "options");
  const auto reading = decode<Sampling>(sampling, "sampling");
  return released(threads, progress,
                  [&](const Execution& execution) { return work(model, reading, execution); });
}

/// A Fit, or the message of its InputError.
py::object to_python(Outcome&& outcome) {
  if (auto* fit = std::get_if<Fit>(&outcome)) return py::cast(std::move(*fit));
  return py::str(std::get<InputError>(outcome).what());
}

void bind_batches(py::module_& module) {
  module.def("fit_many", [](const py::list& recordings, py::handle options, py::handle sampling,
                            py::handle threads, py::handle progress) {
    const auto views = to_recordings(recordings);
    auto outcomes = run_model(options, sampling, threads, progress, [&](const auto&... settings) {
      return fit_many(views, settings...);
    });
    py::list results;
    for (Outcome& outcome : outcomes) results.append(to_python(std::move(outcome)));
    return results;
  });

  module.def("fit_windows", [](py::handle recording, py::handle windowing, py::handle options,
                               py::handle sampling, py::handle threads, py::handle progress) {
    const Recording samples = to_recording(recording);
    const auto layout = decode<Windowing>(windowing, "windowing");
    auto windows = run_model(options, sampling, threads, progress, [&](const auto&... settings) {
      return fit_windows(samples, layout, settings...);
    });
    py::list rows;
    for (auto& [start, time, outcome, mean, speed, rate, b, own_sensor, doubts] : windows)
      rows.append(py::make_tuple(to_python(std::move(outcome)), encode(doubts), start, time, mean,
                                 speed, rate.value, rate.low, rate.high, b.value, b.low, b.high,
                                 own_sensor));
    return rows;
  });
}

}  // namespace

void bind_fitting(py::module_& module) {
  bind_batches(module);
  module.def("granted_processors", granted_processors);

  module.def("fit", [](const py::list& recordings, py::handle options, py::handle sampling,
                       py::handle threads, py::handle progress) {
    const auto views = to_recordings(recordings);
    return run_model(options, sampling, threads, progress,
                     [&](const auto&... settings) { return fit(views, settings...); });
  });

  module.def("fit_summary", [](SharedSummary summary, py::handle options, py::handle threads,
                               py::handle progress) {
    const auto model = decode<Options>(options, "options");
    return released(threads, progress, [&](const Execution& execution) {
      return fit(*summary.current, model, execution);
    });
  });
}

}  // namespace driftgp::bindings
