#include "erelong/logs/feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/error.h"
#include "logs/asking/channels.h"
#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong {
namespace {

/// Refuses a log that lacks the clock or the labels that a question reads.
void check_readable(const Question& question, const asking::Channels& channels,
                    const std::vector<LogColumn>& cells, bool clock) {
  for (const std::string& name : asking::channels_in(question.gvf)) {
    const std::optional<asking::Source> source = channels.find(name);
    if (!source && !clock) {
      throw InputError(fmt::format(
          "{} needs a clock, and the log has none; give the seconds between rows with --period, "
          "or name the time's column with --clock",
          logs::excerpt(question.name())));
    }
    if (!source || !source->label) continue;
    const std::string& category = channels.names()[source->column];
    const auto column = std::ranges::find(cells, category, &LogColumn::name);
    if (column == cells.end()) {
      throw InputError(
          fmt::format("the log lacks columns that the model needs: {}", logs::excerpt(category)));
    }
    if (column->role == Role::signal && !channels.find_signal(category)) {
      throw InputError(fmt::format("{} needs labels in {}, which holds numbers; give --categories",
                                   logs::excerpt(question.name()), logs::excerpt(category)));
    }
  }
}

}  // namespace

Columns columns_of(const LogReader& reader) {
  const LogDescription description = reader.describe();
  Columns columns{.signals = reader.signal_names(),
                  .clock = description.period || description.clock != "none"};
  for (const LogColumn& column : reader.columns()) {
    if (column.role == Role::category || column.role == Role::empty) {
      columns.categories.push_back(column.name);
    }
  }
  return columns;
}

std::vector<std::string> required_signals(const Columns& columns) {
  const asking::Channels channels(columns);
  std::vector<std::string> names = columns.signals;
  std::erase_if(names, [&](const std::string& name) { return channels.find_category(name); });
  return names;
}

LogFeed::LogFeed(const LogReader& reader, Forecaster& forecaster)
    : reader_(&reader), forecaster_(&forecaster) {
  const asking::Channels offered(columns_of(reader));
  const asking::Channels wanted(forecaster.columns());
  clock_ = offered.columns().clock;
  std::vector<std::string> absent;
  for (const std::string& name : wanted.columns().signals) {
    signals_.push_back(offered.find_signal(name).value_or(-1));
    const bool has_labels = wanted.find_category(name) && offered.find_category(name);
    if (signals_.back() < 0 && !has_labels) absent.push_back(name);
  }
  if (!absent.empty()) {
    throw InputError(
        fmt::format("the log lacks columns that the model needs: {}", logs::excerpts(absent)));
  }
  const std::vector<LogColumn> cells = reader.columns();
  for (const std::string& name : wanted.columns().categories) {
    Category& category = categories_.emplace_back();
    if (!offered.find_category(name)) continue;
    category.cell =
        static_cast<int>(std::ranges::find(cells, name, &LogColumn::name) - cells.begin());
    category.signal = offered.find_signal(name).value_or(-1);
  }
  for (const Question& question : forecaster.questions()) {
    check_readable(question, wanted, cells, clock_);
  }
  values_.resize(wanted.width());
}

void LogFeed::take(const LogRow& row) {
  auto value = values_.begin();
  for (const int place : signals_) *value++ = place < 0 ? logs::kMissing : row.signals[place];
  for (std::size_t i = 0; i < categories_.size(); ++i, ++value) {
    Category& category = categories_[i];
    // A column that began empty may have become a signal.
    const bool is_label = category.cell >= 0 && !std::isnan(row.cells[category.cell]) &&
                          (category.signal < 0 || std::isnan(row.signals[category.signal]));
    *value = logs::kMissing;
    if (!is_label) continue;
    const auto label = static_cast<std::size_t>(row.cells[category.cell]);
    if (label >= category.labels.size()) {
      const std::vector<std::string> texts = reader_->columns()[category.cell].labels;
      for (const std::string& text : std::span(texts).subspan(category.labels.size())) {
        category.labels.push_back(forecaster_->label(forecaster_->columns().categories[i], text));
      }
    }
    *value = category.labels[label];
  }
  // Before the first time that could be read, nothing says how far apart the rows are.
  moment_ = {clock_ ? row.time : logs::kMissing, row.elapsed,
             row.cut || (clock_ && std::isnan(row.time))};
}

std::span<const double> LogFeed::learn(const LogRow& row) {
  take(row);
  return forecaster_->learn(values_, moment_);
}

std::span<const double> LogFeed::predict(const LogRow& row) {
  take(row);
  return forecaster_->predict(values_, moment_);
}

}  // namespace erelong
