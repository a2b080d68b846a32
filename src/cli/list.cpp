#include "cli/plant.h"
#include "cli/verb.h"
#include "erelong/linear/rules.h"

namespace erelong::cli {
namespace {

class List final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "list"; }
  [[nodiscard]] std::string_view help() const override {
    return "List the learning rules, the feature maps and the simulated sources";
  }

  int run(const Context& context) override {
    Report::Table rules{{"name", "help"}};
    Report::Table settings{{"rule", "option", "default", "range", "help"}};
    for (Rule& rule : all_rules()) {
      const std::string called(erelong::name(rule));
      rules.rows.push_back({called, std::string(erelong::help(rule))});
      for (const Option& option : erelong::options(rule)) {
        settings.rows.push_back({called, std::string(option.name), to_string(option),
                                 to_string(option.range), std::string(option.help)});
      }
    }
    Report report;
    report.add_table("rules", std::move(rules));
    report.add_table("rule_options", std::move(settings));
    report.add_table("feature_maps",
                     {{"name", "help"},
                      {{"OneHot", "one binary feature for each discrete state"},
                       {"FeatureTable", "a given row of features for each discrete state"},
                       {"TileCoding", "shifted grids over physical ranges"},
                       {"Fourier", "cosines up to a given order"},
                       {"RadialBasis", "Gaussian bumps on an even grid"},
                       {"MemoryTraces", "the inputs and their moving averages"}}});
    report.add_table("sources", {{"name", "help"}, {{kPlantName, kPlantHelp}}});
    report.print(context.out, context.json);
    return kSuccess;
  }
};

}  // namespace

std::unique_ptr<Verb> list_verb() { return std::make_unique<List>(); }

}  // namespace erelong::cli
