#include "cli/forecast_job.h"
#include "cli/summary.h"
#include "cli/verb.h"
#include "erelong/linear/horde.h"
#include "erelong/studies/training.h"

namespace erelong::cli {
namespace {

std::vector<Report::Value> gvf_row(const Gvf& gvf) {
  return {gvf.name, to_string(gvf.cumulant), to_string(gvf.continuation),
          gvf.policy ? to_string(*gvf.policy) : "behaviour"};
}

void add_horde(Report& report, const Horde& horde) {
  const Plan& plan = horde.plan();
  report.add("steps", horde.steps());
  report.add("features", to_string(horde.features()));
  report.add("predictions", std::int64_t{plan.columns()});
  Report::Table table{{"name", "cumulant", "continuation", "policy", "rule"}};
  for (const Gvf& gvf : plan.gvfs()) {
    table.rows.emplace_back(gvf_row(gvf)).emplace_back(to_string(horde.rule(gvf.name)));
  }
  report.add_table("gvfs", std::move(table));
  add_diverged(report, horde.diverged());
}

void add_forecaster(Report& report, const Checkpoint& checkpoint, bool json) {
  const Forecaster forecaster = Forecaster::load(checkpoint, kForecasterPart);
  report.add("rows", forecaster.rows());
  if (has_reader(checkpoint)) add_description(report, LogReader::describe(checkpoint, kReaderPart));
  Report::List asked;
  for (const Ask& ask : forecaster.asks()) asked.push_back(ask.words);
  report.add_list("asked", std::move(asked));
  Report::Table table{{"name", "cumulant", "continuation", "policy"}};
  for (const Question& question : forecaster.questions())
    table.rows.push_back(gvf_row(question.gvf));
  report.add_table("gvfs", std::move(table));
  add_summary(report, forecaster, json);
}

void add_agent(Report& report, const Checkpoint& checkpoint) {
  report.add("agent", checkpoint.text("agent.name"));
  report.add("agent_settings", checkpoint.text("agent.settings"));
  if (checkpoint.kind() != Training::kKind) return;
  report.add("environment", checkpoint.text("environment.name"));
  if (checkpoint.has("environment.settings"))
    report.add("environment_settings", checkpoint.text("environment.settings"));
  for (const std::string count : {"steps", "episodes"})
    report.add(count, checkpoint.integer("run." + count, 0, INT64_MAX));
}

class Inspect final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "inspect"; }
  [[nodiscard]] std::string_view help() const override { return "Show what a saved model holds"; }
  std::vector<Argument> arguments() override {
    return {
        {"MODEL", &model_, "a file from learn --save, a saved Horde or agent, or a run's folder"}};
  }

  int run(const Context& context) override {
    const Checkpoint checkpoint = Checkpoint::load(checkpoint_in(model_));
    Report report;
    report.add("kind", checkpoint.kind());
    if (checkpoint.kind() == Horde::kKind) {
      add_horde(report, Horde::load(checkpoint, ""));
    } else if (checkpoint.kind() == Training::kKind || checkpoint.kind() == NamedAgent::kKind) {
      add_agent(report, checkpoint);
    } else {
      checkpoint.expect_kind(Forecaster::kKind);
      add_forecaster(report, checkpoint, context.json);
    }
    report.print(context.out, context.json);
    return kSuccess;
  }

 private:
  std::string model_;
};

}  // namespace

std::unique_ptr<Verb> inspect_verb() { return std::make_unique<Inspect>(); }

}  // namespace erelong::cli
