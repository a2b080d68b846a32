#include "logs/numbers.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "erelong/base/error.h"
#include "logs/text.h"

namespace erelong::logs {
namespace {

double parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::abs(value) <= kLargestReading ? value : kMissing;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Removes the sign, however it is written, and returns it.
double take_sign(std::string_view& text) {
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) return -1;
  if (take_prefix(text, "+")) return 1;
  if (text.ends_with('-') || (text.ends_with(')') && take_prefix(text, "("))) {
    text.remove_suffix(1);
    return -1;
  }
  return 1;
}

/// Removes a mark between thousands, when exactly three digits follow it.
bool take_group_mark(std::string_view& text, Decimal decimal) {
  std::string_view rest = text;
  const bool marked = (decimal == Decimal::point && take_prefix(rest, ",")) ||
                      (decimal == Decimal::comma && take_prefix(rest, ".")) ||
                      take_prefix(rest, " ") || take_prefix(rest, "'") ||
                      take_prefix(rest, "\u00A0") || take_prefix(rest, "\u202F");
  std::size_t digits = 0;
  while (digits < rest.size() && is_digit(rest[digits])) ++digits;
  if (!marked || digits != 3) return false;
  text = rest;
  return true;
}

/// Rewrites a number plainly, and parses that.
double parse_spelled(std::string_view text, Decimal decimal) {
  if (text.ends_with('%')) text = trim(text.substr(0, text.size() - 1));
  const double sign = take_sign(text);
  std::array<char, 64> plain;  // NOLINT(*-member-init): only what is written is read
  if (text.empty() || text.size() > plain.size() || text.front() == '-') return kMissing;

  std::size_t size = 0;
  const auto copy_digits = [&] {
    for (; !text.empty() && is_digit(text.front()); text.remove_prefix(1)) {
      plain[size++] = text.front();
    }
  };
  copy_digits();
  if (size >= 1 && size <= 3 && plain[0] != '0') {
    while (!text.empty() && take_group_mark(text, decimal)) copy_digits();
  }
  if ((decimal != Decimal::point && take_prefix(text, ",")) ||
      (decimal != Decimal::comma && take_prefix(text, "."))) {
    plain[size++] = '.';
  } else if (text.starts_with('.')) {
    return kMissing;
  }
  size += text.copy(plain.data() + size, text.size());
  return sign * parse_plain({plain.data(), size});
}

}  // namespace

double parse_number(std::string_view cell, Decimal decimal) {
  if (decimal != Decimal::comma) {
    const double value = parse_plain(cell);
    if (!std::isnan(value)) return value;
  }
  return parse_spelled(cell, decimal);
}

bool says_missing(std::string_view cell) {
  return cell.empty() || is_among(cell, "nan na n/a null none nil -nan nat <na> #n/a - -- --- ? .");
}

void DecimalEvidence::add(std::string_view cell, std::int64_t line) {
  if (cell.find_first_of(".,") == std::string_view::npos) return;
  const bool by_point = !std::isnan(parse_number(cell, Decimal::point));
  const bool by_comma = !std::isnan(parse_number(cell, Decimal::comma));
  if (by_comma && first_comma_.empty() && cell.find(',') != std::string_view::npos) {
    first_comma_ = cell;
  }
  if (by_point != by_comma) {
    ++(by_point ? points_ : commas_);
  } else if (by_point && cell.find('.') != std::string_view::npos) {
    open_point_ = true;
  } else if (by_point && open_comma_.empty()) {
    open_comma_ = cell;
    open_comma_line_ = line;
  }
}

Decimal DecimalEvidence::decide(char separator) const {
  if (points_ > 0 && commas_ > 0) return Decimal::either;
  if (commas_ > 0) return Decimal::comma;
  if (points_ > 0) return Decimal::point;
  if (open_comma_.empty()) return open_point_ ? Decimal::point : Decimal::unknown;
  // Semicolons are used just where the comma is taken.
  if (separator == ';') return Decimal::comma;
  throw InputError(fmt::format(
      "line {}: the comma in {} may be a decimal mark or stand between thousands; say which with "
      "--decimal comma or --decimal point",
      open_comma_line_, excerpt(open_comma_)));
}

}  // namespace erelong::logs
