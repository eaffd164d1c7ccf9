// Saved files and their content.
#include "../src/io/labels.hpp"
// The conversions must follow the names above.
#include <pybind11/stl/filesystem.h>

#include "plain.hpp"
#include "shared_summary.hpp"

namespace driftgp::bindings {
namespace {

namespace fs = std::filesystem;

Saveable to_saveable(py::handle native) {
  if (py::isinstance<Fit>(native)) return native.cast<const Fit&>();
  if (py::isinstance<FieldFit>(native)) return native.cast<const FieldFit&>();
  if (py::isinstance<FieldSummary>(native)) return native.cast<const FieldSummary&>();
  return *native.cast<const SharedSummary&>().current;
}

py::tuple to_python(Saved saved) {
  const auto native = []<class Kind>(Kind& result) {
    if constexpr (std::same_as<Kind, Summary>) {
      return py::cast(SharedSummary(std::move(result)));
    } else {
      return py::cast(std::move(result));
    }
  };
  return py::make_tuple(std::visit(native, saved.result), encode(saved.labels));
}

/// Calls `work` without the GIL, and raises the OSError that Python's own `open` would.
auto on_file(const fs::path& path, auto&& work) try {
  const WithoutGil release;
  return work();
} catch (const fs::filesystem_error& error) {
  const std::error_condition cause = error.code().default_error_condition();
  const py::object raised =
      py::handle(PyExc_OSError)(cause.value(), cause.message(), py::str(py::cast(path)));
  py::set_error(py::type::of(raised), raised);
  throw py::error_already_set();
} catch (const InputError& error) {  // It names the path, which need not be UTF-8.
  throw InputError(py::bytes(error.what()).attr("decode")("utf-8", "replace").cast<std::string>());
}

}  // namespace

void bind_storage(py::module_& module) {
  module.def("to_bytes", [](py::handle native, py::handle labels) {
    return py::bytes(to_bytes(to_saveable(native), decode<Labels>(labels, "the labels")));
  });
  module.def("from_bytes", [](std::string_view content, std::string_view source) {
    return to_python(from_bytes(content, source));
  });
  module.def("write_whole", [](const fs::path& path, std::string_view content) {
    on_file(path, [&] { write_whole(path, content); });
  });
  module.def("load", [](const fs::path& path) {
    return to_python(on_file(path, [&] { return load(path); }));
  });
}

}  // namespace driftgp::bindings
