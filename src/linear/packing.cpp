#include "linear/packing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>

#include "erelong/base/error.h"
#include "linear/panel_memory.h"

namespace erelong {
namespace {

using kernels::Method;
using kernels::Settings;

/// The widths that the kernels are compiled for.
constexpr std::array kWidths{1, 8, 16, 32, 64};
constexpr int kWidestShared = 64;
constexpr int kWidestPooled = 32;
constexpr int kWidestSwift = 16;
constexpr std::size_t kSmallestSharedBank = 16;
/// The inverse matrix of a bank then takes 512 MB.
constexpr std::int64_t kMostLstdWeights = 8192;

template <class Kind>
Settings basic_settings(Method method, const Kind& rule) {
  return {.method = method,
          .step_size = static_cast<float>(std::optional(rule.step_size).value_or(0)),
          .trace_decay = static_cast<float>(rule.trace_decay)};
}

Settings settings_of(const Td& rule) { return basic_settings(Method::td, rule); }
Settings settings_of(const TrueOnlineTd& rule) { return basic_settings(Method::true_online, rule); }
Settings settings_of(const EmphaticTd& rule) { return basic_settings(Method::emphatic, rule); }
Settings settings_of(const Retrace& rule) { return basic_settings(Method::retrace, rule); }

Settings settings_of(const Gtd& rule) {
  Settings settings = basic_settings(Method::gradient, rule);
  settings.second_step_size = static_cast<float>(rule.second_step_size.value_or(0));
  return settings;
}

Settings settings_of(const Tdrc& rule) {
  Settings settings = basic_settings(Method::gradient, rule);
  settings.regularisation = static_cast<float>(rule.regularisation);
  return settings;
}

Settings settings_of(const SwiftTd& rule) {
  Settings settings = basic_settings(Method::swift, rule);
  settings.meta_step_size = static_cast<float>(rule.meta_step_size);
  settings.max_rate = static_cast<float>(rule.max_rate);
  settings.log_step_size_decay = static_cast<float>(std::log(rule.step_size_decay));
  settings.min_step_size = static_cast<float>(rule.min_step_size);
  settings.trace_cutoff = static_cast<float>(rule.trace_cutoff);
  return settings;
}

Settings settings_of(const Lstd& rule) {
  return {.method = Method::lstd,
          .trace_decay = static_cast<float>(rule.trace_decay),
          .ridge = rule.ridge};
}

Settings settings_of(const LeastSquares& rule) {
  return {.method = Method::least_squares,
          .ridge = rule.ridge,
          .forgetting = rule.forgetting,
          .caution = rule.caution,
          .first_feature = rule.first_feature,
          .feature_count = rule.feature_count};
}

Settings settings_of(const Rule& rule) {
  return std::visit([](const auto& kind) { return settings_of(kind); }, rule);
}

int features_read(const Settings& settings, int features) {
  return settings.feature_count > 0 ? settings.feature_count : features - settings.first_feature;
}

/// Lanes of one family can sit in one panel.
auto family_of(const Plan& plan, std::span<const Member> members, int gvf) {
  const Plan::Question& question = plan.questions()[gvf];
  return std::tuple(settings_of(members[gvf].rule), question.action_values, question.greedy,
                    question.probability != kNoTerm);
}

/// Lanes of one bank can share a trace. What least squares shares depends on no question.
auto bank_of(const Plan& plan, std::span<const Member> members, int gvf) {
  const bool any = std::holds_alternative<LeastSquares>(members[gvf].rule);
  return std::pair(any ? 0 : plan.questions()[gvf].bank, members[gvf].joined);
}

/// Cuts lanes into the widest panels that they fill by more than three quarters.
void cut(std::span<const Lane> lanes, int widest, bool shared, std::vector<Blueprint>& packed) {
  while (!lanes.empty()) {
    const auto left = static_cast<int>(std::min<std::size_t>(lanes.size(), widest));
    int width = left <= 2 ? 1 : kWidths[1];
    for (const int wider : kWidths) {
      if (wider > width && 4 * left > 3 * wider) width = wider;
    }
    const auto taken = lanes.first(std::min(width, left));
    packed.push_back({width, shared ? 1 : width, {taken.begin(), taken.end()}});
    lanes = lanes.subspan(taken.size());
  }
}

/// The width of the one panel that a bank of a rule with a matrix gets.
int bank_width(Method method, std::size_t lanes) {
  return static_cast<int>(method == Method::least_squares ? in_blocks(lanes) : lanes);
}

bool has_kernel(Method method, const Blueprint& blueprint) {
  const int width = blueprint.width;
  if (method >= Method::lstd) {
    return blueprint.trace_width == 1 && width == bank_width(method, blueprint.lanes.size());
  }
  if (std::ranges::count(kWidths, width) == 0) return false;
  if (method == Method::swift) return blueprint.trace_width == width && width <= kWidestSwift;
  return blueprint.trace_width == 1 || (blueprint.trace_width == width && width <= kWidestPooled);
}

}  // namespace

void check_members(const Plan& plan, std::span<const Member> members) {
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Plan::Question& question = plan.questions()[i];
    const Rule& rule = members[i].rule;
    const auto refuse = [&](std::string_view problem) {
      throw InputError(fmt::format("gvfs.{} {}", plan.gvfs()[i].name, problem));
    };
    if (question.action_values && question.policy == kNoTerm) {
      refuse(
          "has action values, whose target needs the policy in the next state; give it a policy");
    }
    if (std::holds_alternative<SwiftTd>(rule) && question.probability != kNoTerm) {
      refuse("has a target policy, but swift_td is on-policy only; use tdrc");
    }
    if (std::holds_alternative<LeastSquares>(rule)) {
      if (question.probability != kNoTerm || question.action_values) {
        refuse("has a target policy, but least_squares is on-policy only; use lstd or tdrc");
      }
      const int features = plan.schema().features;
      const int count = features_read(settings_of(rule), features);
      if (count < 1 || count > features - settings_of(rule).first_feature) {
        refuse(fmt::format(
            "has {} features, but its rule's first_feature and feature_count reach beyond them",
            features));
      }
      if (count > kernels::kMostLeastSquaresFeatures) {
        refuse(fmt::format("reads over {} features, the limit of least_squares; use another rule",
                           kernels::kMostLeastSquaresFeatures));
      }
    }
    if (!std::holds_alternative<Lstd>(rule)) continue;
    if (question.greedy) refuse("is greedy, but lstd needs a policy that stays fixed; use tdrc");
    if (std::int64_t{question.heads} * plan.schema().features > kMostLstdWeights) {
      refuse(
          fmt::format("has over {} weights, the limit of lstd; use fewer features or another rule",
                      kMostLstdWeights));
    }
  }
}

