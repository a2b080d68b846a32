#include <filesystem>
#include <optional>
#include <utility>

#include "cli/stop_signals.h"
#include "cli/sweep/sweep.h"
#include "cli/verb.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

class SweepVerb final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "sweep"; }
  [[nodiscard]] std::string_view help() const override {
    return "Train or learn over many settings, seeds or logs, here or on a cluster";
  }

  std::vector<Argument> arguments() override {
    return {{"FILE", &file_, "a TOML file with the job, and a [grid] or a [random] search"}};
  }
  Options options() override {
    Options all{
        {"out", &out_, {}, "the sweep's folder, from which it resumes; runs/NAME without it"},
        scheduler_option(scheduler_),
        threads_option(threads_)};
    for (const Option& option : design_.options()) all.push_back(option);
    return all;
  }
  void prepare(Catalog& /*catalog*/) override { design_.read_file(file_); }
  bool take(const std::string& key, const std::vector<std::string>& values) override {
    design_.fix(key, key == "ask" || key == "log" ? values : Texts{values.back()});
    return true;
  }

  int run(const Context& context) override {
    if (out_.empty()) out_ = "runs/" + std::filesystem::path(file_).stem().string();
    Sweep sweep(std::move(design_), context.catalog, out_);
    Host host = *context.host;
    host.check = [] {
      if (StopSignals::received() != 0) throw Error("stopped by a signal");
    };
    const Workers workers = scheduler_.empty() ? sweep.workers_here(host, context.catalog, threads_)
                                               : cluster_workers(host, scheduler_);
    // Runs in this process must unwind, to remove their temporary files.
    std::optional<StopSignals> signals;
    if (workers.are_threads) signals.emplace();
    sweep.run(workers, context.err);
    sweep.summary(context.json).print(context.out, context.json);
    if (sweep.count(Outcome::Status::failed) > 0) return kFailure;
    return sweep.count(Outcome::Status::diverged) > 0 ? kDiverged : kSuccess;
  }

 private:
  std::string file_;
  Design design_;
  std::string out_;
  std::string scheduler_;
  int threads_ = 0;
};

}  // namespace

std::unique_ptr<Verb> sweep_verb() { return std::make_unique<SweepVerb>(); }

}  // namespace erelong::cli
