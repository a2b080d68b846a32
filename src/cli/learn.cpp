#include <fmt/core.h>

#include "cli/forecast_job.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

class Learn final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "learn"; }
  [[nodiscard]] std::string_view help() const override {
    return "Learn to predict every signal of a log, and score the predictions";
  }
  std::vector<Argument> arguments() override { return {settings_.log_argument()}; }

  Options options() override {
    return settings_.options({
        {"horizons", &horizons_, {}, "how many rows each fading average spans; else 4,16,64"},
        {"save", &save_, {}, "a file for the model"},
        {"resume", &resume_, {}, "a saved model to go on from"},
    });
  }

  int run(const Context& context) override {
    const std::vector<Horizon> horizons = parse_horizons(horizons_.empty() ? "4,16,64" : horizons_);
    const NamedPath config{"the --config file", context.config};
    refuse_overwriting(
        {"--out", settings_.out},
        {settings_.log_path(), config, {"the model", save_}, {"the model", resume_}});
    refuse_overwriting({"--save", save_}, {settings_.log_path(), config});
    Outputs outputs(settings_.out, save_, context.out);

    auto [reader, forecaster] =
        resume_.empty() ? start(outputs, horizons) : resume(outputs, horizons);
    forecaster.set_threads(settings_.threads);
    LogFeed feed(reader, forecaster);
    return forecast(context, settings_.log, reader, forecaster, outputs,
                    [&](const LogRow& row) { return feed.learn(row); });
  }

 private:
  using Parts = std::pair<LogReader, Forecaster>;

  Parts start(Outputs& outputs, const std::vector<Horizon>& horizons) const {
    LogReader reader(settings_.open_log(outputs), settings_.reading);
    Forecaster forecaster(columns_of(reader), {Ask::every_average(horizons)});
    return {std::move(reader), std::move(forecaster)};
  }

  Parts resume(Outputs& outputs, const std::vector<Horizon>& horizons) const {
    const Checkpoint checkpoint = load_model(resume_);
    Forecaster forecaster = Forecaster::load(checkpoint, kForecasterPart);
    if (!horizons_.empty() && Ask::every_average(horizons) != forecaster.asks().front()) {
      throw InputError(fmt::format("{} was asked {}; leave out --horizons, or start anew",
                                   resume_, forecaster.asks().front().words));
    }
    return {LogReader(settings_.open_log(outputs), checkpoint, kReaderPart, settings_.reading),
            std::move(forecaster)};
  }

  ForecastSettings settings_;
  std::string horizons_;
  std::string save_;
  std::string resume_;
};

}  // namespace

std::unique_ptr<Verb> learn_verb() { return std::make_unique<Learn>(); }

}  // namespace erelong::cli
