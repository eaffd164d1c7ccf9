// Converts the public structs to and from plain Python values.
//
// A struct is a dict, an enumerator its name, a vector of numbers an array, and a vector of bins
// a NumPy record array. A value of the wrong kind raises InputError.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "conversion.hpp"
#include "fields.hpp"

namespace driftgp::bindings {

[[noreturn]] inline void refuse_value(py::handle value, const char* name,
                                      const std::string& expected) {
  const auto shown = py::module_::import("reprlib").attr("repr")(value).cast<std::string>();
  throw InputError(name + (" must be " + expected) + ", not " + shown);
}

template <class Row>
py::dtype record_type() {
  py::list columns, formats, offsets;
  const Row row{};
  fields(row, [&]<class Field>(const char* name, const Field& field) {
    columns.append(name);
    formats.append(py::dtype::of<Field>());
    offsets.append(reinterpret_cast<const char*>(&field) - reinterpret_cast<const char*>(&row));
  });
  return py::dtype(columns, formats, offsets, sizeof row);
}

template <class T>
py::object encode(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return py::cast(value);
  } else if constexpr (std::is_enum_v<T>) {
    return py::str(names(value)[static_cast<std::size_t>(value)]);
  } else if constexpr (Optional<T>) {
    return value ? encode(*value) : py::none();
  } else if constexpr (std::same_as<T, std::vector<double>>) {
    return Doubles(value.size(), value.data());
  } else if constexpr (Table<T>) {
    return py::array(record_type<typename T::value_type>(), value.size(),
                     static_cast<const void*>(value.data()));
  } else if constexpr (Vector<T>) {
    py::list items;
    for (const auto& item : value) items.append(encode(item));
    return items;
  } else if constexpr (Named<T>) {
    py::dict items;
    for (const auto& [key, item] : value) items[key.c_str()] = encode(item);
    return items;
  } else if constexpr (std::same_as<T, Curve>) {
    return encode(value.posterior());
  } else {
    py::dict items;
    fields(value, [&](const char* name, const auto& field) { items[name] = encode(field); });
    return items;
  }
}

template <class T>
T decode(py::handle value, const char* name);

/// Overwrites every field of `target`.
void decode_fields(py::handle value, const char* name, auto& target) {
  if (!py::isinstance<py::dict>(value)) refuse_value(value, name, "a dict");
  fields(target, [&]<class Field>(const char* key, Field& field) {
    const py::handle item = PyDict_GetItemString(value.ptr(), key);
    if (!item) throw InputError(name + std::string(" lacks the entry ") + key);
    field = decode<Field>(item, key);
  });
}

template <class Enum>
Enum decode_name(py::handle value, const char* name, std::string expected = "one of") {
  const auto choices = names(Enum{});
  for (std::size_t i = 0; i < choices.size() && py::isinstance<py::str>(value); ++i) {
    if (PyUnicode_CompareWithASCIIString(value.ptr(), choices[i]) == 0) return static_cast<Enum>(i);
  }
  for (const std::string choice : choices)
    expected += (choice == choices.front() ? " '" : ", '") + choice + "'";
  refuse_value(value, name, expected);
}

template <class T>
T decode(py::handle value, const char* name) {
  if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    py::detail::make_caster<T> caster;
    if (PyBool_Check(value.ptr()) == std::same_as<T, bool> && !PyComplex_Check(value.ptr()) &&
        caster.load(value, std::floating_point<T>))
      return static_cast<T&>(caster);
    refuse_value(value, name,
                 std::same_as<T, bool>       ? "True or False"
                 : std::unsigned_integral<T> ? "a count (an int that is not negative)"
                 : std::integral<T>          ? "an int of ordinary size"
                 : std::floating_point<T>    ? "a real number"
                                             : "text");
  } else if constexpr (std::is_enum_v<T>) {
    return decode_name<T>(value, name);
  } else if constexpr (std::same_as<T, std::variant<Diffusion, double>>) {
    if (PyNumber_Check(value.ptr())) return decode<double>(value, name);
    return decode_name<Diffusion>(value, name, "a number or one of");
  } else if constexpr (Optional<T>) {
    return value.is_none() ? T{} : T{decode<typename T::value_type>(value, name)};
  } else if constexpr (std::same_as<T, std::vector<double>>) {
    const auto array = Doubles::ensure(value);
    if (!array) refuse_value(value, name, "an array of numbers");
    return T(array.data(), array.data() + array.size());
  } else if constexpr (Table<T>) {
    using Row = typename T::value_type;
    const auto array = py::array::ensure(value, py::array::c_style);
    if (!array || !array.dtype().equal(record_type<Row>())) refuse_value(value, name, "a table");
    const auto* rows = static_cast<const Row*>(array.data());
    return T(rows, rows + array.size());
  } else if constexpr (Vector<T>) {
    if (!py::isinstance<py::list>(value)) refuse_value(value, name, "a list");
    T items;
    for (const py::handle item : value) items.push_back(decode<typename T::value_type>(item, name));
    return items;
  } else if constexpr (Named<T>) {
    if (!py::isinstance<py::dict>(value)) refuse_value(value, name, "a dict");
    T items;
    for (const auto& [key, item] : py::reinterpret_borrow<py::dict>(value))
      items[decode<std::string>(key, name)] = decode<typename T::mapped_type>(item, name);
    return items;
  } else if constexpr (std::same_as<T, Curve>) {
    return Curve(decode<Posterior>(value, name));
  } else {
    T result{};
    decode_fields(value, name, result);
    return result;
  }
}

}  // namespace driftgp::bindings
