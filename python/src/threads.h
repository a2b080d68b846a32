#pragma once

#include <fmt/core.h>
#include <nanobind/nanobind.h>

#include <chrono>
#include <string>

#include "erelong/base/error.h"

namespace erelong::python {

namespace nb = nanobind;

/// Marks an object as in use, since long calls let other Python threads run. It is made and
/// destroyed while the interpreter is held.
class Lease {
 public:
  Lease(bool& busy, const char* what) : busy_(busy) {
    if (busy) {
      throw Error(
          fmt::format("this {} is in use by another thread; give each thread its own", what));
    }
    busy = true;
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { busy_ = false; }

 private:
  bool& busy_;
};

/// Lets Ctrl-C through, without fighting other threads for the interpreter.
inline void check_interrupt() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point last = Clock::now();
  if (Clock::now() - last < std::chrono::milliseconds(100)) return;
  const nb::gil_scoped_acquire interpreter;
  last = Clock::now();
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

template <class Function>
auto without_gil(Function function) {
  const nb::gil_scoped_release released;
  return function();
}

inline void warn(const std::string& message) {
  if (PyErr_WarnEx(PyExc_RuntimeWarning, message.c_str(), 1) < 0) throw nb::python_error();
}

}  // namespace erelong::python
