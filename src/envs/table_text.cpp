// A table may hold no number but its rewards, so its header is found by its names. Lines, cells and
// numbers are then read as those of a log are.

#include "envs/table_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "envs/episode_options.h"
#include "erelong/base/error.h"
#include "logs/cells.h"
#include "logs/layout.h"
#include "logs/lines.h"
#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong {
namespace typed_table {
namespace {

enum Role : std::uint8_t { state, action, next, probability, reward, terminal, roles };

/// What each column may be called, as `plain_name` spells it. The first is its usual name.
constexpr std::array<std::string_view, roles> kSpellings = {
    "state s from source fromstate statefrom currentstate",
    "action a",
    "next nextstate statenext newstate successor to tostate stateto target destination snext nexts "
    "s' sprime state'",
    "probability p prob proba transitionprobability",
    "reward r rewards",
    "terminal terminals terminated terminates done dones finished isterminal isdone end ends",
};
constexpr std::size_t kMostColumns = 64;

std::string_view usual_name(int role) {
  return kSpellings.at(role).substr(0, kSpellings.at(role).find(' '));
}

/// Letters, digits and primes, up to any unit in brackets.
std::string plain_name(std::string_view cell) {
  std::string name;
  for (const char letter : cell.substr(0, cell.find_first_of("(["))) {
    if (logs::is_letter(letter) || logs::is_digit(letter) || letter == '\'') name += letter;
  }
  return cell.ends_with("\u2032") || cell.ends_with("\u2019") ? name + '\'' : name;
}

struct Header {
  logs::Line line;
  char separator;
  std::vector<std::string> names{};
  /// The columns that each role has; there should be one at most.
  std::array<std::vector<std::size_t>, roles> columns{};

  [[nodiscard]] bool has(Role role) const { return !columns.at(role).empty(); }
  [[nodiscard]] auto known() const {
    return std::ranges::count_if(columns, [](const auto& found) { return !found.empty(); });
  }
};

Header header_of(const logs::Line& line, char separator) {
  Header header{line, separator};
  // NumPy writes a header as a comment.
  const std::string_view text = line.text;
  for (const std::string_view cell :
       logs::split(text.substr(text.starts_with('#') ? 1 : 0), separator)) {
    const std::string name = plain_name(cell);
    for (int role = 0; role < roles; ++role) {
      if (logs::is_among(name, kSpellings.at(role)))
        header.columns.at(role).push_back(header.names.size());
    }
    header.names.push_back(logs::cell_text(cell));
  }
  return header;
}

std::vector<logs::Line> filled_lines(std::string_view text, std::size_t most) {
  logs::Lines lines(LogSource::text(std::string(text), "the table"));
  std::vector<logs::Line> kept;
  while (kept.size() < most) {
    const std::optional<std::string_view> line = lines.next();
    if (!line) break;
    kept.push_back({lines.number(), std::string(*line)});
  }
  return kept;
}

/// The line that names the most columns, if one names two. A sentence in a title may use the same
/// words, so of two that tie, the one with fewer cells wins.
std::optional<Header> best_header(std::string_view text) {
  std::optional<Header> best;
  double best_merit = 0;
  for (const logs::Line& line : filled_lines(text, logs::kMaxPreambleLines)) {
    for (const char separator : std::string_view("\t;,| ")) {
      Header header = header_of(line, separator);
      const double merit =
          static_cast<double>(header.known()) + 1.0 / static_cast<double>(header.names.size());
      if (header.known() < 2 || merit <= best_merit) continue;
      best_merit = merit;
      best = std::move(header);
    }
  }
  return best;
}

Header checked_header(std::string_view text) {
  const std::optional<Header> header = best_header(text);
  if (!header) {
    throw InputError(
        "no line is a header such as state,action,next,probability,reward, which a table of "
        "transitions needs");
  }
  if (header->names.size() > kMostColumns) {
    throw InputError(
        fmt::format("line {} has more than {} columns", header->line.number, kMostColumns));
  }
  for (int role = 0; role < roles; ++role) {
    const std::size_t count = header->columns.at(role).size();
    if (count == 1 || (count == 0 && role != state && role != next && role != reward)) continue;
    throw InputError(fmt::format("line {} has {} column for {}, among {}; name one \"{}\"",
                                 header->line.number, count == 0 ? "no" : "more than one",
                                 usual_name(role), logs::excerpts(header->names),
                                 usual_name(role)));
  }
  return *header;
}

class Reader {
 public:
  explicit Reader(std::string_view text)
      : header_(checked_header(text)), lines_(filled_lines(text, text.size())) {
    std::erase_if(lines_, [&](const logs::Line& line) {
      return line.number <= header_.line.number || line.text == header_.line.text;
    });
    drop_comments();
    if (lines_.empty()) {
      throw InputError(
          fmt::format("no transitions follow the header on line {}", header_.line.number));
    }
    for (const logs::Line& line : lines_) rows_.push_back(cells_of(line));
    find_decimal();
    refuse_unknown_flags();
  }

