#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace erelong {

/// The finite values that an option accepts.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
};

inline constexpr Range kUnitInterval{.low = 0, .high = 1};
inline constexpr Range kPositive{.low = 0, .excludes_low = true};
inline constexpr Range kNotNegative{.low = 0};

/// One setting: its name, range and help, and the field that holds it. A settings struct lists its
/// fields once in `options()`, and that list feeds flags, TOML, Python keywords and checkpoints.
/// An empty `optional` is written "auto". A text is taken as it is, and has no range.
struct Option {
  std::string_view name;
  std::variant<double*, std::optional<double>*, int*, std::string*> field;
  Range range;
  std::string_view help;
};

using Options = std::vector<Option>;

/// Throws InputError for the first value out of range, such as
/// `td.trace_decay is 2; it must lie in [0, 1]`.
void check_options(std::string_view owner, std::span<const Option> options);

/// Parses, checks and stores one value. Throws InputError, with near names for an unknown one.
void set_option(std::string_view owner, std::span<const Option> options, std::string_view name,
                std::string_view text);

/// The value as text that `set_option` reads back exactly.
std::string to_string(const Option& option);

/// The range in words, such as "[0, 1]" or "(0, inf)".
std::string to_string(const Range& range);

/// All values as "name=value, name=value". Texts stand in double quotes.
std::string format_options(std::span<const Option> options);

/// Sets each value of a text such as `format_options` gives. A text that is refused sets none.
void parse_options(std::string_view owner, std::span<const Option> options, std::string_view text);

}  // namespace erelong
