#include "studies/history.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace erelong {

HistoryKeeper::HistoryKeeper(const Agent& agent)
    : agent_(&agent),
      columns_{"step", "episodes", "return", "discounted_return", "length"},
      spacing_(std::int64_t{100} * ((agent.space().copies + 99) / 100)),
      open_(metrics),
      recent_(kRecent) {
  for (const Metric& metric : agent.metrics()) columns_.push_back(metric.name);
  closed_.columns = columns_.size();
}

void HistoryKeeper::add(const Episode& episode) {
  open_[episodes] += 1;
  open_[reward] += episode.reward;
  open_[discounted_reward] += episode.discounted_reward;
  open_[length] += static_cast<double>(episode.length);
  recent_[episodes_++ % kRecent] = episode.reward;
}

std::int64_t HistoryKeeper::row_end() const {
  return static_cast<std::int64_t>(closed_.rows + 1) * spacing_;
}

std::vector<double> HistoryKeeper::open_row(std::int64_t steps) const {
  std::vector<double> row = open_;
  row[step] = static_cast<double>(steps);
  for (const Metric& metric : agent_->metrics()) row.push_back(metric.value);
  row.resize(columns_.size(), std::numeric_limits<double>::quiet_NaN());
  return row;
}

void HistoryKeeper::close_row(std::int64_t at) {
  const std::vector<double> row = open_row(at);
  closed_.data.insert(closed_.data.end(), row.begin(), row.end());
  std::ranges::fill(open_, 0);
  if (++closed_.rows < History::kMostRows) return;
  for (std::size_t half = 0; half < closed_.rows / 2; ++half) {
    for (const Column sum : {episodes, reward, discounted_reward, length}) {
      closed_(2 * half + 1, sum) += closed_(2 * half, sum);
    }
    std::ranges::copy(closed_.row(2 * half + 1), closed_.row(half).begin());
  }
  closed_.rows /= 2;
  closed_.data.resize(closed_.rows * closed_.columns);
  spacing_ *= 2;
}

History HistoryKeeper::history(std::int64_t steps) const {
  Matrix<double> rows = closed_;
  if (static_cast<double>(steps) > (rows.rows == 0 ? 0 : rows(rows.rows - 1, step))) {
    const std::vector<double> row = open_row(steps);
    rows.data.insert(rows.data.end(), row.begin(), row.end());
    ++rows.rows;
  }
  for (std::size_t row = 0; row < rows.rows; ++row) {
    for (const Column sum : {reward, discounted_reward, length}) {
      rows(row, sum) = rows(row, episodes) > 0 ? rows(row, sum) / rows(row, episodes)
                                               : std::numeric_limits<double>::quiet_NaN();
    }
  }
  return {columns_, std::move(rows)};
}

double HistoryKeeper::recent_return() const {
  if (episodes_ == 0) return std::numeric_limits<double>::quiet_NaN();
  return std::accumulate(recent_.begin(), recent_.end(), 0.0) /
         static_cast<double>(std::min<std::int64_t>(episodes_, kRecent));
}

void HistoryKeeper::carry(const Fields& fields) {
  fields.bounded("spacing", spacing_, 1, std::int64_t{1} << 50);
  fields.bounded("rows", closed_.rows, 0, History::kMostRows - 1);
  closed_.data.resize(closed_.rows * closed_.columns);
  fields("closed", closed_);
  fields("open", open_);
  fields.bounded("episodes", episodes_);
  fields("recent", recent_);
}

}  // namespace erelong
