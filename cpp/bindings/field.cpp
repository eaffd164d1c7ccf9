// FieldFit, FieldSummary and fit_field.
#include "plain.hpp"
#include "tracks.hpp"

namespace driftgp::bindings {
namespace {

/// An array that owns the vector.
Doubles to_array(std::vector<double> values) {
  auto* owned = new std::vector(std::move(values));
  const py::capsule owner(owned, [](void* p) { delete static_cast<std::vector<double>*>(p); });
  return Doubles(owned->size(), owned->data(), owner);
}

/// Python keeps other threads out while a summary is extended.
void bind_field_summary(py::module_& module) {
  py::class_<FieldSummary>(module, "FieldSummary")
      .def(py::init([](py::handle state) {
        return FieldSummary(decode<FieldSummaryState>(state, "the summary"));
      }))
      .def(py::init(
          [](const py::list& tracks, py::handle sampling, py::handle threads, py::handle progress) {
            const auto views = to_tracks(tracks);
            const auto reading = decode<FieldSampling>(sampling, "sampling");
            return released(threads, progress, [&](const Execution& execution) {
              return FieldSummary(views, reading, execution);
            });
          }))
      .def("state", [](const FieldSummary& self) { return encode(self.state()); })
      .def("sampling", [](const FieldSummary& self) { return encode(self.state().sampling); })
      .def("samples", [](const FieldSummary& self) { return self.state().samples; })
      .def("copy", [](const FieldSummary& self) { return self; })
      .def("extend",
           [](FieldSummary& self, py::handle chunk, py::handle threads, py::handle progress) {
             const Track track = to_track(chunk);
             released(threads, progress, [&](const Execution& run) { self.extend(track, run); });
           })
      .def("join",
           [](const FieldSummary& self, const FieldSummary& next, bool continued) {
             const py::gil_scoped_release release;
             return continued ? self.concat(next) : self + next;
           })
      .def("fit", [](const FieldSummary& self, py::handle options, py::handle threads,
                     py::handle progress) {
        const auto known = decode<FieldOptions>(options, "options");
        return released(threads, progress,
                        [&](const Execution& run) { return fit_field(self, known, run); });
      });
}

void bind_values(py::class_<FieldFit>& field) {
  field
      .def("evaluate",
           [](const FieldFit& self, py::handle name, const Doubles& points, py::handle threads) {
             const auto quantity = decode<Quantity>(name, "the quantity");
             return to_array(released(threads, py::none(), [&](const Execution& execution) {
               return evaluate_field(self, quantity, view(points), execution);
             }));
           })
      .def("interval",
           [](const FieldFit& self, py::handle name, const Doubles& points, py::handle level,
              py::handle threads) {
             const auto quantity = decode<Quantity>(name, "the quantity");
             const auto share = decode<double>(level, "level");
             FieldBand band = released(threads, py::none(), [&](const Execution& execution) {
               return field_interval(self, quantity, view(points), share, execution);
             });
             return py::make_tuple(to_array(std::move(band.low)), to_array(std::move(band.high)));
           })
      .def("sample", [](const FieldFit& self, py::handle name, const Doubles& points, py::handle n,
                        std::uint64_t seed, py::handle threads) {
        const auto quantity = decode<Quantity>(name, "the quantity");
        const auto count = decode<std::uint32_t>(n, "n");
        return to_array(released(threads, py::none(), [&](const Execution& execution) {
          return sample_field(self, quantity, view(points), count, seed, execution);
        }));
      });
}

void bind_field_answers(py::class_<FieldFit>& field) {
  field
      .def("equilibria",
           [](const FieldFit& self, const Doubles& inputs, py::handle min_probability,
              std::uint64_t seed, py::handle threads) {
             const auto least = decode<double>(min_probability, "min_probability");
             return encode(released(threads, py::none(), [&](const Execution& execution) {
               return field_equilibria(self, view(inputs), least, seed, execution);
             }));
           })
      .def("simulate",
           [](const FieldFit& self, py::handle dt, py::handle start, py::handle inputs,
              std::uint64_t seed, Doubles out, py::handle threads) {
             const FieldPaths paths{.samples = static_cast<std::size_t>(out.shape(1)),
                                    .dt = decode<double>(dt, "dt"),
                                    .paths = static_cast<std::size_t>(out.shape(0)),
                                    .start = decode<std::vector<double>>(start, "x0"),
                                    .inputs = decode<std::vector<double>>(inputs, "inputs"),
                                    .seed = seed};
             const auto filled = output(out);
             released(threads, py::none(),
                      [&](const Execution& run) { simulate(self, paths, filled, run); });
           })
      .def("formula", [](const FieldFit& self, py::handle threads) {
        return encode(released(threads, py::none(),
                               [&](const Execution& run) { return field_formula(self, run); }));
      });
}

}  // namespace

void bind_field(py::module_& module) {
  py::class_<FieldFit> field(module, "FieldFit");
  field
      .def(py::init([](py::handle state) {
        FieldFit fit = decode<FieldFit>(state, "the field");
        validate(fit);
        return fit;
      }))
      .def("state", encode<FieldFit>)
      .def("outline", [](const FieldFit& self) {
        py::dict items;  // All but the surfaces, which are large.
        fields(self, [&]<class Part>(const char* name, const Part& part) {
          if constexpr (!std::same_as<Part, std::vector<Surface>>) items[name] = encode(part);
        });
        return items;
      });
  bind_values(field);
  bind_field_answers(field);
  bind_field_summary(module);

  module.def("fit_field", [](const py::list& tracks, py::handle sampling, py::handle options,
                             py::handle threads, py::handle progress) {
    const auto views = to_tracks(tracks);
    const auto reading = decode<FieldSampling>(sampling, "sampling");
    const auto known = decode<FieldOptions>(options, "options");
    return released(threads, progress, [&](const Execution& execution) {
      return fit_field(views, reading, known, execution);
    });
  });
}

}  // namespace driftgp::bindings
