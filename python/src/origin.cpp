#include "origin.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "catalog.h"
#include "environment.h"
#include "erelong/envs/finite.h"
#include "gymnasium.h"
#include "threads.h"

namespace erelong::python {
namespace {

/// Another environment's steps, under a space that may have other features.
class Forwarding final : public Environment {
 public:
  Forwarding(std::shared_ptr<Environment> inner, Space space)
      : Environment(std::move(space)), inner_(std::move(inner)) {}

  void reset(std::uint64_t seed) override { inner_->reset(seed); }
  [[nodiscard]] std::span<const Observation> observations() const override {
    return inner_->observations();
  }
  std::span<const Step> step(std::span<const Choice> choices) override {
    if (++steps_ % kStepsBetweenChecks == 0) check_interrupt();
    return inner_->step(choices);
  }
  bool carry(const Fields& fields) override { return inner_->carry(fields); }
  [[nodiscard]] Matrix<int> grid() const override { return inner_->grid(); }

 private:
  static constexpr int kStepsBetweenChecks = 16;

  std::shared_ptr<Environment> inner_;
  std::uint64_t steps_ = 0;
};

struct TabledSettings : FiniteOptions {
  Options options() {
    return {{"discount", &discount, kUnitInterval, ""},
            {"time_limit", &time_limit, kNotNegative, ""}};
  }
};

bool is_name(nb::handle source) {
  return nb::isinstance<nb::str>(source) || nb::hasattr(source, "__fspath__");
}

nb::object adapter() {
  nb::module_::import_("erelong._catalog").attr("import_gymnasium")();
  return nb::module_::import_("erelong._adapter");
}

bool is_gymnasium(const EnvironmentRecipe& recipe) { return recipe.help() == kGymnasiumHelp; }

}  // namespace

Origin::Origin(nb::handle source, std::optional<int> copies, const nb::dict& settings) {
  if (copies && (*copies < 1 || *copies > 1 << 16)) {
    throw InputError(fmt::format("copies is {}; it must lie in [1, {}]", *copies, 1 << 16));
  }
  if (!nb::isinstance<SharedEnvironment>(source)) {
    arguments_ = nb::make_tuple(source, copies, settings);
    return;
  }
  const Origin& other = nb::cast<const SharedEnvironment&>(source).origin;
  nb::dict merged = other.settings();
  merged.update(settings);
  arguments_ = nb::make_tuple(other.arguments_[0], copies ? copies : other.copies(), merged);
}

Origin Origin::of(const EnvironmentRecipe& recipe, int copies) {
  nb::object settings = to_dict(EnvironmentRecipe(recipe).options());
  if (is_gymnasium(recipe)) settings = adapter().attr("from_text")(settings);
  return Origin(nb::cast(recipe.name()), copies, nb::cast<nb::dict>(settings));
}

Origin Origin::with_default_copies(int count) const {
  return Origin(nb::object(arguments_[0]), copies().value_or(count), settings());
}

Origin Origin::unpickle(nb::handle arguments) {
  return Origin(nb::object(arguments[0]), nb::cast<std::optional<int>>(arguments[1]),
                nb::cast<nb::dict>(arguments[2]));
}

std::optional<int> Origin::copies() const { return nb::cast<std::optional<int>>(arguments_[1]); }

nb::dict Origin::settings() const { return nb::cast<nb::dict>(arguments_[2].attr("copy")()); }

std::vector<std::string> Origin::named() const {
  if (!is_name(arguments_[0])) return {};
  const auto bytes =
      nb::cast<nb::bytes>(nb::module_::import_("os").attr("fsencode")(arguments_[0]));
  return {{bytes.c_str(), bytes.size()}};
}

bool Origin::is_lent() const {
  return nb::hasattr(arguments_[0], "unwrapped") && !PyType_Check(arguments_[0].ptr());
}

std::optional<EnvironmentRecipe> Origin::recipe() const {
  if (!is_name(arguments_[0])) return {};
  const EnvironmentRecipe found = python_catalog(named()).environment(named()[0]);
  nb::object given = settings();
  if (is_gymnasium(found)) given = adapter().attr("as_text")(given);
  if (given.is_none() || nb::isinstance<FeatureMap>(given.attr("get")("features"))) return {};
  return with_settings(found, nb::cast<nb::dict>(given));
}

Origin::Made Origin::make() const {
  if (const auto whole = recipe()) return {whole->make(copies().value_or(1)), whole->name()};
  const nb::object source = arguments_[0];
  if (nb::isinstance<FiniteMdp>(source) ||
      (is_name(source) && !is_gymnasium(python_catalog(named()).environment(named()[0])))) {
    return make_native(settings());
  }
  const nb::object link = adapter().attr("link")(source, arguments_[1], **settings());
  return {adapt(link), nb::cast<std::string>(link.attr("name"))};
}

Origin::Made Origin::make_native(const nb::dict& settings) const {
  const nb::object features = settings.attr("pop")("features", nb::none());
  Made made{nullptr, "FiniteMdp"};
  if (is_name(arguments_[0])) {
    made = Origin(nb::object(arguments_[0]), copies(), settings).make();
  } else {
    TabledSettings tabled;
    tabled.copies = copies().value_or(1);
    for (const auto [key, value] : settings) {
      set_option(made.name, tabled.options(), nb::str(key).c_str(), to_text(value));
    }
    made.environment =
        std::make_shared<FiniteEnvironment>(nb::cast<FiniteMdp>(arguments_[0]), tabled);
  }
  if (features.is_none()) return made;
  Space space = made.environment->space();
  space.features = to_feature_map(features);
  return {std::make_shared<Forwarding>(made.environment, space), made.name};
}

std::shared_ptr<Environment> interruptible(std::shared_ptr<Environment> environment) {
  Space space = environment->space();
  return std::make_shared<Forwarding>(std::move(environment), std::move(space));
}

}  // namespace erelong::python
