#include "cli/environment_questions.h"

#include "erelong/gvf/questions.h"
#include "logs/asking/words.h"

namespace erelong::cli {
namespace {

Gvf read_raw_gvf(asking::Words& words, std::string name) {
  Gvf gvf{std::move(name), words.take_signal(), {}};
  if (!words.takes(",") || !words.takes_word("continuation")) {
    words.fail("expected a comma and then continuation");
  }
  gvf.continuation = words.take_signal();
  while (words.takes(",")) {
    if (!gvf.policy && words.takes_word("policy")) {
      gvf.policy = words.take_signal();
    } else if (words.takes_word("action") && words.takes_word("values")) {
      gvf.action_values = true;
    } else {
      words.fail("expected policy or action values");
    }
  }
  return gvf;
}

/// A GVF with no label of its own is called `unlabelled`.
Gvf read_gvf(const std::string& text, const Space& space, const std::string& unlabelled) {
  asking::Words words(text);
  const std::string label = words.take_label();
  const auto called = [&](const std::string& usual) { return label.empty() ? usual : label; };
  Gvf gvf;
  if (words.takes_word("value")) {
    gvf = questions::value(called("value"), signal(space.signals.front().name), space.discount);
  } else if (words.takes_word("optimal")) {
    gvf = questions::value(called("optimal"), signal(space.signals.front().name), space.discount,
                           greedy());
  } else if (words.takes_word("cumulant")) {
    gvf = read_raw_gvf(words, called(unlabelled));
  } else {
    words.fail("an environment is asked value, optimal, or 'cumulant C, continuation G, policy P'");
  }
  if (!words.ended()) words.fail("expected the end");
  return gvf;
}

}  // namespace

std::vector<Gvf> environment_questions(const std::vector<std::string>& asks, const Space& space) {
  if (asks.empty()) return environment_questions({"value", "optimal"}, space);
  std::vector<Gvf> gvfs;
  for (const std::string& ask : asks) {
    gvfs.push_back(
        read_gvf(ask, space, gvfs.empty() ? "gvf" : "gvf" + std::to_string(gvfs.size() + 1)));
  }
  return gvfs;
}

}  // namespace erelong::cli
