#pragma once

#include <memory>
#include <optional>
#include <string>

#include "conversions.h"
#include "erelong/envs/environment.h"

namespace erelong::python {

/// The arguments of `make`, from which an environment can be made again. So each run and each
/// evaluation has its own, unless the user lent a Gymnasium object.
class Origin {
 public:
  /// An Environment stands for its own origin.
  explicit Origin(nb::handle source, std::optional<int> copies = {}, const nb::dict& settings = {});
  static Origin of(const EnvironmentRecipe& recipe, int copies);
  /// From `arguments()`.
  static Origin unpickle(nb::handle arguments);

  struct Made {
    std::shared_ptr<Environment> environment;
    std::string name;
  };
  [[nodiscard]] Made make() const;
  /// Empty when the catalog cannot make it from text alone.
  [[nodiscard]] std::optional<EnvironmentRecipe> recipe() const;
  /// The name that the user gave, if any, for `python_catalog`.
  [[nodiscard]] std::vector<std::string> named() const;
  /// Whether it is the user's own Gymnasium object, which they may step between our calls.
  [[nodiscard]] bool is_lent() const;

  [[nodiscard]] std::optional<int> copies() const;
  [[nodiscard]] Origin with_default_copies(int count) const;
  /// The tuple (source, copies, settings).
  [[nodiscard]] const nb::tuple& arguments() const { return arguments_; }

 private:
  [[nodiscard]] nb::dict settings() const;
  [[nodiscard]] Made make_native(const nb::dict& settings) const;

  nb::tuple arguments_;
};

/// The same environment, whose steps let Ctrl-C through.
std::shared_ptr<Environment> interruptible(std::shared_ptr<Environment> environment);

}  // namespace erelong::python
