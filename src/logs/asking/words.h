#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "erelong/gvf/signal.h"

namespace erelong::asking {

/// A place in the text of a question. Every method first passes over white space.
class Words {
 public:
  explicit Words(std::string_view text) : text_(text) {}

  /// Throws InputError: the question, the place and `problem`.
  [[noreturn]] void fail(std::string_view problem);
  /// The same for an earlier place.
  [[noreturn]] void fail_at(std::size_t place, std::string_view problem);

  std::size_t place();
  void go_to(std::size_t place) { at_ = place; }
  std::string_view rest() { return text_.substr(place()); }
  bool ended() { return rest().empty(); }

  /// Passes over `symbol` if it is next.
  bool takes(std::string_view symbol);
  /// The run of letters, digits and underscores that is next.
  std::string_view word();
  /// Passes over the next word if, in any case, it is one of the blank-separated `keywords`.
  bool takes_word(std::string_view keywords);
  /// Reads a text in single or double quotes, if one is next. A backslash escapes a character.
  std::optional<std::string> quoted();
  /// Reads up to white space or a comma.
  std::string_view take_run();
  /// Reads a name and a colon, if they are next; else gives an empty name.
  std::string take_label();
  /// Reads a Signal's text, which ends at a comma outside brackets and quotes.
  Signal take_signal();

 private:
  std::string_view text_;
  std::size_t at_ = 0;
};

bool in_word(char letter);
/// Whether a word has a meaning of its own, in any case.
bool is_keyword(std::string_view word);
/// A name as it must be written: in quotes unless it is one plain word.
std::string spelled(const std::string& name);

}  // namespace erelong::asking
