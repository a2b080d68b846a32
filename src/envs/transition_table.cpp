// From the names in a typed table to the numbers of a FiniteMdp.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>

#include "envs/episode_options.h"
#include "envs/table_text.h"
#include "erelong/base/error.h"
#include "erelong/envs/files.h"
#include "erelong/envs/finite.h"
#include "logs/cells.h"
#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong {
namespace {

constexpr double kMostTableStates = 1 << 20;
constexpr double kMostTableNumbers = 1 << 24;
/// Enough for probabilities that were rounded to three places.
constexpr double kRoundingSlack = 0.0025;

/// Numbers the states or the actions: names in the order in which they come, and whole numbers in
/// their own order.
class Numbering {
 public:
  /// With `keep_numbers`, whole numbers stand for themselves, unless they are too large for that.
  Numbering(const std::vector<std::string_view>& cells, bool keep_numbers) {
    std::map<double, int> sorted;
    for (const std::string_view cell : cells) {
      const std::optional<double> number = whole(cell);
      numeric_ &= number.has_value();
      if (!numeric_) break;
      sorted[*number];
    }
    if (!numeric_) {
      for (const std::string_view cell : cells) add(std::string(cell));
    } else if (keep_numbers && sorted.begin()->first >= 0 &&
               sorted.rbegin()->first < kMostTableStates) {
      for (int number = 0; number <= sorted.rbegin()->first; ++number) add(std::to_string(number));
    } else {
      for (const auto& [number, unused] : sorted) add(fmt::format("{:.0f}", number));
    }
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Empty when each has its own number for a name.
  [[nodiscard]] std::vector<std::string> own_names() const {
    for (int i = 0; i < size(); ++i) {
      if (names_[i] != std::to_string(i)) return names_;
    }
    return {};
  }
  [[nodiscard]] int size() const { return static_cast<int>(names_.size()); }

  /// -1 for an unknown one.
  [[nodiscard]] int find(std::string_view cell) const {
    const std::optional<double> number = numeric_ ? whole(cell) : std::nullopt;
    const auto found = numbers_.find(number ? fmt::format("{:.0f}", *number) : std::string(cell));
    return found == numbers_.end() ? -1 : found->second;
  }

  /// One more, which no cell names.
  int append(std::string name) {
    names_.push_back(std::move(name));
    return size() - 1;
  }

 private:
  void add(std::string name) {
    if (numbers_.try_emplace(name, size()).second) append(std::move(name));
  }

  /// "3" or "3.0", as a data frame writes it; but "1,0" is a cell of a grid.
  static std::optional<double> whole(std::string_view cell) {
    if (cell.find_first_of(", (") != std::string_view::npos) return {};
    const double number = logs::parse_number(cell, logs::Decimal::point);
    if (std::abs(number) < 0x1p53 && number == std::floor(number)) return number + 0.0;
    return {};
  }

  bool numeric_ = true;
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> numbers_;
};

std::vector<std::string_view> filled_cells(
    const TypedTable& table, std::initializer_list<std::string TypedTable::Row::*> columns) {
  std::vector<std::string_view> cells;
  for (const auto column : columns) {
    for (const TypedTable::Row& row : table.rows) {
      if (column != &TypedTable::Row::next || !row.next.empty()) cells.emplace_back(row.*column);
    }
  }
  return cells;
}

class TableBuilder {
 public:
  explicit TableBuilder(const TransitionTable& settings)
      : settings_(settings),
        table_(read_table(settings.text)),
        states_(filled_cells(table_, {&TypedTable::Row::state, &TypedTable::Row::next}), true),
        actions_(filled_cells(table_, {&TypedTable::Row::action}), false) {
    if (settings.missing_actions != "refuse" && settings.missing_actions != "first") {
      throw InputError(fmt::format("missing_actions is {}; it must be refuse or first",
                                   logs::excerpt(settings.missing_actions)));
    }
    check_size(static_cast<double>(states_.size()) * actions_.size());
    for (const TypedTable::Row& row : table_.rows) {
      outcomes_.push_back({states_.find(row.state), actions_.find(row.action),
                           row.next.empty() ? -1 : states_.find(row.next), row.probability});
    }
    find_terminals();
    complete_actions();
  }