  [[nodiscard]] TypedTable table() const {
    TypedTable table{.has_probabilities = header_.has(probability),
                     .has_terminals = header_.has(terminal)};
    for (std::size_t row = 0; row < rows_.size(); ++row) table.rows.push_back(transition(row));
    table.signals.push_back(signal("reward", column(reward)));
    for (std::size_t other = 0; other < header_.names.size(); ++other) {
      if (is_signal(other)) table.signals.push_back(signal(header_.names[other], other));
    }
    return table;
  }

 private:
  [[nodiscard]] std::size_t column(Role role) const { return header_.columns.at(role).front(); }

  /// A line that starts with # is a comment, unless it is a row and states have such names.
  void drop_comments() {
    const auto is_row = [&](const logs::Line& line) {
      return logs::split(line.text, header_.separator).size() >= header_.names.size();
    };
    const bool in_names = std::ranges::any_of(lines_, [&](const logs::Line& line) {
      return is_row(line) &&
             logs::split(line.text, header_.separator)[column(next)].starts_with('#');
    });
    std::erase_if(lines_, [&](const logs::Line& line) {
      const std::string_view text = logs::trim(line.text);
      return text.starts_with('#') && (!in_names || text.starts_with("# ") || !is_row(line));
    });
  }

  /// Such a column may say which rows end the episode, and ignoring it would change every value.
  void refuse_unknown_flags() const {
    for (std::size_t at = 0; at < header_.names.size() && !header_.has(terminal); ++at) {
      const auto is_flag = [&](const logs::Cells& cells) {
        return logs::is_among(cells[at], "true false yes no");
      };
      if (has_role(at) || !std::ranges::all_of(rows_, is_flag)) continue;
      throw InputError(
          fmt::format("the column {} is true or false in every row; if it ends episodes name it "
                      "\"terminal\", and else remove it",
                      logs::excerpt(header_.names[at])));
    }
  }

  [[nodiscard]] bool has_role(std::size_t at) const {
    return std::ranges::any_of(header_.columns, [&](const std::vector<std::size_t>& columns) {
      return std::ranges::count(columns, at) > 0;
    });
  }

  [[nodiscard]] logs::Cells cells_of(const logs::Line& line) const {
    logs::Cells cells = logs::split(line.text, header_.separator);
    const std::size_t width = logs::filled_width(cells);
    std::size_t named = header_.names.size();
    while (header_.names[named - 1].empty()) --named;
    if (width > named || (header_.separator == logs::kBlanks && width < named)) {
      throw InputError(fmt::format(
          "line {} has {} cells, but the header on line {} names {}; put quotes round a cell with "
          "{} in it",
          line.number, width, header_.line.number, named,
          header_.separator == logs::kBlanks ? "a space"
                                             : "a " + logs::separator_name(header_.separator)));
    }
    cells.resize(header_.names.size());
    return cells;
  }

