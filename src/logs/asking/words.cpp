#include "logs/asking/words.h"

#include <fmt/core.h>

#include <algorithm>

#include "erelong/base/error.h"
#include "gvf/node.h"
#include "logs/text.h"

namespace erelong::asking {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n";

}  // namespace

std::string Words::take_label() {
  const std::size_t start = place();
  std::optional<std::string> name = quoted();
  if (!name) name = rest().substr(0, rest().find_first_of(": \t\r\n"));
  if (place() == start) takes(*name);
  if (!takes(":")) {
    go_to(start);
    return "";
  }
  if (name->empty()) fail_at(start, "the name is empty");
  return *name;
}

Signal Words::take_signal() {
  const std::size_t start = place();
  const std::string_view text = rest();
  for (int depth = 0; !ended() && (depth > 0 || !rest().starts_with(','));) {
    if (quoted()) continue;
    const char letter = rest().front();
    depth += (letter == '(' || letter == '[' ? 1 : 0) - (letter == ')' || letter == ']' ? 1 : 0);
    go_to(place() + 1);
  }
  try {
    return Signal::parse(text.substr(0, place() - start));
  } catch (const InputError& error) {
    fail_at(start, error.what());
  }
}

bool in_word(char letter) {
  constexpr unsigned char kFirstNonAscii = 0x80;
  return logs::is_letter(letter) || logs::is_digit(letter) || letter == '_' ||
         static_cast<unsigned char>(letter) >= kFirstNonAscii;
}

bool is_keyword(std::string_view word) {
  return logs::is_among(word, "over within before if given and or not");
}

std::string spelled(const std::string& name) {
  const bool plain = !name.empty() && std::ranges::all_of(name, in_word) &&
                     !logs::is_digit(name.front()) && !is_keyword(name);
  return plain ? name : quote(name);
}

void Words::fail(std::string_view problem) {
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  const auto characters = std::ranges::count_if(text_.substr(0, place()), starts_character);
  const std::string where =
      ended() ? "at its end"
              : fmt::format("at character {} ({})", characters + 1, logs::excerpt(rest()));
  throw InputError(
      fmt::format("cannot read the question {} {}: {}", logs::excerpt(text_), where, problem));
}

void Words::fail_at(std::size_t place, std::string_view problem) {
  go_to(place);
  fail(problem);
}

std::size_t Words::place() {
  return at_ = std::min(text_.find_first_not_of(kWhiteSpace, at_), text_.size());
}

bool Words::takes(std::string_view symbol) {
  if (!rest().starts_with(symbol)) return false;
  at_ += symbol.size();
  return true;
}

std::string_view Words::word() {
  const std::string_view text = rest();
  return {text.begin(), std::ranges::find_if_not(text, in_word)};
}

bool Words::takes_word(std::string_view keywords) {
  return logs::is_among(word(), keywords) && takes(word());
}

std::optional<std::string> Words::quoted() {
  const std::size_t start = place();
  if (!takes("\"") && !takes("'")) return std::nullopt;
  std::string text;
  for (; at_ < text_.size() && text_[at_] != text_[start]; ++at_) {
    if (text_[at_] == '\\' && at_ + 1 < text_.size()) ++at_;
    text += text_[at_];
  }
  if (at_ == text_.size()) fail_at(start, "the quotes are not closed");
  ++at_;
  return text;
}

std::string_view Words::take_run() {
  const std::string_view text = rest();
  const std::string_view run =
      text.substr(0, std::min(text.find_first_of(kWhiteSpace), text.find(',')));
  at_ += run.size();
  return run;
}

}  // namespace erelong::asking
