#include "conversion.hpp"

#include <chrono>
#include <type_traits>
#include <variant>

#include "../src/input/slice.hpp"
#include "plain.hpp"

namespace driftgp::bindings {
namespace {

// Often enough for Ctrl-C to feel immediate, and seldom enough to leave the GIL to other threads.
constexpr std::chrono::milliseconds poll_interval{50};

/// The places in a recording's tuple.
enum Part : std::size_t { values_at, mask_at, force_at, starts_at, step_at, times_at };

py::object part(py::handle recording, Part place) { return recording.cast<py::tuple>()[place]; }

/// Tries each element type that `Samples` can point to.
template <std::size_t Index = 0>
Samples to_samples(py::handle values) {
  if constexpr (Index == std::variant_size_v<Samples::Pointer>) {
    throw py::type_error("samples must be a NumPy array of native real numbers");
  } else {
    using Pointer = std::variant_alternative_t<Index, Samples::Pointer>;
    using Array = py::array_t<std::remove_const_t<std::remove_pointer_t<Pointer>>, 0>;
    if (!Array::check_(values)) return to_samples<Index + 1>(values);
    const auto array = py::reinterpret_borrow<Array>(values);
    return {array.data(), static_cast<std::size_t>(array.shape(0)),
            array.strides(0) / array.itemsize()};
  }
}

template <class T>
std::span<const T> contiguous(py::handle values) {
  using Array = py::array_t<T, py::array::c_style>;
  if (values.is_none()) return {};
  if (!Array::check_(values)) throw py::type_error("masks and times must be contiguous arrays");
  const auto array = py::reinterpret_borrow<Array>(values);
  return {array.data(), static_cast<std::size_t>(array.size())};
}

Recording part_of(const Recording& whole, std::size_t first, std::size_t last) {
  if (first > last || last > whole.x.size || (!whole.dt && last > whole.t.size()) ||
      (whole.force.size > 1 && last > whole.force.size))
    throw py::value_error("starts must rise, and lie within the samples");
  return detail::slice(whole, first, last);
}

}  // namespace

Recording to_recording(py::handle recording) {
  Samples x = to_samples(part(recording, values_at));
  x.mask = contiguous<bool>(part(recording, mask_at)).data();
  const py::object force = part(recording, force_at);
  return {x, decode<std::optional<double>>(part(recording, step_at), "dt"),
          contiguous<double>(part(recording, times_at)),
          force.is_none() ? Samples{} : to_samples(force)};
}

std::vector<Recording> to_recordings(const py::list& recordings) {
  std::vector<Recording> views;
  views.reserve(recordings.size());
  for (const py::handle recording : recordings) views.push_back(to_recording(recording));
  return views;
}

std::vector<Recording> to_separate_recordings(const py::list& recordings) {
  std::vector<Recording> views;
  for (const py::handle recording : recordings) {
    const Recording whole = to_recording(recording);
    const auto firsts = contiguous<py::ssize_t>(part(recording, starts_at));
    if (firsts.empty()) views.push_back(whole);
    for (std::size_t i = 0; i < firsts.size(); ++i) {
      const std::size_t last = i + 1 < firsts.size() ? firsts[i + 1] - 1 : whole.x.size;
      views.push_back(part_of(whole, firsts[i], last));
    }
  }
  return views;
}

Execution to_execution(py::handle threads, py::handle progress) {
  using Clock = std::chrono::steady_clock;
  const auto count = decode<std::optional<int>>(threads, "threads");
  if (count && *count < 1) refuse_value(threads, "threads", "positive, or None for all processors");
  const auto poll = [progress, last = Clock::now()](double share) mutable {
    if (Clock::now() - last < poll_interval) return;
    WithoutGil::call_python([&] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!progress.is_none()) progress(share);
    });
    last = Clock::now();
  };
  return {count.value_or(0), poll};
}

}  // namespace driftgp::bindings
