// Summary and summarize.
#include <functional>

#include "plain.hpp"
#include "shared_summary.hpp"

namespace driftgp::bindings {
namespace {

// Below this many samples, holding the GIL costs less than copying the summary.
constexpr std::size_t short_chunk = 1 << 16;

/// The caller keeps other writers out.
void extend(SharedSummary& self, py::handle chunk, py::handle threads, py::handle progress) {
  const Recording recording = to_recording(chunk);
  if (recording.x.size < short_chunk && self.current.use_count() == 1) {
    const int count = to_execution(threads, progress).threads;
    return self.current->extend(recording.x, recording.t, {.threads = count}, recording.force);
  }
  auto extended = std::make_shared<Summary>(*self.current);
  released(threads, progress, [&](const Execution& execution) {
    extended->extend(recording.x, recording.t, execution, recording.force);
  });
  self.current = std::move(extended);
}

SharedSummary combine(const SharedSummary& self, const SharedSummary& other, auto&& join) {
  const auto first = self.current, second = other.current;
  const WithoutGil release;
  return SharedSummary(join(*first, *second));
}

}  // namespace

void bind_summary(py::module_& module) {
  py::class_<SharedSummary>(module, "Summary")
      .def(py::init([](py::handle dt, py::handle sampling, std::uint64_t first_sample) {
        return SharedSummary(Summary(decode<std::optional<double>>(dt, "dt"),
                                     decode<Sampling>(sampling, "sampling"), first_sample));
      }))
      .def(py::init([](py::handle state) {
        return SharedSummary(Summary(decode<SummaryState>(state, "the summary")));
      }))
      .def("state", [](SharedSummary self) { return encode(self.current->state()); })
      .def("copy", [](SharedSummary self) { return self; })
      .def("dt", [](SharedSummary self) { return encode(self.current->dt()); })
      .def("sampling", [](SharedSummary self) { return encode(self.current->sampling()); })
      .def("samples", [](SharedSummary self) { return self.current->samples(); })
      .def("extend", extend)
      .def("concat",
           [](const SharedSummary& self, const SharedSummary& next) {
             return combine(self, next, std::mem_fn(&Summary::concat));
           })
      .def("add", [](const SharedSummary& self, const SharedSummary& other) {
        return combine(self, other, std::plus{});
      });

  module.def("summarize", [](const py::list& recordings, py::handle sampling, py::handle threads,
                             py::handle progress) {
    const auto views = to_recordings(recordings);
    const auto reading = decode<Sampling>(sampling, "sampling");
    return released(threads, progress, [&](const Execution& execution) {
      return SharedSummary(summarize(views, reading, execution));
    });
  });
}

}  // namespace driftgp::bindings
