#include <fmt/format.h>

#include <array>
#include <utility>

#include "erelong/agents/option_critic.h"
#include "erelong/base/error.h"
#include "studies/options/parts.h"
#include "studies/shelves.h"

namespace erelong {
namespace {

struct OptionsStudy {
  static constexpr std::string_view kName = "options";
  static constexpr std::string_view kHelp =
      "planning with hallway options, a goal that moves, and the collapse of learned options";

  std::string part = "all";
  int tune = 0;

  Options options() {
    return {{"part", &part, {}, "all, planning, models, recovery or deliberation"},
            {"tune", &tune, kUnitInterval, "1 searches for the tuned settings again"}};
  }

  [[nodiscard]] Findings make(const Laboratory& laboratory) const {
    const std::array parts{std::pair{"planning", &options_study::show_planning},
                           std::pair{"models", &options_study::show_models_against_values},
                           std::pair{"recovery", &options_study::show_recovery},
                           std::pair{"deliberation", &options_study::show_deliberation}};
    Findings findings;
    std::vector<std::string> names = {"all"};
    for (const auto& [name, show] : parts) {
      names.emplace_back(name);
      if (part == "all" || part == name) show({laboratory, tune != 0, findings});
    }
    if (findings.page.empty()) {
      throw InputError(fmt::format("options.part is \"{}\"; {}", part, suggest(part, names)));
    }
    return findings;
  }
};

}  // namespace

void add_options(Catalog& catalog) {
  catalog.agents.emplace_back(OptionCritic{});
  catalog.studies.emplace_back(OptionsStudy{});
}

}  // namespace erelong
