#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/outputs.h"
#include "cli/report.h"
#include "erelong/logs/feed.h"
#include "erelong/logs/forecaster.h"
#include "erelong/logs/log_report.h"
#include "erelong/logs/reader.h"

// What `learn` and `predict` do, for the command and for Python: a log goes in, and predictions, a
// model, a report and a summary come out.

namespace erelong::cli {

/// The prefixes of the two parts of a saved model. One that was fed by a program has no reader.
inline constexpr const char* kReaderPart = "reader.";
inline constexpr const char* kForecasterPart = "forecaster.";

Checkpoint load_model(const std::string& path);
bool has_reader(const Checkpoint& model);

/// `avg * over` the horizons, and then `asks`. With neither, the horizons are 4, 16 and 64.
std::vector<Ask> asks_of(const std::string& horizons, const std::vector<std::string>& asks);

struct ForecastSettings {
  bool learning = true;
  /// A path, "-" for standard input, or "plant".
  std::string log{};
  /// The model to resume or to predict with.
  std::string model{};
  /// A file of settings, which no output may replace.
  std::string config{};
  std::vector<std::string> asks{};
  std::string horizons{};
  std::string out{};
  std::string extra{};
  std::string report{};
  std::string save{};
  double save_every = 60;
  int steps = 20'000;
  int seed = 0;
  int threads = 1;
  SurpriseOptions surprise{};
  LogOptions reading{};

  Options options();
  /// Throws InputError when an output would replace an input or another output.
  void check_paths() const;
  [[nodiscard]] LogSource open_log() const;
};

class ForecastJob {
 public:
  /// Checks the settings and the outputs' paths. An `out` of "-" goes to `stream`.
  ForecastJob(ForecastSettings settings, std::ostream& stream);
  ForecastJob(const ForecastJob&) = delete;
  ForecastJob& operator=(const ForecastJob&) = delete;

  /// Settles the layout and the questions. `stopped` is called between reads of the log, and
  /// several times a second while it is quiet; true ends the log after its last whole line.
  void open(LogSource source, std::function<bool()> stopped);
  /// Answers the next row, or gives null at the end.
  const LogRow* step();
  /// Writes the model and the report, and replaces the old files.
  void finish();

  /// The columns of --out, and their numbers for the last row.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::span<const double> numbers() const { return numbers_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::string temporary_path() const { return out_.temporary_path(); }
  [[nodiscard]] Forecaster& forecaster() { return parts_->forecaster; }

  /// The three parts of what is printed, in order.
  void add_reading(Report& report) const;
  void add_notes(Report& report) const;
  void add_results(Report& report, bool json) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Parts {
    LogReader reader;
    Forecaster forecaster;
  };

  [[nodiscard]] Parts start(LogSource source) const;
  [[nodiscard]] Parts load(LogSource source) const;
  void await(int descriptor);
  void flush();
  void save(bool last);

  ForecastSettings settings_;
  bool bands_ = false;
  bool surprise_ = false;
  PredictionsFile out_;
  Destination model_;
  Destination page_;

  std::string name_;
  std::function<bool()> stopped_;
  std::unique_ptr<Parts> parts_;
  std::unique_ptr<LogFeed> feed_;
  std::optional<LogReport> report_;
  std::vector<double> numbers_;
  std::int64_t rows_ = 0;
  std::int64_t cuts_ = 0;
  bool has_values_ = false;
  std::int64_t saved_rows_ = 0;
  Clock::time_point saved_at_ = Clock::now();
};

}  // namespace erelong::cli
