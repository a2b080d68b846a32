#include "erelong/linear/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "erelong/base/error.h"

namespace erelong {
namespace {

// The kernels work in single precision, where anything smaller would be taken for "none".
constexpr Range kRate{.low = 1e-30, .high = 1e30};

Option step_size_option(std::optional<double>& field) {
  return {"step_size", &field, kRate, "alpha; auto is about 0.1 over the features' squared length"};
}

Option trace_decay_option(double& field) {
  return {"trace_decay", &field, kUnitInterval, "lambda: 0 is one step, 1 is Monte Carlo"};
}

}  // namespace

Options Td::options() { return {step_size_option(step_size), trace_decay_option(trace_decay)}; }

Options TrueOnlineTd::options() {
  return {step_size_option(step_size), trace_decay_option(trace_decay)};
}

Options SwiftTd::options() {
  constexpr Range kFraction{.low = 0, .high = 1, .excludes_low = true};
  return {{"step_size", &step_size, kRate, "each weight's first step size"},
          trace_decay_option(trace_decay),
          {"meta_step_size", &meta_step_size, kNotNegative, "theta: how fast step sizes adapt"},
          {"max_rate", &max_rate, kRate, "eta: the most of an error that one update corrects"},
          {"step_size_decay", &step_size_decay, kFraction,
           "shrinks the active step sizes when max_rate binds"},
          {"min_step_size", &min_step_size, kRate, "the floor of every step size"},
          {"trace_cutoff", &trace_cutoff, kUnitInterval, "a trace that fades to this is dropped"}};
}

Options Lstd::options() {
  return {trace_decay_option(trace_decay),
          {"ridge", &ridge, kRate, "added to the diagonal, to pull the weights towards zero"}};
}

Options LeastSquares::options() {
  constexpr Range kForgetting{.low = 0, .high = 0.5};
  return {
      {"ridge", &ridge, kRate, "pulls the weights to zero as this many typical steps would"},
      {"forgetting", &forgetting, kForgetting, "the share of the past that each step forgets"},
      {"caution", &caution, kUnitInterval, "shrinks predictions for unfamiliar features"},
      {"first_feature", &first_feature, kNotNegative, "the features before this one are not read"},
      {"feature_count", &feature_count, kNotNegative,
       "how many features are read; 0 is all the rest"}};
}

Options Gtd::options() {
  return {step_size_option(step_size),
          trace_decay_option(trace_decay),
          {"second_step_size", &second_step_size, kRate,
           "of the weights that estimate the TD error; auto is step_size"}};
}

Options Tdrc::options() {
  return {step_size_option(step_size),
          trace_decay_option(trace_decay),
          {"regularisation", &regularisation, kNotNegative,
           "beta: the penalty on the second weights; 0 gives gtd"}};
}

Options EmphaticTd::options() {
  return {step_size_option(step_size), trace_decay_option(trace_decay)};
}

Options Retrace::options() {
  return {step_size_option(step_size), trace_decay_option(trace_decay)};
}

std::vector<Rule> all_rules() {
  return []<std::size_t... kIndexes>(std::index_sequence<kIndexes...>) {
    return std::vector<Rule>{Rule(std::in_place_index<kIndexes>)...};
  }
  (std::make_index_sequence<std::variant_size_v<Rule>>());
}

std::string_view name(const Rule& rule) {
  return std::visit([]<class Kind>(const Kind&) { return Kind::kName; }, rule);
}

std::string_view help(const Rule& rule) {
  return std::visit([]<class Kind>(const Kind&) { return Kind::kHelp; }, rule);
}

Options options(Rule& rule) {
  return std::visit([](auto& settings) { return settings.options(); }, rule);
}

void check(Rule rule) {
  check_options(name(rule), options(rule));
  if (const auto* swift = std::get_if<SwiftTd>(&rule);
      swift != nullptr && swift->min_step_size > std::min(swift->step_size, swift->max_rate)) {
    throw InputError(
        fmt::format("swift_td.min_step_size is {}; it must be at most step_size and max_rate",
                    swift->min_step_size));
  }
}

std::string to_string(Rule rule) {
  return fmt::format("{}({})", name(rule), format_options(options(rule)));
}

Rule parse_rule(std::string_view text) {
  const std::size_t bracket = text.find('(');
  const std::string_view wanted = text.substr(0, bracket);
  std::vector<std::string> names;
  for (Rule& rule : all_rules()) {
    names.emplace_back(name(rule));
    if (name(rule) != wanted) continue;
    if (bracket != std::string_view::npos) {
      if (!text.ends_with(')'))
        throw InputError(fmt::format("the rule {:?} must end in ')'", text));
      parse_options(wanted, options(rule), text.substr(bracket + 1, text.size() - bracket - 2));
    }
    check(rule);
    return rule;
  }
  throw InputError(fmt::format("there is no rule {:?}; {}", wanted, suggest(wanted, names)));
}

}  // namespace erelong
