// Curve and Fit.
#include <functional>

#include "plain.hpp"

namespace driftgp::bindings {
namespace {

Doubles shaped_like(const Doubles& x) {
  return Doubles(py::array::ShapeContainer(x.shape(), x.shape() + x.ndim()));
}

/// Calls `evaluate(points, out, execution)` and returns `out`, in the shape of `x`.
Doubles at_points(const Doubles& x, py::handle threads, auto&& evaluate) {
  Doubles result = shaped_like(x);
  const auto out = output(result);
  released(threads, py::none(),
           [&](const Execution& execution) { evaluate(view(x), out, execution); });
  return result;
}

void bind_curve(py::module_& module) {
  py::class_<Curve>(module, "Curve")
      .def(py::init([](py::handle state) { return decode<Curve>(state, "the curve"); }))
      .def("state", encode<Curve>)
      .def("value",
           [](const Curve& curve, const Doubles& x, py::handle threads) {
             return at_points(x, threads, std::bind_front(&Curve::value, &curve));
           })
      .def("std",
           [](const Curve& curve, const Doubles& x, py::handle threads) {
             return at_points(x, threads, std::bind_front(&Curve::std, &curve));
           })
      .def("derivative",
           [](const Curve& curve, const Doubles& x, py::handle order, py::handle threads) {
             const int count = decode<int>(order, "order");
             return at_points(x, threads, [&](auto points, auto out, const Execution& execution) {
               curve.derivative(points, count, out, execution);
             });
           })
      .def("interval",
           [](const Curve& curve, const Doubles& x, py::handle level, py::handle threads) {
             const double share = decode<double>(level, "level");
             Doubles high = shaped_like(x);
             const auto highs = output(high);
             Doubles low = at_points(x, threads, [&](auto points, auto out, const Execution& run) {
               curve.interval(points, share, out, highs, run);
             });
             return py::make_tuple(low, high);
           })
      .def("sample", [](const Curve& curve, const Doubles& x, py::handle n, std::uint64_t seed,
                        py::handle threads) {
        const py::ssize_t count = decode<std::uint32_t>(n, "n");
        Doubles draws({count, x.size()});
        const auto out = output(draws);
        released(threads, py::none(), [&](const Execution& execution) {
          curve.sample(view(x), count, seed, out, execution);
        });
        return draws;
      });
}

Fit restore_fit(py::handle state) {
  const Curve zero{Posterior{}};
  Fit fit{zero, zero};
  decode_fields(state, "the fit", fit);
  validate(fit);
  return fit;
}

py::object field_of(const Fit& fit, const std::string& wanted) {
  py::object value;
  fields(fit, [&](const char* name, const auto& field) {
    if (wanted == name) value = encode(field);
  });
  if (!value) throw py::key_error(wanted);
  return value;
}

}  // namespace

void bind_storage(py::module_& module);

void bind_results(py::module_& module) {
  bind_storage(module);
  bind_curve(module);
  module.def("worded", [](py::handle remark, py::handle spelling) {
    return worded(decode<Remark>(remark, "the remark"), [&](auto term, auto value) {
      return decode<std::optional<std::string>>(spelling(term, value), "a spelling");
    });
  });
  py::class_<Fit>(module, "Fit")
      .def(py::init(&restore_fit))
      .def("state", encode<Fit>)
      .def("field", field_of)
      .def("warnings", [](const Fit& fit) { return encode(fit.report.warnings); })
      .def("drift", [](const Fit& fit) { return fit.drift; })
      .def("diffusion", [](const Fit& fit) { return fit.diffusion; });
}

}  // namespace driftgp::bindings