  std::unique_ptr<Environment> make(int copies) {
    MdpOptions options{
        .signals = std::move(table_.signals), .behaviour = std::move(behaviour_), .start = start()};
    for (int state = 0; state < states_.size(); ++state) {
      if (terminal_[state]) options.terminal.push_back(state);
    }
    return std::make_unique<FiniteEnvironment>(
        FiniteMdp(states_.size(), actions_.size(), outcomes_, std::move(options)),
        FiniteOptions{settings_.discount,
                      settings_.time_limit,
                      copies,
                      {},
                      states_.own_names(),
                      actions_.own_names()});
  }

 private:
  void check_size(double outcomes) const {
    if (outcomes * static_cast<double>(table_.signals.size()) <= kMostTableNumbers) return;
    throw InputError(
        fmt::format("the table's {} states and {} actions need more than {} rewards and other "
                    "signals, which is the limit",
                    states_.size(), actions_.size(), kMostTableNumbers));
  }

  [[nodiscard]] std::string quoted(int state) const {
    return logs::excerpt(states_.names()[state]);
  }

  /// A state ends the episode if it has no rows, or if each of its rows stays there, pays nothing
  /// and is marked terminal. A marked row that leads anywhere else goes to a state that is added.
  void find_terminals() {
    std::vector<bool> has_rows(states_.size());
    terminal_.assign(states_.size(), true);
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      const Outcome& outcome = outcomes_[i];
      has_rows[outcome.state] = true;
      const bool stays = outcome.state_next == outcome.state || outcome.state_next < 0;
      if (!stays || !table_.rows[i].terminal || table_.signals.front().values(i, 0) != 0) {
        terminal_[outcome.state] = false;
      }
    }
    refuse_misspelled(has_rows);
    int end = -1;
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      int& next = outcomes_[i].state_next;
      if (!table_.rows[i].terminal || (next >= 0 && terminal_[next])) continue;
      if (end < 0) end = states_.append("(end)");
      next = end;
      terminal_.resize(states_.size(), true);
    }
  }

