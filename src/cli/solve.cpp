#include "erelong/exact/solve.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "cli/environment_questions.h"
#include "cli/outputs.h"
#include "cli/verb.h"
#include "erelong/base/error.h"
#include "erelong/envs/finite.h"
#include "studies/files.h"
#include "studies/state_maps.h"

namespace erelong::cli {
namespace {

/// One entry of one GVF's state values.
struct SolvedColumn {
  std::string name;
  const Answer* answer;
  std::size_t entry;
  bool has_policy;

  double operator[](int state) const { return answer->v(state, entry); }
};

std::vector<SolvedColumn> columns_of(const std::vector<Gvf>& gvfs,
                                     const std::vector<Answer>& answers) {
  std::vector<SolvedColumn> columns;
  for (std::size_t i = 0; i < gvfs.size(); ++i) {
    const std::size_t width = answers[i].v.columns;
    for (std::size_t entry = 0; entry < width; ++entry) {
      columns.push_back({width == 1 ? gvfs[i].name : fmt::format("{}[{}]", gvfs[i].name, entry),
                         &answers[i], entry, gvfs[i].policy.has_value()});
    }
  }
  return columns;
}

Report::Table summary_of(const FiniteMdp& mdp, const std::vector<SolvedColumn>& columns) {
  Report::Table table{{"question", "at_start", "least", "greatest", "sum"}};
  for (const SolvedColumn& column : columns) {
    double start = 0;
    double sum = 0;
    double least = std::numeric_limits<double>::infinity();
    double greatest = -least;
    for (int state = 0; state < mdp.states(); ++state) {
      if (mdp.terminal(state)) continue;
      start += mdp.start()[state] * column[state];
      sum += column[state];
      least = std::min(least, column[state]);
      greatest = std::max(greatest, column[state]);
    }
    table.rows.push_back({column.name, start, least, greatest, sum});
  }
  return table;
}

/// Empty unless the states have names other than their numbers.
std::vector<std::string> state_names_of(const Environment& environment) {
  const auto* finite = dynamic_cast<const FiniteEnvironment*>(&environment);
  return finite == nullptr ? std::vector<std::string>() : finite->options().state_names;
}

Report::Table values_of(const Environment& environment, const std::vector<SolvedColumn>& columns) {
  const std::vector<std::string> names = state_names_of(environment);
  const Matrix<int> grid = environment.grid();
  Report::Table table{{"state"}};
  for (int state = 0; state < environment.space().states; ++state) {
    table.rows.emplace_back(1, std::int64_t{state});
    if (!names.empty()) table.rows.back().emplace_back(names[state]);
  }
  if (!names.empty()) table.columns.emplace_back("name");
  if (grid.rows > 1) {
    const std::size_t at = table.columns.size();
    table.columns.insert(table.columns.end(), {"row", "column"});
    for (auto& row : table.rows) row.resize(at + 2, std::numeric_limits<double>::quiet_NaN());
    for (std::size_t cell = 0; cell < grid.data.size(); ++cell) {
      if (grid.data[cell] < 0) continue;
      table.rows[grid.data[cell]][at] = static_cast<std::int64_t>(cell / grid.columns);
      table.rows[grid.data[cell]][at + 1] = static_cast<std::int64_t>(cell % grid.columns);
    }
  }
  for (const SolvedColumn& column : columns) {
    table.columns.push_back(column.name);
    for (int state = 0; state < std::ssize(table.rows); ++state)
      table.rows[state].emplace_back(column[state]);
  }
  return table;
}

class Solve final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "solve"; }
  [[nodiscard]] std::string_view help() const override {
    return "Answer questions about a finite environment exactly";
  }

  std::vector<Argument> arguments() override {
    return {{"ENV", &environment_name_, kEnvironmentHelp}};
  }
  Options options() override {
    return {{"out", &out_, {}, "a file for every state's answers, or - for standard output"},
            {"report", &report_, {}, "a file for an HTML page with maps of the answers"}};
  }
  std::vector<ListOption> lists() override { return {{"ask", &asks_, kEnvironmentAskHelp}}; }
  void prepare(Catalog& catalog) override { environment_ = catalog.environment(environment_name_); }
  std::vector<Section> sections() override {
    return {{"env", environment_->name(), environment_->options()}};
  }

  int run(const Context& context) override {
    std::vector<NamedPath> kept{{"the environment", environment_name_},
                                {"the --config file", context.config}};
    refuse_overwriting({"--out", out_}, kept);
    kept.push_back({"the answers", out_});
    refuse_overwriting({"--report", report_}, kept);
    PredictionsFile file(out_, context.out);
    const Destination page({"--report", report_});

    const std::unique_ptr<Environment> environment = environment_->make(1);
    const std::shared_ptr<const FiniteMdp> mdp = environment->mdp();
    if (!mdp) {
      throw InputError(
          environment_->name() +
          " has no table of transitions to solve; `erelong learn` can estimate the answers");
    }
    const std::vector<Gvf> gvfs = environment_questions(asks_, environment->space());
    const std::vector<Answer> answers = solve(*mdp, gvfs);
    const std::vector<SolvedColumn> columns = columns_of(gvfs, answers);
    Report::Table values = values_of(*environment, columns);
    file.open({});
    if (!out_.empty()) file.write(to_csv(values));
    file.commit();
    if (page) write_whole(report_, page_of(*environment, gvfs, columns));

    Report report;
    report.add("environment", environment_->name());
    report.add("states", std::int64_t{mdp->states()});
    report.add("actions", std::int64_t{mdp->actions()});
    report.add_table("answers", summary_of(*mdp, columns));
    const std::vector<std::string> names = state_names_of(*environment);
    // A misspelled state has no rows, and would show here.
    Report::List ends;
    for (int state = 0; state < std::ssize(names); ++state) {
      if (mdp->terminal(state)) ends.push_back(names[state]);
    }
    if (!names.empty()) report.add_list("terminal_states", ends);
    if (out_.empty()) report.add_table("values", std::move(values));
    report.print(out_ == "-" ? context.err : context.out, context.json);
    return kSuccess;
  }

 private:
  [[nodiscard]] std::string page_of(const Environment& environment, const std::vector<Gvf>& gvfs,
                                    const std::vector<SolvedColumn>& columns) const {
    std::vector<document::Block> blocks;
    for (const Gvf& gvf : gvfs) blocks.emplace_back(document::Paragraph{to_string(gvf)});
    const StateMaps maps(environment);
    const std::shared_ptr<const FiniteMdp> mdp = environment.mdp();
    const std::size_t drawn =
        maps.places().empty() ? 0 : std::min(columns.size(), StateMaps::kMostDrawn);
    for (const SolvedColumn& column : std::span(columns).first(drawn)) {
      std::vector<double> values;
      for (const Observation& x : maps.places()) values.push_back(column[x.indexes[0]]);
      blocks.push_back(maps.draw(column.name, values, column.has_policy ? mdp.get() : nullptr,
                                 column.answer->policy));
    }
    return document::to_html("Exact answers on " + environment_->name(), blocks);
  }

  std::string environment_name_;
  std::optional<EnvironmentRecipe> environment_;
  std::vector<std::string> asks_;
  std::string out_;
  std::string report_;
};

}  // namespace

std::unique_ptr<Verb> solve_verb() { return std::make_unique<Solve>(); }

}  // namespace erelong::cli
