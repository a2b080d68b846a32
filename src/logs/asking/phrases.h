#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "erelong/gvf/signal.h"
#include "logs/asking/channels.h"
#include "logs/asking/words.h"

namespace erelong::asking {

/// An amount or a condition about one row.
struct Phrase {
  Signal signal;
  /// Spelled so that it reads back, and shortened for the name of an answer.
  std::string words;
  std::string name;
  bool is_condition = false;
};

/// Reads phrases. From the loosest to the tightest: or, and, not, comparisons, + and -, * and /.
class Phrases {
 public:
  static constexpr int kMaxNesting = 50;

  Phrases(Words& words, const Channels& channels) : words_(words), channels_(channels) {}

  Phrase amount();
  Phrase condition();
  /// The condition after `if`, which alone may use `next`.
  Phrase policy();
  /// The name of a signal or a category.
  std::string column();

  /// Calls `read` from this place, once for each signal that a pattern in what it reads matches.
  void for_each_match(const std::function<void()>& read);

 private:
  Phrase either();
  Phrase both();
  Phrase denial();
  Phrase comparison();
  std::optional<Phrase> label_test();
  /// Throws if a text in quotes is next that can only be meant as a label.
  void refuse_label(const Phrase& left);
  Phrase sum();
  Phrase product();
  Phrase factor();
  Phrase atom();
  Phrase bracketed(const std::string& function);
  Phrase expect_condition(Phrase phrase);
  void enter();

  /// A name in quotes, or else the longest column name that is next. Nothing is read without one.
  std::optional<std::string> name();
  std::optional<std::string> bare_pattern();
  std::string resolve(const std::string& text, std::size_t start);
  Phrase signal_named(const std::string& text, std::size_t start);

  Words& words_;
  const Channels& channels_;
  int depth_ = 0;
  bool next_allowed_ = false;

  bool patterns_allowed_ = false;
  std::string pattern_;
  std::vector<std::string> matches_;
  std::size_t match_ = 0;
};

}  // namespace erelong::asking