std::vector<Blueprint> pack(const Plan& plan, std::span<const Member> members) {
  using Banks = std::map<decltype(bank_of(plan, members, 0)), std::vector<Lane>>;
  std::map<decltype(family_of(plan, members, 0)), Banks> families;
  for (int gvf = 0; gvf < std::ssize(members); ++gvf) {
    std::vector<Lane>& lanes = families[family_of(plan, members, gvf)][bank_of(plan, members, gvf)];
    for (int entry = 0; entry < plan.questions()[gvf].width; ++entry) lanes.push_back({gvf, entry});
  }
  std::vector<Blueprint> packed;
  for (const auto& [family, banks] : families) {
    const Method method = std::get<Settings>(family).method;
    const bool swift = method == Method::swift;
    std::vector<Lane> pool;
    for (const auto& [bank, lanes] : banks) {
      if (method >= Method::lstd) {
        packed.push_back({bank_width(method, lanes.size()), 1, lanes});
      } else if (!swift && (lanes.size() >= kSmallestSharedBank || banks.size() == 1)) {
        cut(lanes, kWidestShared, true, packed);
      } else {
        pool.insert(pool.end(), lanes.begin(), lanes.end());
      }
    }
    cut(pool, swift ? kWidestSwift : kWidestPooled, false, packed);
  }
  return packed;
}

bool is_sound(const Plan& plan, std::span<const Member> members,
              std::span<const Blueprint> packed) {
  std::vector<bool> held(plan.columns());
  std::size_t columns = 0;
  for (const Blueprint& blueprint : packed) {
    if (blueprint.lanes.empty() || std::ssize(blueprint.lanes) > blueprint.width) return false;
    const int first = blueprint.lanes[0].gvf;
    for (const auto [gvf, entry] : blueprint.lanes) {
      if (gvf < 0 || gvf >= std::ssize(members)) return false;
      const Plan::Question& question = plan.questions()[gvf];
      if (entry < 0 || entry >= question.width || held[question.column + entry] ||
          family_of(plan, members, gvf) != family_of(plan, members, first) ||
          (blueprint.trace_width == 1 &&
           bank_of(plan, members, gvf) != bank_of(plan, members, first))) {
        return false;
      }
      held[question.column + entry] = true;
      columns += question.heads;
    }
    if (!has_kernel(settings_of(members[first].rule).method, blueprint)) return false;
  }
  return columns == held.size();
}

kernels::Panel outline(const Plan& plan, std::span<const Member> members,
                       const Blueprint& blueprint) {
  const int gvf = blueprint.lanes[0].gvf;
  const Plan::Question& question = plan.questions()[gvf];
  kernels::Panel panel;
  panel.settings = settings_of(members[gvf].rule);
  panel.features = plan.schema().features;
  panel.settings.feature_count = features_read(panel.settings, panel.features);
  // With few features, long records would outweigh the weights and save nothing.
  panel.longest_block =
      std::clamp<int>(std::bit_floor<unsigned>(panel.features) / 2, 2, kernels::kLongestBlock);
  panel.table_rows = std::int64_t{panel.features} + kernels::kTableScalars +
                     kernels::kRecordRows * (panel.longest_block + kernels::kSpareRecords);
  panel.width = blueprint.width;
  panel.used = static_cast<int>(blueprint.lanes.size());
  panel.trace_width = blueprint.trace_width;
  panel.heads = question.heads;
  panel.action_values = question.action_values;
  panel.greedy = question.greedy;
  // A one-step target for action values, as in Q-learning, needs no ratio.
  const bool one_step =
      panel.settings.trace_decay == 0 && panel.settings.method != Method::emphatic;
  panel.weighted = question.probability != kNoTerm && !(question.action_values && one_step);
  return panel;
}

}  // namespace erelong
