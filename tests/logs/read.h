#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/logs/reader.h"

namespace erelong {

using Names = std::vector<std::string>;
using Numbers = std::vector<double>;

/// Stands for NaN in what was read, so that tables compare with ==.
inline constexpr double kNone = -123456789;

/// Everything that a reader gave.
struct ReadLog {
  Names names;
  std::vector<Numbers> rows;
  Numbers times;
  Numbers elapsed;
  std::vector<std::size_t> cuts;
  LogDescription description;
  std::string notes;

  void take(LogReader& reader) {
    names = reader.signal_names();
    while (const LogRow* row = reader.next()) {
      if (row->cut) cuts.push_back(rows.size());
      times.push_back(row->time);
      elapsed.push_back(row->elapsed);
      rows.emplace_back();
      for (const double value : row->signals)
        rows.back().push_back(std::isnan(value) ? kNone : value);
    }
    description = reader.describe();
    for (const std::string& note : reader.notes()) notes += note + "\n";
  }

  [[nodiscard]] std::string reason(const std::string& column) const {
    for (const auto& left_out : description.left_out) {
      if (left_out.column == column) return left_out.reason;
    }
    return "";
  }
};

inline ReadLog read_log(const std::string& text, const LogOptions& options = {}) {
  LogReader reader(LogSource::text(text), options);
  ReadLog log;
  log.take(reader);
  return log;
}

inline void expect_refused(const std::string& text, const std::string& message,
                           const LogOptions& options = {}) {
  EXPECT_THAT([&] { read_log(text, options); }, throws<InputError>(message));
}

/// Lines `from` to `to` - 1, each with its ending.
inline std::string lines(int from, int to, const std::function<std::string(int)>& line) {
  std::string text;
  for (int i = from; i < to; ++i) text += line(i) + "\n";
  return text;
}

/// A reading between 20 and 21 that changes in every row.
inline std::string reading(int row) { return "20." + std::to_string(10 + row * 37 % 89); }

}  // namespace erelong
