// What follows from many fits: features, trends and comparisons.
#include "../src/io/answer_fields.hpp"
#include "plain.hpp"

namespace driftgp::bindings {
namespace {

std::vector<Fit> to_fits(const py::list& group) {
  std::vector<Fit> fits;
  for (const py::handle fit : group) fits.push_back(fit.cast<const Fit&>());
  return fits;
}

}  // namespace

void bind_groups(py::module_& module) {
  module.def("features", [](const Fit& fit, py::handle level) {
    return encode(features(fit, decode<double>(level, "level")));
  });

  module.def("trend", [](const py::list& rows, py::handle windowing) {
    std::vector<Window> windows;
    for (const py::handle row : rows) {
      const auto [start, time, rate, low, high] =
          row.cast<std::tuple<std::size_t, double, double, double, double>>();
      windows.push_back({.start = start, .time = time, .restoring_rate = {rate, low, high}});
    }
    return encode(trend(windows, decode<Windowing>(windowing, "windowing")));
  });

  module.def("compare", [](const py::list& first, const py::list& second, py::handle level,
                           py::handle threads) {
    const auto share = decode<double>(level, "level");
    const std::vector<Fit> one = to_fits(first), other = to_fits(second);
    return encode(released(threads, py::none(), [&](const Execution& execution) {
      return compare(one, other, share, execution);
    }));
  });
}

}  // namespace driftgp::bindings
