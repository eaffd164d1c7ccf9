#include "fields.hpp"

namespace driftgp::bindings {

void fields(Is<Uncertainty> auto& self, auto&& visit) {
  auto& [level, draws, seed] = self;
  visit("level", level), visit("draws", draws), visit("seed", seed);
}

void fields(Is<Equilibrium> auto& self, auto&& visit) {
  auto& [x, interval, slope, slope_interval, stable, probability, warnings] = self;
  visit("x", x), visit("interval", interval), visit("slope", slope);
  visit("slope_interval", slope_interval), visit("stable", stable);
  visit("probability", probability), visit("warnings", warnings);
}

void fields(Is<Profile> auto& self, auto&& visit) {
  auto& [value, low, high, warnings] = self;
  visit("value", value), visit("low", low), visit("high", high), visit("warnings", warnings);
}

void fields(Is<PassageTime> auto& self, auto&& visit) {
  auto& [value, interval, warnings] = self;
  visit("value", value), visit("interval", interval), visit("warnings", warnings);
}

}  // namespace driftgp::bindings

// The conversions must follow the names above.
#include "plain.hpp"

namespace driftgp::bindings {
namespace {

template <class Work>
py::object answer(py::handle threads, Work&& work) {
  return encode(released(threads, py::none(), work));
}

template <auto Function>
py::object profile(const Fit& fit, const Doubles& x, py::handle band, py::handle threads) {
  const auto uncertainty = decode<std::optional<Uncertainty>>(band, "the band");
  return answer(threads, [&](const Execution& execution) {
    return Function(fit, view(x), uncertainty, execution);
  });
}

/// `function` is a float, or maps a float to a float.
std::function<double(double)> to_function(py::handle function) {
  if (py::isinstance<py::float_>(function))
    return [value = function.cast<double>()](double) { return value; };
  return [function](double x) {
    const py::gil_scoped_acquire acquire;
    return function(x).cast<double>();
  };
}

}  // namespace

void bind_answers(py::module_& module) {
  module.def("equilibria",
             [](const Fit& fit, py::handle least, py::handle band, py::handle threads) {
               const auto min_probability = decode<double>(least, "min_probability");
               const auto uncertainty = decode<Uncertainty>(band, "the band");
               return answer(threads, [&](const Execution& execution) {
                 return equilibria(fit, min_probability, uncertainty, execution);
               });
             });
  module.def("density", profile<density>);
  module.def("potential", profile<potential>);
  module.def("passage_time", [](const Fit& fit, py::handle from, py::handle to, py::handle band,
                                py::handle threads) {
    const auto start = decode<double>(from, "start"), target = decode<double>(to, "target");
    const auto uncertainty = decode<Uncertainty>(band, "the band");
    return answer(threads, [&](const Execution& execution) {
      return passage_time(fit, start, target, uncertainty, execution);
    });
  });
  module.def("simulate_fit", [](const Fit& fit, py::handle step, py::handle start,
                                std::uint64_t seed, Doubles& path) {
    const auto dt = decode<double>(step, "dt");
    const auto x0 = decode<std::optional<double>>(start, "x0");
    released(py::none(), py::none(), [&, out = output(path)](const Execution& execution) {
      simulate(fit, dt, x0, seed, out, execution);
    });
  });
  module.def("simulate", [](py::handle drift, py::handle diffusion, py::handle step,
                            py::handle start, std::uint64_t seed, Doubles& path) {
    const auto dt = decode<double>(step, "dt"), x0 = decode<double>(start, "x0");
    const auto a = to_function(drift), b = to_function(diffusion);
    released(py::none(), py::none(), [&, out = output(path)](const Execution& execution) {
      simulate(a, b, dt, x0, seed, out, execution);
    });
  });
}

}  // namespace driftgp::bindings
