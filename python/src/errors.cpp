#include <cerrno>
#include <cstring>

#include "bind.h"
#include "erelong/base/error.h"

namespace erelong::python {
namespace {

/// Sets the exception `type` of erelong/errors.py, made from `leading` and the error's message.
template <class... Leading>
void set_error(const char* type, const Error& error, Leading... leading) {
  // A message can quote a path or a log that is not UTF-8.
  const auto message = nb::steal(PyUnicode_DecodeUTF8(
      error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace"));
  const nb::object kind = nb::module_::import_("erelong.errors").attr(type);
  PyErr_SetObject(kind.ptr(), kind(leading..., message).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const NoAnswerError& error) {
    set_error("NoAnswerError", error);
  } catch (const CheckpointError& error) {
    set_error("CheckpointError", error);
  } catch (const InputError& error) {
    set_error("InputError", error);
  } catch (const FileError& error) {
    const int number = error.error_number();
    set_error(number == ENOENT ? "MissingFileError" : "FileError", error, number);
  } catch (const Error& error) {
    set_error("Error", error);
  }
}

}  // namespace

void bind_errors(nb::module_& /*module*/) { nb::register_exception_translator(translate); }

}  // namespace erelong::python
