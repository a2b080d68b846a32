#include "bind.h"
#include "catalog.h"
#include "workers.h"

namespace erelong::python {

void bind_command(nb::module_& module) {
  module.def(
      "main",
      [](const nb::sequence& arguments) {
        // Python holds a file name that is not UTF-8 in a form that only this turns back.
        const nb::object encode = nb::module_::import_("os").attr("fsencode");
        std::vector<std::string> words;
        for (const nb::handle argument : arguments) {
          const auto bytes = nb::cast<nb::bytes>(encode(argument));
          words.emplace_back(bytes.c_str(), bytes.size());
        }
        const nb::gil_scoped_release released;
        return cli::run_hosted(words, python_catalog(words), python_host());
      },
      nb::arg("arguments"), nb::sig("def main(arguments: list[str]) -> int"),
      "Runs the `erelong` command on these arguments, and returns its exit status.");
}

}  // namespace erelong::python
