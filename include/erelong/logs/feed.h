#pragma once

#include <span>
#include <string>
#include <vector>

#include "erelong/logs/forecaster.h"
#include "erelong/logs/reader.h"

namespace erelong {

/// What a log offers to a Forecaster.
Columns columns_of(const LogReader& reader);
/// For `LogOptions::required`: the signals, less those that began empty and may hold labels.
std::vector<std::string> required_signals(const Columns& columns);

/// Gives a log's rows to a Forecaster, matching columns and labels by name.
///
///     Forecaster forecaster(columns_of(reader), {"avg * over 4, 16, 64"});
///     LogFeed feed(reader, forecaster);
///     while (const LogRow* row = reader.next()) use(feed.learn(*row));
class LogFeed {
 public:
  /// Borrows both. Throws InputError when the log lacks a signal that the forecaster has, or a
  /// category or clock that a question needs.
  LogFeed(const LogReader& reader, Forecaster& forecaster);

  std::span<const double> learn(const LogRow& row);
  std::span<const double> predict(const LogRow& row);

  /// The last row as the forecaster got it.
  [[nodiscard]] std::span<const double> values() const { return values_; }
  [[nodiscard]] const Moment& moment() const { return moment_; }

 private:
  struct Category {
    /// Its place among the log's cells and signals, or -1.
    int cell = -1;
    int signal = -1;
    /// The forecaster's number for each of the log's labels.
    std::vector<int> labels{};
  };

  void take(const LogRow& row);

  const LogReader* reader_;
  Forecaster* forecaster_;
  bool clock_;
  /// Where each of the forecaster's signals stands among the log's, or -1.
  std::vector<int> signals_;
  std::vector<Category> categories_;
  std::vector<double> values_;
  Moment moment_;
};

}  // namespace erelong