  void find_decimal() {
    logs::DecimalEvidence evidence;
    for (std::size_t at = 0; at < header_.names.size(); ++at) {
      if (!is_signal(at) && at != column(reward) &&
          !(header_.has(probability) && at == column(probability)))
        continue;
      for (std::size_t row = 0; row < rows_.size(); ++row)
        evidence.add(rows_[row][at], lines_[row].number);
    }
    try {
      decimal_ = evidence.decide(header_.separator);
    } catch (const InputError& error) {
      // Its advice is a flag that only logs have.
      const std::string_view message = error.what();
      throw InputError(fmt::format("{}; write that number without a comma",
                                   message.substr(0, message.find("; "))));
    }
  }

  /// A named column with no role, whose cells are mostly numbers.
  [[nodiscard]] bool is_signal(std::size_t at) const {
    if (header_.names[at].empty() || has_role(at)) return false;
    const auto numbers = std::ranges::count_if(rows_, [&](const logs::Cells& cells) {
      return !std::isnan(logs::parse_number(cells[at], logs::Decimal::point)) ||
             !std::isnan(logs::parse_number(cells[at], logs::Decimal::comma));
    });
    return 2 * numbers > std::ssize(rows_);
  }

  [[noreturn]] void refuse(std::size_t row, std::size_t at, std::string_view wanted) const {
    const std::string_view cell = rows_[row][at];
    throw InputError(fmt::format("line {}: {} is {}; it must be {}", lines_[row].number,
                                 header_.names[at], cell.empty() ? "empty" : logs::excerpt(cell),
                                 wanted));
  }

  /// It may be a fraction or a percentage. NaN when it is no number.
  [[nodiscard]] double number(std::size_t row, std::size_t at) const {
    const std::string_view cell = rows_[row][at];
    const std::size_t slash = cell.find('/');
    const double above = logs::parse_number(logs::trim(cell.substr(0, slash)), decimal_);
    if (slash == std::string_view::npos) return cell.ends_with('%') ? above / 100 : above;
    return above / logs::parse_number(logs::trim(cell.substr(slash + 1)), decimal_);
  }

  [[nodiscard]] std::string name(std::size_t row, Role role) const {
    if (rows_[row][column(role)].empty()) refuse(row, column(role), "a name or a number");
    return logs::cell_text(rows_[row][column(role)]);
  }

  [[nodiscard]] bool ends(std::size_t row) const {
    const std::string_view cell = rows_[row][column(terminal)];
    const double flag = number(row, column(terminal));
    if (flag == 1 || logs::is_among(cell, "true t yes y x")) return true;
    if (flag == 0 || cell.empty() || logs::is_among(cell, "false f no n -")) return false;
    refuse(row, column(terminal), "true or false, yes or no, or 1 or 0");
  }

  [[nodiscard]] TypedTable::Row transition(std::size_t row) const {
    TypedTable::Row typed{.line = lines_[row].number, .state = name(row, state)};
    if (header_.has(action)) typed.action = name(row, action);
    typed.terminal = header_.has(terminal) && ends(row);
    if (!typed.terminal || !rows_[row][column(next)].empty()) typed.next = name(row, next);
    if (header_.has(probability)) {
      typed.probability = number(row, column(probability));
      if (!(typed.probability >= 0 && typed.probability <= 1)) {
        refuse(row, column(probability), "a number from 0 to 1, such as 0.25, 1/4 or 25%");
      }
    }
    return typed;
  }

  [[nodiscard]] SignalTable signal(std::string called, std::size_t at) const {
    auto values = Matrix<double>::zeros(rows_.size(), 1);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      values(row, 0) = number(row, at);
      if (!(std::abs(values(row, 0)) <= kRewardRange.high))
        refuse(row, at, "a number below 1e30 in size, or 0");
    }
    return {std::move(called), Per::transition, std::move(values)};
  }

  Header header_;
  std::vector<logs::Line> lines_;
  /// They point into `lines_`.
  std::vector<logs::Cells> rows_;
  logs::Decimal decimal_ = logs::Decimal::unknown;
};

}  // namespace
}  // namespace typed_table

TypedTable read_table(std::string_view text) { return typed_table::Reader(text).table(); }

}  // namespace erelong
