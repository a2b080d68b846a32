#include <fmt/core.h>

#include <chrono>
#include <optional>

#include "cli/progress.h"
#include "cli/remote_study.h"
#include "cli/verb.h"
#include "studies/files.h"

namespace erelong::cli {
namespace {

class Reproduce final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "reproduce"; }
  [[nodiscard]] std::string_view help() const override {
    return "Run a paper's experiment, and set its claims beside what is measured";
  }

  std::vector<Argument> arguments() override {
    return {{"STUDY", &study_name_, "a study from `erelong list`"}};
  }
  Options options() override {
    return {{"out", &out_, {}, "a folder for the page and the plots; runs/STUDY without it"},
            scheduler_option(scheduler_),
            seed_option(seed_),
            threads_option(laboratory_.threads)};
  }
  std::vector<Switch> switches() override {
    return {{"quick", &laboratory_.quick, "few seeds and short runs, to check that it works"}};
  }
  void prepare(Catalog& catalog) override { study_ = catalog.study(study_name_); }
  std::vector<Section> sections() override {
    return {{"study", study_->name(), study_->options()}};
  }

  int run(const Context& context) override {
    if (out_.empty()) out_ = "runs/" + study_->name();
    // A bad path should not wait for minutes of work.
    make_folder(out_);
    { const AtomicFile trial(std::filesystem::path(out_) / (study_->name() + ".html")); }

    Progress progress(context.err);
    laboratory_.seed = seed_;
    laboratory_.progress = [&](std::string_view stage, int done, int count) {
      progress.show(stage, static_cast<double>(done) / count);
      if (done == count) progress.restart();
    };
    const auto start = std::chrono::steady_clock::now();
    const Findings findings =
        scheduler_.empty()
            ? study_->make(laboratory_)
            : make_remotely(*study_, laboratory_, cluster_workers(*context.host, scheduler_));
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    progress.clear();

    Report report;
    report.add("study", study_->name());
    report.add("size", laboratory_.quick ? "quick" : "full");
    report.add("seed", std::int64_t{seed_});
    add_claims(report, findings.claims, context.json);
    Report::Object figures;
    for (const Metric& figure : findings.figures) figures.emplace_back(figure.name, figure.value);
    report.add_object("figures", std::move(figures));
    report.add("seconds", spent.count());
    report.add("report", write_findings(out_, *study_, laboratory_, findings).string());
    report.print(context.out, context.json);
    return kSuccess;
  }

 private:
  /// Whole sentences are too wide for the columns of a terminal.
  static void add_claims(Report& report, const std::vector<Claim>& claims, bool json) {
    Report::Table table{{"source", "claim", "measured", "verdict"}};
    Report::List lines;
    for (const Claim& claim : claims) {
      table.rows.push_back({claim.source, claim.claim, claim.measured, claim.verdict});
      lines.push_back(fmt::format("{}: {}", claim.source, claim.claim));
      lines.push_back(fmt::format("    {}: {}", claim.verdict, claim.measured));
    }
    json ? report.add_table("claims", std::move(table))
         : report.add_list("claims", std::move(lines));
  }

  std::string study_name_;
  std::optional<StudyRecipe> study_;
  Laboratory laboratory_;
  std::string out_;
  std::string scheduler_;
  int seed_ = 0;
};

}  // namespace

std::unique_ptr<Verb> reproduce_verb() { return std::make_unique<Reproduce>(); }

}  // namespace erelong::cli
