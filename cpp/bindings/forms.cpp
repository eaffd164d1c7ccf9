#include "../src/io/answer_fields.hpp"
#include "plain.hpp"

namespace driftgp::bindings {
namespace {

/// `form` is None, a name, or a list of functions from a float to a float.
std::optional<Form> to_form(py::handle form, const char* name) {
  if (form.is_none()) return {};
  if (!py::isinstance<py::list>(form))
    return decode_name<NamedForm>(form, name, "a list of functions or one of");
  std::vector<std::function<double(double)>> functions;
  for (const py::handle function : form)
    functions.emplace_back([function](double x) { return function(x).cast<double>(); });
  return functions;
}

}  // namespace

// Both are quick, and keep the GIL for the caller's functions.
void bind_forms(py::module_& module) {
  module.def("test", [](const Fit& fit, py::handle drift, py::handle diffusion, py::handle level) {
    return encode(test(fit, {to_form(drift, "drift"), to_form(diffusion, "diffusion"),
                             decode<double>(level, "level")}));
  });
  module.def("formula", [](const Fit& fit) { return encode(formula(fit)); });
}

}  // namespace driftgp::bindings
