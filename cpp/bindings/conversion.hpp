// What every binding shares: views of NumPy arrays, and work without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <span>
#include <vector>

#include "driftgp/execution.hpp"
#include "driftgp/recording.hpp"
#include "gil.hpp"

namespace driftgp::bindings {

namespace py = pybind11;

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

inline std::span<const double> view(const Doubles& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

inline std::span<double> output(Doubles& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

/// A view of the tuple (values, mask, force, starts, dt, t) that `_inputs` makes. Nothing is
/// copied, so the tuple must outlive the view.
Recording to_recording(py::handle recording);
std::vector<Recording> to_recordings(const py::list& recordings);

/// The same, but a tuple that has `starts` gives a view of each recording that it joins.
std::vector<Recording> to_separate_recordings(const py::list& recordings);

/// Its progress hook takes the GIL now and then, to raise KeyboardInterrupt and to call
/// `progress`. Either argument may be None.
Execution to_execution(py::handle threads, py::handle progress);

/// Calls `work(execution)` without the GIL.
template <class Work>
auto released(py::handle threads, py::handle progress, Work&& work) {
  const Execution execution = to_execution(threads, progress);
  const WithoutGil release;
  return work(execution);
}

}  // namespace driftgp::bindings
