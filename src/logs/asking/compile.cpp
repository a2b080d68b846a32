// A horizon is a deadline that falls at random, on average one horizon ahead. Its continuation is
// the chance that it has not fallen yet, and so every form is a plain sum up to the deadline.

#include "logs/asking/compile.h"

#include <fmt/core.h>

#include "erelong/base/error.h"
#include "gvf/node.h"
#include "logs/text.h"

namespace erelong::asking {
namespace {

void check_part(const Signal& part, const Channels& channels) {
  const Signal::Node& node = part.node();
  if (!node.arguments.empty() || node.op == Op::constant) return;
  if (node.op != Op::signal || node.name.empty()) {
    throw InputError(fmt::format("{} has no meaning on a log; read the columns by name",
                                 logs::excerpt(to_string(part))));
  }
  if (channels.find(node.name)) return;
  if (channels.find_category(node.name)) {
    throw InputError(fmt::format("{} has labels, not numbers; read {}", logs::excerpt(node.name),
                                 logs::excerpt(node.name + "=LABEL")));
  }
  if (node.name != channels.elapsed()) {
    throw InputError(fmt::format("no signal is named {}; {}", logs::excerpt(node.name),
                                 suggest(node.name, channels.names())));
  }
  if (!channels.columns().clock) {
    throw InputError("it reads the time elapsed, but the log has no clock (--clock, --period)");
  }
}

}  // namespace

void compile(Question& question, const Channels& channels) {
  const std::optional<Horizon>& horizon = question.horizon;
  const bool timed = horizon && horizon->timed;
  const Signal elapsed = signal(channels.elapsed());
  const Signal fading =
      timed ? exp(elapsed / -horizon->length) : Signal(horizon ? horizon->continuation(0) : 1);
  const Signal arrived = next(question.subject);
  Gvf& gvf = question.gvf;
  gvf.continuation = fading;
  switch (question.kind) {
    case Question::Kind::average:
      gvf.cumulant = timed ? arrived * (1 - fading) : arrived / horizon->length;
      break;
    case Question::Kind::total: {
      // A row's amount is spread evenly over the time since the row before.
      constexpr double kInstant = 1e-8;
      const Signal span = maximum(elapsed / horizon->length, kInstant);
      gvf.cumulant = timed ? arrived * (1 - exp(-span)) / span : arrived;
      break;
    }
    case Question::Kind::time_until:
      gvf.cumulant = timed ? horizon->length / horizon->unit() * (1 - fading) : 1;
      gvf.continuation = fading * (1 - question.subject);
      break;
    default:
      gvf.cumulant = timed ? fading * arrived : arrived;
      gvf.continuation = horizon ? fading * (1 - question.subject) : 1 - question.subject;
      if (question.rival) gvf.continuation = gvf.continuation * (1 - *question.rival);
  }
}

void check_raw(const Gvf& gvf, const Channels& channels) {
  for (const Signal& field : {gvf.cumulant, gvf.continuation, gvf.policy.value_or(1)}) {
    each_part(field, [&](const Signal& part) { check_part(part, channels); });
  }
  const std::vector<double>& constant = gvf.continuation.node().numbers;
  if (constant.size() == 1 && !(constant.front() >= 0 && constant.front() < 1)) {
    throw InputError(fmt::format("a constant continuation must lie in [0, 1), and this one is {}",
                                 constant.front()));
  }
}

}  // namespace erelong::asking
