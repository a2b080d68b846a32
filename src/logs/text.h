#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Helpers for text that, unlike <cctype>, do not depend on the locale.

namespace erelong::logs {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
constexpr char lower(char letter) {
  return is_capital(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
}
constexpr bool is_letter(char letter) { return lower(letter) >= 'a' && lower(letter) <= 'z'; }
constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Whether `word`, in any case, is one of the blank-separated, lower-case `words`.
bool is_among(std::string_view word, std::string_view words);

/// The words of a name, in lower case: "localTime_ms" has "local", "time" and "ms".
std::vector<std::string> words_of(std::string_view name);
/// Whether any word of `name` is among `words`.
bool has_word(std::string_view name, std::string_view words);

/// The start of a text from a log, in quotes and without control characters, for a message.
std::string excerpt(std::string_view text);
/// The first few names as excerpts, and how many more there are.
std::string excerpts(const std::vector<std::string>& names);

/// Counts how often something turned up, and remembers the first time.
struct Tally {
  std::int64_t count = 0;
  std::int64_t first_line = 0;
  std::string first_text;

  void add(std::int64_t line, std::string_view text = {});
  /// Unless the count is zero, appends `WHAT: 3, first on line 7 ("text")` and the advice.
  void report(std::vector<std::string>& notes, std::string_view what,
              std::string_view advice = {}) const;
};

}  // namespace erelong::logs
