// Gives up the GIL for the core's work, and takes it back for calls into Python.
//
// While Python exits, its older versions end a daemon thread that asks for the GIL by unwinding
// its stack. That aborts the process in a destructor or in the core's handlers, so such a thread
// waits for the exit instead, as it does in later versions.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <exception>
#include <thread>

namespace driftgp::bindings {

template <class Call>
auto unless_python_exits(Call&& call) {
  try {
    return call();
  } catch (...) {
    if (std::current_exception()) throw;  // the end of a thread is no C++ exception
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

class WithoutGil {
 public:
  WithoutGil() { state_ = PyEval_SaveThread(); }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { take(); }

  /// Calls into Python, on a thread that is within a `WithoutGil`.
  template <class Call>
  static auto call_python(Call&& call) {
    struct Release {
      ~Release() { state_ = PyEval_SaveThread(); }
    };
    take();
    const Release release;
    return unless_python_exits(call);
  }

 private:
  static void take() {
    unless_python_exits([] { PyEval_RestoreThread(state_); });
  }

  static inline thread_local PyThreadState* state_ = nullptr;
};

}  // namespace driftgp::bindings
