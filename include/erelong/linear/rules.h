#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "erelong/base/options.h"

// The learning rules of the Horde; docs/rules.md has their equations. A step size that is given
// is used as it is. One that is left out follows the length of the features seen so far.

namespace erelong {

/// TD(λ) with accumulating traces. Off-policy it can diverge.
struct Td {
  static constexpr std::string_view kName = "td";
  static constexpr std::string_view kHelp = "TD(lambda) with accumulating traces";
  std::optional<double> step_size{};
  double trace_decay = 0.9;
  Options options();
};

/// True online TD(λ), which equals the online λ-return algorithm. The on-policy default.
struct TrueOnlineTd {
  static constexpr std::string_view kName = "true_online_td";
  static constexpr std::string_view kHelp = "true online TD(lambda); the on-policy default";
  std::optional<double> step_size{};
  double trace_decay = 0.9;
  Options options();
};

/// SwiftTD: true online TD(λ) with a learned step size for each weight, and a bound on their sum.
struct SwiftTd {
  static constexpr std::string_view kName = "swift_td";
  static constexpr std::string_view kHelp = "SwiftTD, which learns a step size for each weight";
  double step_size = 1e-4;
  double trace_decay = 0.9;
  double meta_step_size = 1e-3;
  double max_rate = 0.1;
  double step_size_decay = 0.99;
  double min_step_size = 1e-10;
  double trace_cutoff = 1e-5;
  Options options();
};

/// LSTD(λ), solved afresh at every step by a rank-one update, in double precision.
struct Lstd {
  static constexpr std::string_view kName = "lstd";
  static constexpr std::string_view kHelp = "least-squares TD(lambda), for few features";
  double trace_decay = 0.9;
  double ridge = 1;
  Options options();
};

/// Ridge regression on the return seen so far, with one matrix for all GVFs. It never bootstraps,
/// and needs no scaling of the features.
struct LeastSquares {
  static constexpr std::string_view kName = "least_squares";
  static constexpr std::string_view kHelp =
      "ridge regression on the return so far, for few features of any scale";
  double ridge = 10;
  double forgetting = 0;
  double caution = 0;
  /// The run of features that it reads. A count of 0 means all the rest.
  int first_feature = 0;
  int feature_count = 0;
  Options options();
};

/// GTD(λ), also called TDC(λ); for action values, GQ(λ).
struct Gtd {
  static constexpr std::string_view kName = "gtd";
  static constexpr std::string_view kHelp = "gradient TD(lambda), stable off-policy";
  std::optional<double> step_size{};
  double trace_decay = 0;
  std::optional<double> second_step_size{};
  Options options();
};

/// TD with regularised corrections. The off-policy default.
struct Tdrc {
  static constexpr std::string_view kName = "tdrc";
  static constexpr std::string_view kHelp =
      "TD with regularised corrections; the off-policy default";
  std::optional<double> step_size{};
  double trace_decay = 0;
  double regularisation = 1;
  Options options();
};

/// Emphatic TD(λ), with equal interest in every state.
struct EmphaticTd {
  static constexpr std::string_view kName = "emphatic_td";
  static constexpr std::string_view kHelp = "emphatic TD(lambda)";
  std::optional<double> step_size{};
  double trace_decay = 0;
  Options options();
};

/// Retrace(λ): ratios inside the trace are cut at 1.
struct Retrace {
  static constexpr std::string_view kName = "retrace";
  static constexpr std::string_view kHelp = "Retrace(lambda), with trace ratios cut at 1";
  std::optional<double> step_size{};
  double trace_decay = 0.9;
  Options options();
};

using Rule =
    std::variant<Td, TrueOnlineTd, SwiftTd, Lstd, Gtd, Tdrc, EmphaticTd, Retrace, LeastSquares>;

/// Every rule, with its defaults.
std::vector<Rule> all_rules();

std::string_view name(const Rule& rule);
std::string_view help(const Rule& rule);
Options options(Rule& rule);

/// Throws InputError for a setting out of range.
void check(Rule rule);

/// Such as "td(step_size=0.01, trace_decay=0.9)".
std::string to_string(Rule rule);
/// Reads what `to_string` prints. Settings that are left out keep their defaults.
Rule parse_rule(std::string_view text);

}  // namespace erelong
