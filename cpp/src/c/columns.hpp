// Any result of the core as the named columns of a driftgp_answer.
#pragma once

#include <forward_list>
#include <limits>

#include "c/handles.hpp"
#include "driftgp/driftgp_answers.h"
#include "io/answer_fields.hpp"
#include "io/field_structs.hpp"

namespace driftgp::detail::c {

class Columns {
 public:
  Columns() = default;
  Columns(Columns&&) = default;  // A copy would point into the texts of the original.

  /// Where `present` is false the columns of `value` come to exist, but gain no row.
  template <class T>
  void add(const std::string& name, const T& value, bool present = true, bool in_list = false) {
    if constexpr (std::is_arithmetic_v<T>) {
      add_number(name, value, present);
    } else if constexpr (std::same_as<T, std::string>) {
      add_text(name, value, present);
    } else if constexpr (std::is_enum_v<T>) {
      add_text(name, io::names(value)[static_cast<std::size_t>(value)], present);
    } else if constexpr (std::same_as<T, Outcome>) {
      const InputError* error = std::get_if<InputError>(&value);
      add_text(name, error ? error->what() : "", present);
    } else if constexpr (std::same_as<T, Remark>) {
      add_text(name, value, present);
      add_text(within(name, "code"), value.code, present);
      add(within(name, "values"), value.values, present, in_list);
    } else if constexpr (std::same_as<T, std::optional<double>>) {
      add_number(name, value.value_or(std::numeric_limits<double>::quiet_NaN()), present);
    } else if constexpr (io::Optional<T>) {
      add(name, value.value_or(typename T::value_type{}), present && value, in_list);
    } else if constexpr (io::Vector<T> || io::Named<T>) {
      if (in_list) add_number(within(name, "count"), value.size(), present);
      if (value.empty()) add(name, blank<typename T::value_type>(), false, true);
      for (const auto& item : value) add(name, item, present, true);
    } else if constexpr (requires { typename T::first_type; }) {
      add(within(name, "name"), value.first, present, in_list);
      add(within(name, "value"), value.second, present, in_list);
    } else if constexpr (!std::same_as<T, Curve>) {
      io::fields(value, [&](const char* key, const auto& field) {
        add(within(name, key), field, present, in_list);
      });
    }
  }

  /// Both throw InputError if there is no such column.
  const std::vector<double>& numbers(const std::string& name) const;
  const std::vector<const char*>& texts(const std::string& name) const;

 private:
  template <class T>
  static T blank() {
    if constexpr (std::same_as<T, Outcome>) {
      return InputError("");
    } else {
      return {};
    }
  }

  static std::string within(const std::string& outer, const char* inner);
  void add_number(const std::string& name, double number, bool present);
  void add_text(const std::string& name, std::string text, bool present);

  std::map<std::string, std::vector<double>> numbers_;
  std::map<std::string, std::vector<const char*>> texts_;
  std::forward_list<std::string> kept_;  // Its items never move.
};

/// The fits behind the columns of a batch.
struct Batch {
  std::vector<Window> members;  ///< Of recordings, only the outcome is set.
  std::optional<Windowing> windowing;
  Settings settings;
};

}  // namespace driftgp::detail::c

struct driftgp_answer {
  driftgp::detail::c::Columns columns{};
  std::optional<driftgp::detail::c::Batch> batch{};
};

namespace driftgp::detail::c {

/// A result that is no struct needs a name.
driftgp_answer answer_of(const auto& result, const char* name = "") {
  driftgp_answer answer;
  answer.columns.add(name, result);
  return answer;
}

/// Sets `*answer` to what `question(fit, execution)` returns for the fit behind a handle.
driftgp_status ask(const auto* handle, driftgp_answer** answer, auto&& question,
                   const char* name = "") {
  return create(answer, [&] {
    const auto& asked = required(handle, "the fit");
    return answer_of(question(asked.fit, Execution{asked.threads}), name);
  });
}

}  // namespace driftgp::detail::c
