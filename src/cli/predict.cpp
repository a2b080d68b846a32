#include "cli/forecast_job.h"

namespace erelong::cli {
namespace {

class Predict final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "predict"; }
  [[nodiscard]] std::string_view help() const override {
    return "Predict the signals of a log with a frozen model";
  }
  std::vector<Argument> arguments() override {
    return {{"MODEL", &model_, "a file from learn --save"}, settings_.log_argument()};
  }
  Options options() override { return settings_.options({}); }

  int run(const Context& context) override {
    refuse_overwriting(
        {"--out", settings_.out},
        {settings_.log_path(), {"the --config file", context.config}, {"the model", model_}});
    Outputs outputs(settings_.out, "", context.out);
    Forecaster forecaster = Forecaster::load(load_model(model_), kForecasterPart);
    forecaster.restart();
    forecaster.set_threads(settings_.threads);

    settings_.reading.required = forecaster.columns().signals;
    LogReader reader(settings_.open_log(outputs), settings_.reading);
    LogFeed feed(reader, forecaster);
    return forecast(context, settings_.log, reader, forecaster, outputs,
                    [&](const LogRow& row) { return feed.predict(row); });
  }

 private:
  ForecastSettings settings_;
  std::string model_;
};

}  // namespace

std::unique_ptr<Verb> predict_verb() { return std::make_unique<Predict>(); }

}  // namespace erelong::cli
