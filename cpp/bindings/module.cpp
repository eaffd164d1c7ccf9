#include "driftgp/driftgp.h"
#include "plain.hpp"

namespace driftgp::bindings {

void bind_summary(py::module_& module);
void bind_answers(py::module_& module);
void bind_diagnosis(py::module_& module);
void bind_forms(py::module_& module);
void bind_groups(py::module_& module);
void bind_field(py::module_& module);
void bind_results(py::module_& module);
void bind_fitting(py::module_& module);

namespace {

void translate_input_error(std::exception_ptr exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const InputError& error) {
    py::set_error(py::module_::import("driftgp._errors").attr("InputError"), error.what());
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core of driftgp.";
  module.attr("__version__") = driftgp_version();
  py::register_local_exception_translator(translate_input_error);

  module.def("instruction_set", [] { return encode(instruction_set()); });
  module.def("use_instruction_set", [](py::handle name) {
    use_instruction_set(decode<InstructionSet>(name, "the instruction set"));
  });

  bind_summary(module);
  bind_results(module);
  bind_fitting(module);
  bind_answers(module);
  bind_diagnosis(module);
  bind_forms(module);
  bind_groups(module);
  bind_field(module);
}

}  // namespace driftgp::bindings
