#include "logs/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "logs/encoding.h"

namespace erelong::logs {
namespace {

bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }

}  // namespace

bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const std::string_view known = words.substr(0, words.find(' '));
    if (std::ranges::equal(word, known, {}, lower)) return true;
    words.remove_prefix(std::min(known.size() + 1, words.size()));
  }
  return false;
}

std::vector<std::string> words_of(std::string_view name) {
  const auto in_word = [](char letter) { return is_letter(letter) || !is_ascii(letter); };
  std::vector<std::string> words;
  char before = ' ';
  for (const char letter : name) {
    if (in_word(letter)) {
      if (!in_word(before) || (is_capital(letter) && !is_capital(before))) words.emplace_back();
      words.back() += lower(letter);
    }
    before = letter;
  }
  return words;
}

bool has_word(std::string_view name, std::string_view words) {
  return std::ranges::any_of(words_of(name),
                             [&](const std::string& word) { return is_among(word, words); });
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::size_t length = std::min(text.size(), kLongest);
  // Cut between characters, never inside one.
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  const bool readable = is_utf8(shown);
  std::ranges::replace_if(
      shown, [&](char letter) { return is_ascii(letter) ? letter < ' ' : !readable; }, '?');
  return fmt::format(R"("{}{}")", shown, length < text.size() ? "..." : "");
}

std::string excerpts(const std::vector<std::string>& names) {
  constexpr std::size_t kMost = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), kMost); ++i) {
    list += (i > 0 ? ", " : "") + excerpt(names[i]);
  }
  return names.size() > kMost ? fmt::format("{} and {} more", list, names.size() - kMost) : list;
}

void Tally::add(std::int64_t line, std::string_view text) {
  if (count++ > 0) return;
  first_line = line;
  if (!text.empty()) first_text = excerpt(text);
}

void Tally::report(std::vector<std::string>& notes, std::string_view what,
                   std::string_view advice) const {
  if (count == 0) return;
  std::string note =
      fmt::format("{}: {}, {}on line {}", what, count, count > 1 ? "first " : "", first_line);
  if (!first_text.empty()) note += " (" + first_text + ")";
  if (!advice.empty()) note.append("; ").append(advice);
  notes.push_back(std::move(note));
}

}  // namespace erelong::logs
