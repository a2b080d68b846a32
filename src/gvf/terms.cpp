#include "gvf/terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "erelong/base/error.h"

namespace erelong {
namespace {

constexpr std::int64_t kMaxWidth = std::int64_t{1} << 28;

/// Where an expression is read.
enum class Place : std::uint8_t {
  transition,  ///< a cumulant: S, with the action taken
  policy,      ///< S, before an action is chosen
  arrival,     ///< a continuation: S', with the transition's own signals and action
  next,        ///< S' alone
};

template <class T>
void append_bytes(std::string& key, std::span<const T> items) {
  const auto bytes = std::as_bytes(items);
  key.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

/// What every Binder of one plan reads.
struct Scope {
  Scope(const Plan& of, const Schema& stream, const std::vector<Plan::Question>& known)
      : plan(of), schema(stream), questions(known) {
    for (const Channel& channel : schema.signals) {
      channels[channel.name] = {signals, channel.width};
      signals += channel.width;
    }
  }

  const Plan& plan;
  const Schema& schema;
  const std::vector<Plan::Question>& questions;
  /// Each channel's start and width.
  std::unordered_map<std::string, std::pair<int, int>> channels;
  int signals = 0;
};

class Binder {
 public:
  /// A `guessing` binder overlooks mismatched widths, which settle only later in a cycle.
  Binder(const Scope& scope, bool guessing)
      : plan_(scope.plan),
        schema_(scope.schema),
        questions_(scope.questions),
        channels_(scope.channels),
        declared_signals_(scope.signals),
        guessing_(guessing) {}

  TermId cumulant(int gvf) {
    enter(gvf, "cumulant");
    return bind(plan_.gvfs()[gvf].cumulant, Place::transition, gvf);
  }

  TermId continuation(int gvf) {
    enter(gvf, "continuation");
    const TermId term = bind(plan_.gvfs()[gvf].continuation, Place::arrival, gvf);
    require(width(term) == 1, "has {} entries; it must be one number", width(term));
    return intern({.op = Op::probability, .arguments = {term}, .next = true});
  }

  int policy_width(int gvf) {
    enter(gvf, "policy");
    return width(bind(policy_of(gvf), Place::policy, gvf));
  }

  void bind_policy(int gvf, Plan::Question& question) {
    const bool only_taken = policy_width(gvf) == 1 && schema_.actions != 1;
    if (only_taken && !question.action_values) {
      const TermId taken = bind(policy_of(gvf), Place::policy, gvf);
      question.probability = intern({.op = Op::probability, .arguments = {taken}});
      return;
    }
    question.policy = distribution(gvf, Place::policy);
    question.probability = row_of_action(question.policy, 1);
    if (question.action_values) question.policy_next = distribution(gvf, Place::next);
  }

  [[nodiscard]] int width(TermId term) const { return terms_[term].width; }
  Terms take() { return std::move(terms_); }

 private:
  void enter(int gvf, const char* field) {
    gvf_ = gvf;
    field_ = field;
  }

  template <class... Arguments>
  [[noreturn]] void fail(fmt::format_string<Arguments...> problem, Arguments&&... arguments) const {
    throw InputError(fmt::format("gvfs.{}.{} {}", plan_.gvfs()[gvf_].name, field_,
                                 fmt::format(problem, std::forward<Arguments>(arguments)...)));
  }

  template <class... Arguments>
  void require(bool holds, fmt::format_string<Arguments...> problem,
               Arguments&&... arguments) const {
    if (!holds && !guessing_) fail(problem, std::forward<Arguments>(arguments)...);
  }

  [[nodiscard]] int bounded(std::int64_t entries) const {
    if (entries > kMaxWidth) fail("reaches {} entries; the limit is {}", entries, kMaxWidth);
    return static_cast<int>(entries);
  }

  [[nodiscard]] int actions() const {
    if (schema_.actions == 0)
      fail("needs the number of actions; give `actions` when making the Horde");
    return schema_.actions;
  }

  [[nodiscard]] const Signal& policy_of(int gvf) const {
    const std::optional<Signal>& policy = plan_.gvfs()[gvf].policy;
    if (!policy) {
      fail("needs the mean action value of {}, which has no policy; give it one",
           quote(plan_.gvfs()[gvf].name));
    }
    return *policy;
  }

  TermId intern(Term term) {
    std::string key;
    const std::array head{static_cast<int>(term.op), term.width, term.start, term.next ? 1 : 0};
    append_bytes<int>(key, head);
    append_bytes<TermId>(key, term.arguments);
    append_bytes<double>(key, term.numbers);
    const auto [entry, is_new] = ids_.try_emplace(std::move(key), terms_.list.size());
    if (is_new) terms_.list.push_back(summed_up(std::move(term)));
    return entry->second;
  }

  [[nodiscard]] Term summed_up(Term term) const {
    term.varies = term.arguments.empty() && term.op != Op::constant;
    term.learned = term.op == Op::action_values;
    term.reads_arrival = term.next && term.arguments.empty() && !term.learned;
    for (const TermId argument : term.arguments) {
      term.reads_arrival |= terms_[argument].reads_arrival && !term.next;
      term.level = std::max(term.level, terms_[argument].level + 1);
      term.varies |= terms_[argument].varies;
      term.learned |= terms_[argument].learned;
    }
    if (term.op == Op::lookup || term.op == Op::one_hot || term.op == Op::probability ||
        term.op == Op::distribution) {
      const Term& checked = terms_[term.arguments.back()];
      // The action is checked against the schema, so a table with a row for each cannot be missed.
      const bool covered = term.op == Op::lookup && checked.op == Op::action &&
                           width(term.arguments[0]) / term.width == schema_.actions;
      term.fallible = !checked.learned && !covered;
    } else {
      term.fallible = term.op == Op::state || term.op == Op::action;
    }
    term.gvf = gvf_;
    term.field = field_;
    return term;
  }

  /// `owner` is the GVF whose action values a bare `greedy()` reads.
  TermId bind(const Signal& signal, Place place, int owner) {
    const Signal::Node& node = signal.node();
    const std::tuple key(&node, place, node.reads_itself ? owner : -1);
    if (const auto found = bound_.find(key); found != bound_.end()) return found->second;
    // Only by going through other GVFs' policies can binding nest deeper than one signal.
    if (++depth_ > Signal::kMaxDepth) {
      fail("depends on a policy that reads its own mean value; use action_values or greedy");
    }
    const TermId term =
        node.arguments.empty() ? leaf(node, place, owner) : inner(node, place, owner);
    --depth_;
    return bound_[key] = term;
  }

  TermId leaf(const Signal::Node& node, Place place, int owner) {
    const bool next = place >= Place::arrival;
    switch (node.op) {
      case Op::signal:
        return channel(node, place);
      case Op::observation:
        require(schema_.observation > 0, "reads the observation, but there is none");
        return intern({.op = node.op, .width = std::max(1, schema_.observation), .next = next});
      case Op::features:
        require(schema_.features > 0, "reads the features, but there are none");
        return intern({.op = node.op, .width = std::max(1, schema_.features), .next = next});
      case Op::state:
        return intern({.op = node.op, .next = next});
      case Op::action:
        if (place == Place::next) fail("reads the next action, which a transition does not have");
        return intern({.op = node.op});
      case Op::value:
        return value_of(plan_.index(node.name), place);
      case Op::action_values:
        return action_values_of(plan_.index(node.name), next);
      case Op::greedy:
        require(questions_[owner].width == 1,
                "is greedy in a vector; use greedy(dot(action_values(NAME), weights))");
        return intern(
            {.op = Op::greedy, .width = actions(), .arguments = {action_values_of(owner, next)}});
      default:
        return intern({.width = node.count, .numbers = node.numbers});
    }
  }

  TermId channel(const Signal::Node& node, Place place) {
    std::pair<int, int> run{node.start, node.count};
    if (node.name.empty()) {
      if (place == Place::next) {
        fail("reads signal({}) in the next state; name the signals, and add a channel NAME_next",
             node.start);
      }
    } else {
      // A channel with a twin for S' is a state term, which a continuation reads on arrival.
      const std::string twin = node.name + "_next";
      const bool next =
          place == Place::next || (place == Place::arrival && channels_.contains(twin));
      const std::string& name = next ? twin : node.name;
      const auto found = channels_.find(name);
      if (found == channels_.end()) fail_unknown_channel(name);
      run = found->second;
    }
    const int end = bounded(std::int64_t{run.first} + run.second);
    require(channels_.empty() || end <= declared_signals_,
            "reads signal({}), but there are only {} signals", end - 1, declared_signals_);
    terms_.signals = std::max(terms_.signals, end);
    return intern({.op = Op::signal, .width = run.second, .start = run.first});
  }

  [[noreturn]] void fail_unknown_channel(const std::string& name) const {
    std::vector<std::string> names;
    names.reserve(schema_.signals.size());
    for (const Channel& each : schema_.signals) names.push_back(each.name);
    fail("reads the signal {}, which does not exist; {}", quote(name),
         names.empty() ? "list the signals' names in `signals`" : suggest(name, names));
  }

  TermId answer_of(int gvf, bool next) {
    const Plan::Question& question = questions_[gvf];
    const int heads = question.action_values ? actions() : 1;
    return intern({.op = Op::action_values,
                   .width = bounded(std::int64_t{heads} * question.width),
                   .start = gvf,
                   .next = next});
  }

  TermId action_values_of(int gvf, bool next) {
    if (!questions_[gvf].action_values) {
      fail("reads the action values of {}, which has state values; set its action_values",
           quote(plan_.gvfs()[gvf].name));
    }
    return answer_of(gvf, next);
  }

  TermId value_of(int gvf, Place place) {
    const bool next = place >= Place::arrival;
    const TermId answer = answer_of(gvf, next);
    const Plan::Question& question = questions_[gvf];
    if (!question.action_values) return answer;
    if (place == Place::transition) return row_of_action(answer, question.width);
    const TermId policy = distribution(gvf, next ? Place::next : Place::policy);
    return intern({.op = Op::dot, .width = question.width, .arguments = {policy, answer}});
  }

  TermId distribution(int gvf, Place place) {
    const TermId policy = bind(policy_of(gvf), place, gvf);
    require(width(policy) == actions(),
            "needs a probability for each of the {} actions, but the policy has {}", actions(),
            width(policy));
    return intern({.op = Op::distribution,
                   .width = actions(),
                   .arguments = {policy},
                   .next = place == Place::next});
  }

  TermId row_of_action(TermId table, int row_width) {
    const TermId taken = intern({.op = Op::action});
    return intern({.op = Op::lookup, .width = row_width, .arguments = {table, taken}});
  }

  TermId inner(const Signal::Node& node, Place place, int owner) {
    if (node.op == Op::next) {
      if (place == Place::next) fail("looks two states ahead, but a transition has only S and S'");
      return bind(node.arguments[0], Place::next, owner);
    }
    Term term{.op = node.op, .start = node.start};
    term.arguments.reserve(node.arguments.size());
    for (const Signal& argument : node.arguments) {
      term.arguments.push_back(bind(argument, place, owner));
    }
    term.width = result_width(node, term.arguments);
    return intern(std::move(term));
  }

  [[nodiscard]] int result_width(const Signal::Node& node,
                                 const std::vector<TermId>& arguments) const {
    const int first = width(arguments.front());
    const int last = width(arguments.back());
    const int shorter = std::min(first, last);
    const int longer = std::max(first, last);
    switch (node.op) {
      case Op::lookup:
        require(first % node.count == 0, "looks up rows of {} in a table of {} numbers", node.count,
                first);
        [[fallthrough]];
      case Op::one_hot:
        require(last == 1, "has an index with {} entries; an index is one number", last);
        return bounded(node.count);
      case Op::slice:
        require(std::int64_t{node.start} + node.count <= first,
                "takes entry {} of a vector of {}; indexes count from 0",
                std::int64_t{node.start} + node.count - 1, first);
        return bounded(node.count);
      case Op::concat: {
        std::int64_t total = 0;
        for (const TermId argument : arguments) total += width(argument);
        return bounded(total);
      }
      case Op::dot:
        require(longer % shorter == 0,
                "has a dot of {} entries with {}; one must be a multiple of the other", first,
                last);
        return longer / shorter;
      default:
        require(shorter == longer || shorter == 1,
                "combines {} entries with {}; they must match, or one must be a single number",
                first, last);
        return longer;
    }
  }

  const Plan& plan_;
  const Schema& schema_;
  const std::vector<Plan::Question>& questions_;
  const std::unordered_map<std::string, std::pair<int, int>>& channels_;
  int declared_signals_;
  bool guessing_;

  Terms terms_;
  std::unordered_map<std::string, TermId> ids_;
  std::map<std::tuple<const Signal::Node*, Place, int>, TermId> bound_;
  int depth_ = 0;
  int gvf_ = 0;
  const char* field_ = "";
};

int infer_actions(const Scope& scope) {
  Binder binder(scope, false);
  for (int gvf = 0; gvf < std::ssize(scope.questions); ++gvf) {
    const std::optional<Signal>& policy = scope.plan.gvfs()[gvf].policy;
    if (!policy || policy->node().reads_others || policy->node().reads_itself) continue;
    if (const int width = binder.policy_width(gvf); width > 1) return width;
  }
  return 0;
}

/// In a cycle, a cumulant's width depends on itself. Start from 1 and repeat until nothing moves.
void settle_widths(const Scope& scope, std::span<const int> cycle,
                   std::vector<Plan::Question>& questions) {
  constexpr int kMaxRounds = 64;
  for (int round = 0; round < kMaxRounds; ++round) {
    Binder binder(scope, true);
    bool moved = false;
    for (const int gvf : cycle) {
      const int width = binder.width(binder.cumulant(gvf));
      moved |= std::exchange(questions[gvf].width, width) != width;
    }
    if (!moved) return;
  }
  throw InputError(fmt::format("gvfs.{}.cumulant reads itself and keeps growing in length",
                               scope.plan.gvfs()[cycle[0]].name));
}

}  // namespace

Terms bind_terms(const Plan& plan, Schema& schema, std::vector<Plan::Question>& questions) {
  const Scope scope(plan, schema, questions);
  if (schema.actions == 0) schema.actions = infer_actions(scope);
  Binder binder(scope, false);
  for (const std::vector<int>& stage : plan.stages()) {
    const bool cyclic =
        stage.size() > 1 || std::ranges::binary_search(questions[stage[0]].reads, stage[0]);
    if (cyclic) settle_widths(scope, stage, questions);
    for (const int gvf : stage) {
      Plan::Question& question = questions[gvf];
      question.cumulant = binder.cumulant(gvf);
      question.width = binder.width(question.cumulant);
      question.continuation = binder.continuation(gvf);
      if (plan.gvfs()[gvf].policy) binder.bind_policy(gvf, question);
    }
  }
  return binder.take();
}

}  // namespace erelong
