#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "gymnasium.h"
#include "origin.h"

namespace erelong::python {

/// Python's Environment.
struct SharedEnvironment {
  explicit SharedEnvironment(Origin from) : origin(std::move(from)), made(origin.make()) {}

  [[nodiscard]] std::array<nb::handle, 2> references() const {
    return {origin.arguments(), link_of(*made.environment)};
  }

  Origin origin;
  Origin::Made made;
  bool busy = false;
};

void bind_space(nb::module_& module);
/// A Space, or that of whatever `make` takes.
Space to_space(nb::handle source);
/// One task, or a row for each.
Matrix<double> to_tasks(nb::handle source, std::string_view name);
/// Such as "2 actions and 16 states".
std::string words_for(const Space& space);

/// Lets other threads run during a native loop in an environment. A Python environment lets them
/// run by itself, and would have to wait for the interpreter at every step.
class LoopScope {
 public:
  explicit LoopScope(const Environment& environment);

 private:
  std::optional<nb::gil_scoped_release> released_;
};

}  // namespace erelong::python
