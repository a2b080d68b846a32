#include "logs/asking/phrases.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "erelong/base/error.h"
#include "gvf/node.h"
#include "logs/text.h"

namespace erelong::asking {
namespace {

// A longer symbol stands before its own prefix, since the first match is taken.
constexpr std::array<std::pair<std::string_view, Op>, 7> kComparisons{{{"<=", Op::less_equal},
                                                                       {">=", Op::greater_equal},
                                                                       {"==", Op::equal},
                                                                       {"!=", Op::not_equal},
                                                                       {"<", Op::less},
                                                                       {">", Op::greater},
                                                                       {"=", Op::equal}}};

Phrase joined(const Phrase& left, Op op, std::string_view symbol, const Phrase& right,
              bool is_condition) {
  const std::string_view gap = logs::is_letter(symbol.front()) ? " " : "";
  return {make_signal({.op = op, .arguments = {left.signal, right.signal}}),
          fmt::format("{} {} {}", left.words, symbol, right.words),
          fmt::format("{}{}{}{}{}", left.name, gap, symbol, gap, right.name), is_condition};
}

/// The length of the number that `text` starts with; 0 if there is none.
std::size_t read_number(std::string_view text, double& number) {
  if (text.empty() || !(logs::is_digit(text.front()) || text.front() == '.')) return 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() ? end - text.data() : 0;
}

}  // namespace

Phrase Phrases::amount() { return either(); }

Phrase Phrases::condition() { return expect_condition(either()); }

Phrase Phrases::policy() {
  next_allowed_ = true;
  Phrase phrase = condition();
  next_allowed_ = false;
  return phrase;
}

void Phrases::for_each_match(const std::function<void()>& read) {
  const std::size_t start = words_.place();
  patterns_allowed_ = true;
  pattern_.clear();
  matches_.clear();
  match_ = 0;
  do {
    words_.go_to(start);
    read();
  } while (++match_ < matches_.size());
  patterns_allowed_ = false;
}

Phrase Phrases::expect_condition(Phrase phrase) {
  if (!phrase.is_condition) {
    words_.fail(fmt::format("expected a comparison, such as {} > 0", phrase.words));
  }
  return phrase;
}

void Phrases::enter() {
  if (++depth_ > kMaxNesting) words_.fail(fmt::format("it nests more than {} deep", kMaxNesting));
}

Phrase Phrases::either() {
  Phrase left = both();
  while (logs::is_among(words_.word(), "or")) {
    expect_condition(left);
    words_.takes_word("or");
    left = joined(left, Op::maximum, "or", expect_condition(both()), true);
  }
  return left;
}

Phrase Phrases::both() {
  Phrase left = denial();
  while (logs::is_among(words_.word(), "and")) {
    expect_condition(left);
    words_.takes_word("and");
    left = joined(left, Op::multiply, "and", expect_condition(denial()), true);
  }
  return left;
}

Phrase Phrases::denial() {
  if (!words_.takes_word("not")) return comparison();
  enter();
  const Phrase denied = expect_condition(denial());
  --depth_;
  return {1 - denied.signal, "not " + denied.words, "not " + denied.name, true};
}

Phrase Phrases::comparison() {
  if (std::optional<Phrase> test = label_test()) return *test;
  Phrase left = sum();
  for (const auto& [symbol, op] : kComparisons) {
    if (!words_.takes(symbol)) continue;
    refuse_label(left);
    const Phrase right = sum();
    if (words_.rest().find_first_of("<>=") == 0) {
      words_.fail("comparisons do not chain; join them with and");
    }
    return joined(left, op, op == Op::equal ? "==" : symbol, right, true);
  }
  return left;
}

void Phrases::refuse_label(const Phrase& left) {
  const std::size_t start = words_.place();
  const std::optional<std::string> text = words_.quoted();
  if (text && text->find_first_of("*?[") == std::string::npos && !channels_.find_signal(*text)) {
    words_.fail_at(start, fmt::format("{} holds numbers, not labels (--categories), and no signal "
                                      "is named {}; {}",
                                      left.words, logs::excerpt(*text),
                                      suggest(*text, channels_.columns().signals)));
  }
  words_.go_to(start);
}

std::optional<Phrase> Phrases::label_test() {
  if (channels_.columns().categories.empty()) return std::nullopt;
  const std::size_t start = words_.place();
  const std::optional<std::string> category = name();
  if (category && channels_.find_category(*category)) {
    const bool differs = words_.takes("!=");
    if (differs || words_.takes("==") || words_.takes("=")) {
      std::optional<std::string> label = words_.quoted();
      // A column that may still become a signal is compared with a label only in quotes.
      const bool undecided = channels_.find_signal(*category).has_value();
      if (!label && !undecided) {
        const std::size_t place = words_.place();
        const std::string_view run = words_.take_run();
        label = run.substr(0, run.find(')'));
        if (label->empty()) words_.fail_at(place, "expected a label");
        words_.go_to(place + label->size());
      }
      if (label && !(undecided && channels_.find_signal(*label))) {
        const Signal has_label = signal(*category + "=" + *label);
        const std::string_view symbol = differs ? "!=" : "==";
        return Phrase{differs ? 1 - has_label : has_label,
                      fmt::format("{} {} {}", spelled(*category), symbol, quote(*label)),
                      fmt::format("{}{}{}", *category, symbol, *label), true};
      }
    }
  }
  words_.go_to(start);
  return std::nullopt;
}

Phrase Phrases::sum() {
  for (Phrase left = product();;) {
    const bool adds = words_.takes("+");
    if (!adds && !words_.takes("-")) return left;
    left = joined(left, adds ? Op::add : Op::subtract, adds ? "+" : "-", product(), false);
  }
}

Phrase Phrases::product() {
  for (Phrase left = factor();;) {
    const bool times = words_.takes("*");
    if (!times && !words_.takes("/")) return left;
    const std::size_t start = words_.place();
    const Phrase right = factor();
    if (!times && right.signal.node().numbers == std::vector{0.0}) {
      words_.fail_at(start, "it divides by zero");
    }
    left = joined(left, times ? Op::multiply : Op::divide, times ? "*" : "/", right, false);
  }
}

Phrase Phrases::factor() {
  enter();
  const bool negative = words_.takes("-");
  const Phrase phrase = negative ? factor() : atom();
  --depth_;
  return negative ? Phrase{-phrase.signal, "-" + phrase.words, "-" + phrase.name} : phrase;
}

Phrase Phrases::atom() {
  const std::size_t start = words_.place();
  if (const std::optional<std::string> pattern = bare_pattern()) {
    // A lone star means every signal, even where one is named so.
    return signal_named(*pattern == "*" ? "**" : *pattern, start);
  }
  if (words_.takes_word("abs") && words_.takes("(")) return bracketed("abs");
  words_.go_to(start);
  if (words_.takes_word("next") && words_.takes("(")) {
    if (!std::exchange(next_allowed_, false)) {
      words_.fail_at(start, "next may stand only after if, and not inside itself");
    }
    Phrase phrase = bracketed("next");
    next_allowed_ = true;
    return phrase;
  }
  words_.go_to(start);

  double number = 0;
  const std::string_view digits = words_.rest().substr(0, read_number(words_.rest(), number));
  const std::optional<std::string> named = name();
  if (named && named->size() > digits.size()) return signal_named(*named, start);
  words_.go_to(start);
  if (!digits.empty() && words_.takes(digits)) {
    return {number, std::string(digits), std::string(digits)};
  }
  if (words_.takes("(")) return bracketed("");
  const std::string_view word = words_.word();
  if (word.empty() || is_keyword(word)) words_.fail("expected a column, a number or a bracket");
  return signal_named(std::string(word), start);
}

Phrase Phrases::bracketed(const std::string& function) {
  const Phrase inner = either();
  if (!words_.takes(")")) words_.fail("expected a closing bracket");
  return {function == "abs"    ? abs(inner.signal)
          : function == "next" ? next(inner.signal)
                               : inner.signal,
          fmt::format("{}({})", function, inner.words), fmt::format("{}({})", function, inner.name),
          inner.is_condition && function != "abs"};
}

std::optional<std::string> Phrases::name() {
  if (std::optional<std::string> text = words_.quoted()) return text;
  const std::string_view text = words_.rest();
  std::string_view longest;
  for (const std::string& known : channels_.names()) {
    if (known.size() <= longest.size() || !text.starts_with(known)) continue;
    const bool splits_word =
        text.size() > known.size() && in_word(known.back()) && in_word(text[known.size()]);
    if (!splits_word) longest = known;
  }
  if (longest.empty() || is_keyword(longest)) return std::nullopt;
  words_.takes(longest);
  return std::string(longest);
}

// Without quotes, A*B is a product. So a star marks a pattern only at the start of a name, or at
// its end when no amount follows.
std::optional<std::string> Phrases::bare_pattern() {
  const std::size_t start = words_.place();
  const std::string_view text = words_.rest();
  const std::string_view run(text.begin(), std::ranges::find_if_not(text, [](char letter) {
                               return in_word(letter) || letter == '*' || letter == '?';
                             }));
  if (run.find_first_of("*?") == std::string_view::npos) return std::nullopt;
  words_.takes(run);
  const bool amount_follows =
      !words_.ended() && words_.rest().find_first_of(",<>=!)") != 0 && !is_keyword(words_.word());
  if (run.starts_with('*') || run.find('?') != std::string_view::npos ||
      (run.ends_with('*') && !amount_follows)) {
    return std::string(run);
  }
  words_.go_to(start);
  return std::nullopt;
}

std::string Phrases::column() {
  const std::size_t start = words_.place();
  std::optional<std::string> text = bare_pattern();
  if (!text) text = name();
  if (!text && words_.word().empty()) words_.fail("expected a column");
  return resolve(text.value_or(std::string(words_.word())), start);
}

std::string Phrases::resolve(const std::string& text, std::size_t start) {
  // A name such as "a[0]" means itself before it means a pattern.
  if (channels_.find_signal(text) || channels_.find_category(text)) return text;
  if (patterns_allowed_ && !pattern_.empty() && text == pattern_) return matches_[match_];
  std::vector<std::string> matches;
  for (const std::string& known : channels_.columns().signals) {
    if (fnmatch(text.c_str(), known.c_str(), 0) == 0) matches.push_back(known);
  }
  if (matches.empty()) {
    const bool is_pattern = text.find_first_of("*?") != std::string::npos;
    words_.fail_at(start, fmt::format("no signal {} {}; {}", is_pattern ? "matches" : "is named",
                                      logs::excerpt(text), suggest(text, channels_.names())));
  }
  if (!patterns_allowed_) words_.fail_at(start, "a pattern cannot stand after if; name one column");
  if (!pattern_.empty()) {
    words_.fail_at(start, fmt::format("it is a second pattern beside {}; ask two questions",
                                      logs::excerpt(pattern_)));
  }
  pattern_ = text;
  matches_ = std::move(matches);
  return matches_.front();
}

Phrase Phrases::signal_named(const std::string& text, std::size_t start) {
  const std::string found = resolve(text, start);
  if (!channels_.find_signal(found)) {
    words_.fail_at(
        start, fmt::format(R"({0} has labels, not numbers; write {0} == "LABEL")", spelled(found)));
  }
  return {signal(found), spelled(found), found};
}

}  // namespace erelong::asking
