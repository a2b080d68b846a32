#include "erelong/base/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <type_traits>
#include <utility>

#include "erelong/base/error.h"

namespace erelong {
namespace {

/// What any numeric field can hold; empty means "auto".
using Value = std::optional<double>;

struct Assignment {
  const Option* option;
  Value value;
  std::string text{};

  void apply() const {
    if (auto* const* words = std::get_if<std::string*>(&option->field)) {
      **words = text;
    } else if (auto* const* field = std::get_if<Value*>(&option->field)) {
      **field = value;
    } else if (auto* const* whole = std::get_if<int*>(&option->field)) {
      **whole = static_cast<int>(value.value());
    } else {
      *std::get<double*>(option->field) = value.value();
    }
  }
};

bool is_text(const Option& option) { return std::holds_alternative<std::string*>(option.field); }

Value value_of(const Option& option) {
  return std::visit(
      []<class T>(const T* field) {
        if constexpr (std::is_same_v<T, std::string>) {
          return Value();
        } else {
          return Value(*field);
        }
      },
      option.field);
}

/// A text in double quotes, with those inside it doubled.
std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

/// Takes the text up to the first comma that stands outside quotes, and removes the quotes.
std::string take_item(std::string_view& text) {
  std::string item;
  bool quoted = false;
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == ',' && !quoted) break;
    if (letter != '"') {
      item += letter;
    } else if (quoted && text.starts_with('"')) {
      item += letter;
      text.remove_prefix(1);
    } else {
      quoted = !quoted;
    }
  }
  return item;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string full_name(std::string_view owner, std::string_view name) {
  return fmt::format("{}{}{}", owner, owner.empty() ? "" : ".", name);
}

/// The option's range, narrowed to what its field can hold.
Range range_of(const Option& option) {
  Range range = option.range;
  if (std::holds_alternative<int*>(option.field)) {
    range.low = std::max<double>(range.low, std::numeric_limits<int>::min());
    range.high = std::min<double>(range.high, std::numeric_limits<int>::max());
  }
  return range;
}

void check_value(std::string_view owner, const Option& option, double value) {
  const Range range = range_of(option);
  const bool above_low = range.excludes_low ? value > range.low : value >= range.low;
  if (!std::isfinite(value) || !above_low || value > range.high) {
    throw InputError(fmt::format("{} is {}; it must lie in {}", full_name(owner, option.name),
                                 value, to_string(range)));
  }
  if (std::holds_alternative<int*>(option.field) && value != std::floor(value)) {
    throw InputError(
        fmt::format("{} is {}; it must be a whole number", full_name(owner, option.name), value));
  }
}

const Option& find(std::string_view owner, std::span<const Option> options, std::string_view name) {
  std::vector<std::string> names;
  for (const Option& option : options) {
    if (option.name == name) return option;
    names.emplace_back(option.name);
  }
  throw InputError(
      fmt::format("{} is not a setting; {}", full_name(owner, name), suggest(name, names)));
}

Assignment parse(std::string_view owner, std::span<const Option> options, std::string_view name,
                 std::string_view text) {
  const Option& option = find(owner, options, trim(name));
  if (is_text(option)) return {&option, std::nullopt, std::string(text)};
  text = trim(text);
  const bool may_be_auto = std::holds_alternative<Value*>(option.field);
  if (may_be_auto && text == "auto") return {&option, std::nullopt};

  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw InputError(fmt::format(R"({} is "{}"; it must be a number in {}{})",
                                 full_name(owner, option.name), text, to_string(range_of(option)),
                                 may_be_auto ? ", or auto" : ""));
  }
  check_value(owner, option, value);
  return {&option, value};
}

}  // namespace

void check_options(std::string_view owner, std::span<const Option> options) {
  for (const Option& option : options) {
    if (const Value value = value_of(option)) check_value(owner, option, *value);
  }
}

void set_option(std::string_view owner, std::span<const Option> options, std::string_view name,
                std::string_view text) {
  parse(owner, options, name, text).apply();
}

std::string to_string(const Option& option) {
  if (is_text(option)) return *std::get<std::string*>(option.field);
  const Value value = value_of(option);
  return value ? fmt::to_string(*value) : "auto";
}

std::string to_string(const Range& range) {
  return fmt::format("{}{}, {}{}", range.excludes_low || std::isinf(range.low) ? '(' : '[',
                     range.low, range.high, std::isinf(range.high) ? ')' : ']');
}

std::string format_options(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", option.name,
                        is_text(option) ? quote(to_string(option)) : to_string(option));
  }
  return text;
}

void parse_options(std::string_view owner, std::span<const Option> options, std::string_view text) {
  std::vector<Assignment> assignments;
  while (!trim(text).empty()) {
    const std::string item = take_item(text);
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos) {
      throw InputError(
          fmt::format(R"({}: "{}" is not a setting; write name=value)", owner, trim(item)));
    }
    assignments.push_back(parse(owner, options, item.substr(0, equals), item.substr(equals + 1)));
  }
  for (const Assignment& assignment : assignments) assignment.apply();
}

}  // namespace erelong
