// What the C interfaces share: exceptions as statuses, and NULL and NaN as arguments.
#pragma once

#include <cmath>
#include <cstdio>
#include <new>
#include <optional>

#include "driftgp/driftgp.h"
#include "support/message.hpp"

namespace driftgp::detail::c {

inline thread_local char last_error[1024];  // Fixed, so that it can report a lack of memory.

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

inline std::optional<double> if_set(double value) {
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

}  // namespace driftgp::detail::c
