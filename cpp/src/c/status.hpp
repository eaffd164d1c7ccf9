// What the C interfaces share: exceptions as statuses, new handles, and plain arguments.
#pragma once

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <new>
#include <optional>
#include <span>

#include "driftgp/driftgp.h"
#include "support/message.hpp"

namespace driftgp::detail::c {

inline thread_local char last_error[2048];  // Fixed, so that it can report a lack of memory.

inline driftgp_status fail(driftgp_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

driftgp_status guarded(auto&& work) noexcept {
  try {
    work();
    return DRIFTGP_OK;
  } catch (const InputError& error) {
    return fail(DRIFTGP_INPUT_ERROR, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(DRIFTGP_FILE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(DRIFTGP_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(DRIFTGP_INTERNAL_ERROR, error.what());
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (!pointer) refuse(name, " must not be NULL");
  return *pointer;
}

/// Sets `*handle` to a new `make()`, or to NULL.
template <class Handle>
driftgp_status create(Handle** handle, auto&& make) {
  return guarded([&] {
    required(handle, "the place for the result") = nullptr;
    *handle = new Handle(make());
  });
}

template <class T>
std::span<T> array(T* first, std::size_t count, const char* name) {
  if (count > 0) required(first, name);
  return {first, count};
}

inline std::filesystem::path to_path(const char* utf8) {
  const std::string_view text = &required(utf8, "the path");
  return std::u8string(text.begin(), text.end());
}

/// One warning a line.
std::string lines_of(const auto& warnings) {
  std::string lines;
  for (const std::string& warning : warnings) lines += warning + '\n';
  return lines;
}

inline std::optional<double> if_set(double value) {
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

}  // namespace driftgp::detail::c
