#include "cli/plant.h"
#include "cli/verb.h"
#include "erelong/base/error.h"
#include "erelong/linear/rules.h"

namespace erelong::cli {
namespace {

template <class Entry>
Report::Table names_of(const std::vector<Entry>& entries) {
  Report::Table table{{"name", "help"}};
  for (const Entry& entry : entries) table.rows.push_back({entry.name(), entry.help()});
  return table;
}

template <class Entry>
void add_entry(Report& report, const std::string& kind, Entry entry) {
  report.add(kind, entry.name() + ": " + entry.help());
  Report::Table table{{"name", "default", "range", "help"}};
  for (const Option& option : entry.options()) {
    const bool is_text = std::holds_alternative<std::string*>(option.field);
    table.rows.push_back({std::string(option.name), to_string(option),
                          is_text ? "" : to_string(option.range), std::string(option.help)});
  }
  report.add_table(kind + "_settings", std::move(table));
}

/// One name may stand for several kinds of thing.
Report settings_of(Catalog& catalog, const std::string& name) {
  Report report;
  int found = 0;
  std::vector<std::string> names;
  const auto look = [&](const std::string& kind, const auto& entries) {
    for (const auto& entry : entries) {
      names.push_back(entry.name());
      if (entry.name() != name) continue;
      add_entry(report, kind, entry);
      ++found;
    }
  };
  catalog.complete();
  look("environment", catalog.environments);
  look("agent", catalog.agents);
  look("study", catalog.studies);
  if (found > 0) return report;
  try {
    add_entry(report, "environment", catalog.environment(name));
  } catch (const InputError&) {
    throw InputError('"' + name + "\" is not an environment, agent or study; " +
                     suggest(name, names));
  }
  return report;
}

class List final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "list"; }
  [[nodiscard]] std::string_view help() const override {
    return "List the environments, agents, studies, rules and feature maps, or the settings of one";
  }

  std::vector<Argument> arguments() override {
    return {{"NAME", &name_, "an environment, agent or study whose settings to list", false}};
  }

  int run(const Context& context) override {
    (name_.empty() ? everything(context.catalog) : settings_of(context.catalog, name_))
        .print(context.out, context.json);
    return kSuccess;
  }

 private:
  static Report everything(Catalog& catalog) {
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
    catalog.complete();
    Report report;
    report.add_table("environments", names_of(catalog.environments));
    report.add_table("agents", names_of(catalog.agents));
    report.add_table("studies", names_of(catalog.studies));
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
    return report;
  }

  std::string name_;
};

}  // namespace

std::unique_ptr<Verb> list_verb() { return std::make_unique<List>(); }

}  // namespace erelong::cli
