#pragma once

#include <nanobind/nanobind.h>

#include <array>

namespace erelong::python {

/// Shows Python's collector the objects that `T::references()` lists. A user's function or class
/// reaches its module's variables, and so closes a cycle through whatever holds it.
template <class T>
nanobind::type_slots collected() {
  static constexpr traverseproc kTraverse = [](PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nanobind::inst_ready(self)) return 0;
    for (const nanobind::handle each : nanobind::inst_ptr<T>(self)->references()) {
      Py_VISIT(each.ptr());
    }
    return 0;
  };
  static const std::array<PyType_Slot, 2> slots{
      {{Py_tp_traverse, reinterpret_cast<void*>(kTraverse)}, {0, nullptr}}};
  return slots.data();
}

}  // namespace erelong::python