  /// A slip in a name would otherwise end the episode there.
  void refuse_misspelled(const std::vector<bool>& has_rows) const {
    const auto folded = [&](int state) {
      std::string name = states_.names()[state];
      // Between digits, as in "1 10" and "11 0", a space is part of the name.
      if (std::ranges::none_of(name, logs::is_digit))
        std::erase_if(name,
                      [](char letter) { return letter == ' ' || letter == '_' || letter == '.'; });
      std::ranges::transform(name, name.begin(), logs::lower);
      return name;
    };
    std::unordered_map<std::string, int> listed;
    for (const Outcome& outcome : outcomes_)
      listed.try_emplace(folded(outcome.state), outcome.state);
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      const int next = outcomes_[i].state_next;
      if (table_.rows[i].terminal || has_rows[next]) continue;
      if (const auto twin = listed.find(folded(next)); twin != listed.end()) {
        throw InputError(
            fmt::format("line {}: the state {} has no rows, but {} has; spell them alike",
                        table_.rows[i].line, quoted(next), quoted(twin->second)));
      }
      if (!table_.has_terminals) continue;
      throw InputError(
          fmt::format("line {}: the state {} has no rows; add them, or mark this row as terminal",
                      table_.rows[i].line, quoted(next)));
    }
  }

  /// Makes each action of each state a distribution. The behaviour keeps to the actions listed.
  void complete_actions() {
    std::map<std::pair<int, int>, std::vector<std::size_t>> listed;
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      if (!terminal_[outcomes_[i].state])
        listed[{outcomes_[i].state, outcomes_[i].action}].push_back(i);
    }
    behaviour_ = Matrix<double>::zeros(states_.size(), actions_.size());
    for (const auto& [pair, rows] : listed) {
      normalise(rows);
      behaviour_(pair.first, pair.second) = 1;
    }
    for (int state = 0; state < states_.size(); ++state) {
      if (terminal_[state]) continue;
      const std::span<double> choices = behaviour_.row(state);
      const double count = std::accumulate(choices.begin(), choices.end(), 0.0);
      const std::vector<std::size_t>& first = listed.lower_bound({state, 0})->second;
      for (int action = 0; action < actions_.size(); ++action) {
        choices[action] /= count;
        if (choices[action] == 0) stand_in(first, action);
      }
    }
  }

  void normalise(const std::vector<std::size_t>& rows) {
    double sum = 0;
    for (const std::size_t i : rows) sum += outcomes_[i].probability;
    if (std::abs(sum - 1) > kRoundingSlack) {
      const TypedTable::Row& row = table_.rows[rows.front()];
      throw InputError(
          fmt::format("line {}: the probabilities of the state {}{} sum to {:.6g}; {}", row.line,
                      logs::excerpt(row.state),
                      row.action.empty() ? "" : " and the action " + logs::excerpt(row.action), sum,
                      table_.has_probabilities ? "make them sum to 1 (a third may be written 1/3)"
                                               : R"(add a column "probability")"));
    }
    for (const std::size_t i : rows) outcomes_[i].probability /= sum;
  }

  void stand_in(const std::vector<std::size_t>& rows, int action) {
    if (settings_.missing_actions != "first") {
      throw InputError(
          fmt::format("line {}: the state {} has no row for the action {}; add one, or set "
                      "missing_actions=first if some actions are not open to it",
                      table_.rows[rows.front()].line, quoted(outcomes_[rows.front()].state),
                      logs::excerpt(actions_.names()[action])));
    }
    check_size(static_cast<double>(outcomes_.size() + rows.size()));
    for (const std::size_t i : rows) {
      outcomes_.push_back(outcomes_[i]);
      outcomes_.back().action = action;
      for (SignalTable& signal : table_.signals) {
        signal.values.data.push_back(signal.values(i, 0));
        ++signal.values.rows;
      }
    }
  }

  [[nodiscard]] std::vector<double> start() const {
    if (settings_.start == "uniform") return {};
    std::vector<std::string> names = logs::split_list(settings_.start);
    if (states_.find(settings_.start) >= 0 || names.empty()) names = {settings_.start};
    std::vector<double> shares(states_.size());
    for (const std::string& name : names) {
      const int state = states_.find(name);
      if (state < 0 || terminal_[state]) {
        throw InputError(fmt::format("start has {}, which {}", logs::excerpt(name),
                                     state < 0 ? "is not a state; " + suggest(name, states_.names())
                                               : "ends the episode; choose another state"));
      }
      shares[state] += 1.0 / static_cast<double>(names.size());
    }
    return shares;
  }

  const TransitionTable& settings_;
  TypedTable table_;
  Numbering states_;
  Numbering actions_;
  /// One for each row, and then those of actions that were missing.
  std::vector<Outcome> outcomes_;
  std::vector<bool> terminal_;
  Matrix<double> behaviour_;
};

}  // namespace

Options TransitionTable::options() {
  return {
      {"start", &start, {}, "uniform, or states with commas between them"},
      {"missing_actions",
       &missing_actions,
       {},
       "refuse, or first: an action that a state lacks does as its first one does"},
      discount_option(discount),
      time_limit_option(time_limit),
      {"text", &text, {}, "the table, with a header and a line for each outcome"},
  };
}

std::unique_ptr<Environment> TransitionTable::make(int copies) const {
  return TableBuilder(*this).make(copies);
}

}  // namespace erelong
