#include "../src/io/answer_fields.hpp"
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

/// Calls `Function(fit, values..., uncertainty, execution)`.
template <auto Function>
py::object with_band(const Fit& fit, py::handle band, py::handle threads, auto... values) {
  const auto uncertainty = decode<Uncertainty>(band, "the band");
  return answer(threads, [&](const Execution& execution) {
    return Function(fit, values..., uncertainty, execution);
  });
}

template <auto Function>
py::object overall(const Fit& fit, py::handle band, py::handle threads) {
  return with_band<Function>(fit, band, threads);
}

template <auto Function>
py::object states(const Fit& fit, py::handle least, py::handle band, py::handle threads) {
  return with_band<Function>(fit, band, threads, decode<double>(least, "min_probability"));
}

template <auto Function>
py::object between(const Fit& fit, py::handle from, py::handle to, py::handle band,
                   py::handle threads) {
  return with_band<Function>(fit, band, threads, decode<double>(from, "start"),
                             decode<double>(to, "target"));
}

/// Calls a method of the forecast with these fields at each point.
template <auto Method>
Doubles of_forecast(py::handle law_fields, const Doubles& points) {
  const auto law = decode<Forecast>(law_fields, "the forecast");
  if (law.edges.size() < 2 || law.probability.size() != law.edges.size())
    throw InputError("the forecast needs a probability for each of its edges");
  Doubles values(points.size());
  std::ranges::transform(view(points), output(values).begin(), std::bind_front(Method, &law));
  return values;
}

void bind_forecasts(py::module_& module) {
  module.def("forecast", [](const Fit& fit, py::handle x0, py::handle horizon, py::handle band,
                            py::handle threads) {
    return with_band<forecast>(fit, band, threads, decode<double>(x0, "x0"),
                               decode<double>(horizon, "horizon"));
  });
  module.def("forecast_quantile", of_forecast<&Forecast::quantile>);
  module.def("forecast_density", of_forecast<&Forecast::density>);
  module.def("score", [](const Fit& fit, const py::list& recordings, py::handle code) {
    const auto missing = decode<std::optional<double>>(code, "missing");
    const std::vector<Recording> views = to_recordings(recordings);
    return answer(py::none(), [&](const Execution&) { return score(fit, views, missing); });
  });
}

/// `function` is a float, or maps a float to a float.
std::function<double(double)> to_function(py::handle function) {
  if (py::isinstance<py::float_>(function))
    return [value = function.cast<double>()](double) { return value; };
  return [function](double x) {
    return WithoutGil::call_python([&] { return function(x).cast<double>(); });
  };
}

}  // namespace

void bind_answers(py::module_& module) {
  module.def("equilibria", states<equilibria>);
  module.def("wells", states<wells>);
  module.def("density", profile<density>);
  module.def("potential", profile<potential>);
  module.def("passage_time", between<passage_time>);
  module.def("barrier", between<barrier>);
  module.def("restoring_rate", overall<restoring_rate>);
  module.def("relaxation_time", overall<relaxation_time>);
  bind_forecasts(module);
  module.def("simulate_fit", [](const Fit& fit, py::handle step, py::handle start,
                                std::uint64_t seed, Doubles& paths, py::handle threads) {
    const auto dt = decode<double>(step, "dt");
    const auto x0 = decode<std::optional<double>>(start, "x0");
    const std::size_t count = paths.ndim() == 2 ? paths.shape(0) : 0;
    return answer(threads, [&, out = output(paths)](const Execution& execution) {
      return count > 0 ? simulate(fit, dt, x0, seed, count, out, execution)
                       : simulate(fit, dt, x0, seed, out, execution);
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
