#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "erelong/logs/forecaster.h"
#include "erelong/logs/reader.h"
#include "erelong/report/page.h"

namespace erelong {

/// Follows a Forecaster in bounded memory, and writes its HTML report (docs/trust.md).
///
///     LogReport report(forecaster);
///     while (const LogRow* row = reader.next()) {
///       feed.learn(*row);
///       report.add(feed.values(), feed.moment());
///     }
///     std::string html = report.page("pump.csv", &reader);
class LogReport {
 public:
  /// Borrows the forecaster, whose questions must not change from now on.
  explicit LogReport(const Forecaster& forecaster);

  /// Records the row that the forecaster has just been given. Throws InputError for another size.
  void add(std::span<const double> row, const Moment& moment = {});

  /// The page for the rows so far. With a `reader`, it also says how the log was read.
  [[nodiscard]] std::string page(const std::string& title, const LogReader* reader = nullptr) const;

 private:
  const Forecaster* forecaster_;
  report::Recorder recorder_;
  std::vector<report::Reading> readings_;
  std::vector<report::Answer> answers_;
  /// A forecaster that was resumed has seen rows before this one.
  std::int64_t first_row_ = 1;
  bool dated_ = false;
};

}  // namespace erelong
