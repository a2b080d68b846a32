#include "cli/sweep/points.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <exception>
#include <set>

#include "base/csv.h"
#include "cli/plant.h"
#include "cli/settings.h"
#include "cli/sweep/inputs.h"
#include "erelong/base/error.h"
#include "erelong/base/random.h"
#include "erelong/envs/files.h"
#include "erelong/linear/rules.h"
#include "logs/cells.h"
#include "logs/choices.h"

namespace erelong::cli {
namespace {

bool names_something(const std::string& key) {
  return key == "agent" || key == "env" || key == "log" || key == "rule";
}

/// An environment's features and discount only tell an agent how to learn.
bool changes_problem(const std::string& key, Points::Kind kind) {
  if (chooses_features(key)) return false;
  if (key == "env.discount") return kind != Points::Kind::train;
  return key == "env" || key.starts_with("env.") || key == "steps" || key == "horizons" ||
         key == "ask" || key == "exclude";
}

/// Each sample has a generator of its own, so that more samples or keys leave the others alone.
std::string drawn_value(const Axis& axis, int seed, int sample, bool whole) {
  const Axis::Draw draw = axis.draw.value_or(Axis::Draw{});
  const double low = whole ? std::ceil(draw.low) : draw.low;
  const double high = whole ? std::floor(draw.high) + 1 : draw.high;
  const double share = Random(hash_of(fmt::format("{} {} {}", seed, axis.key, sample))).uniform();
  const double value =
      draw.logarithmic ? low * std::pow(high / low, share) : low + (high - low) * share;
  if (whole) return fmt::format("{:.0f}", std::floor(value));
  // Short numbers are easier to type again. The range may be too narrow for them.
  const double digits =
      4 + std::floor(std::log10(std::max({-low, high, high - low}) / (high - low)));
  const double rounded = std::stod(fmt::format("{:.{}g}", value, static_cast<int>(digits)));
  return fmt::to_string(std::clamp(rounded, low, high));
}

std::vector<std::string> kept_files(const std::string& keep, Points::Kind kind) {
  static constexpr std::array<std::string_view, 3> kFiles{"model", "report", "predictions"};
  if (keep == "1" || keep == "true") return {"model", "report"};
  if (keep == "0" || keep == "false") return {};
  std::set<std::string> kept;
  for (const std::string& word : logs::split_list(keep)) {
    kept.emplace(kFiles.at(logs::choose("files", word, kFiles)));
  }
  if (kind == Points::Kind::train && kept.contains("predictions")) {
    throw InputError("an agent's run has no predictions to keep");
  }
  return {kept.begin(), kept.end()};
}

void refuse_rule_setting(const std::string& key) {
  for (Rule& rule : all_rules()) {
    if (std::ranges::count(options(rule), key.substr(key.find('.') + 1), &Option::name) == 0)
      continue;
    throw InputError(fmt::format(
        "{} is a setting of a rule or an agent; name one, such as rule = \"{}\"", key, name(rule)));
  }
}

/// Turns each combination of a design's values into a checked job.
class Expansion {
 public:
  Expansion(const Design& design, Catalog& catalog)
      : design_(&design), catalog_(&catalog), axes_(design.axes), uses_(axes_.size()) {}

  Points expand(const std::vector<std::filesystem::path>& outputs) {
    settle_kind(outputs);
    keep_ = kept_files(design_->files, all_.kind);
    all_.needs_gpu = design_->gpu != 0;
    const bool draws =
        std::ranges::any_of(axes_, [](const Axis& axis) { return axis.draw.has_value(); });
    const int samples = draws ? design_->samples : 1;
    double count = samples;
    for (const Axis& axis : axes_) count *= std::max<double>(1, axis.values.size());
    const double runs = count * std::max<double>(design_->seeds, all_.logs.size());
    if (runs > kMostRuns) {
      throw InputError(
          fmt::format("the sweep has {:.0f} runs; the limit is {:.0f}", runs, kMostRuns));
    }
    for (int number = 0; number < static_cast<int>(count); ++number) {
      choose(number / samples);
      add_point(number % samples);
    }
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (!uses_[i].is_known) std::rethrow_exception(uses_[i].refusal);
      if (!axes_[i].swept) continue;
      all_.columns.push_back({axes_[i].key, axes_[i].draw.has_value(), uses_[i].is_problem});
    }
    return std::move(all_);
  }

 private:
  /// What is known of an axis. A key need only be a setting of some of the points.
  struct Use {
    Texts value;
    bool is_known = false;
    bool is_problem = false;
    std::exception_ptr refusal;
  };

  [[nodiscard]] bool has(std::string_view key) const {
    return std::ranges::count(axes_, key, &Axis::key) > 0;
  }

  [[nodiscard]] std::string chosen(std::string_view key) const {
    const Texts& value = uses_[std::ranges::find(axes_, key, &Axis::key) - axes_.begin()].value;
    if (value.size() == 1) return value.front();
    throw InputError(fmt::format("{} takes one name; list several under [grid]", key));
  }

  void settle_kind(const std::vector<std::filesystem::path>& outputs) {
    if (has("log") == has("env") || (has("agent") && has("log"))) {
      throw InputError("a sweep needs agent and env to train; or env alone, or log, to learn");
    }
    all_.kind = has("agent") ? Points::Kind::train : Points::Kind::environment;
    if (!has("log")) return;
    const auto axis = std::ranges::find(axes_, "log", &Axis::key);
    Texts patterns;
    for (const Texts& texts : axis->values)
      patterns.insert(patterns.end(), texts.begin(), texts.end());
    if (patterns.empty()) throw InputError("log needs a path or a pattern, such as \"logs/*.csv\"");
    const std::filesystem::path folder = axis->folder;
    axes_.erase(axis);
    uses_.pop_back();
    all_.kind = patterns == Texts{kPlantName} ? Points::Kind::plant : Points::Kind::logs;
    if (all_.kind == Points::Kind::plant) return;
    if (design_->seeds > 1)
      throw InputError("every seed learns the same from a log; leave out seeds");
    all_.logs = matching_files(folder, patterns, outputs);
  }

  /// The last key of the grid changes fastest.
  void choose(std::size_t number) {
    for (std::size_t i = axes_.size(); i-- > 0;) {
      if (axes_[i].values.empty()) continue;
      uses_[i].value = axes_[i].values[number % axes_[i].values.size()];
      number /= axes_[i].values.size();
    }
  }

  /// A point with its verb and arguments.
  Point start_point() {
    Point point{{.verb = all_.kind == Points::Kind::train ? "train" : "learn", .keep = keep_}};
    if (!has("env")) {
      point.job.arguments = {kPlantName};
      return point;
    }
    std::string name = chosen("env");
    const std::filesystem::path& folder = std::ranges::find(axes_, "env", &Axis::key)->folder;
    if (std::ranges::count(all_.environments, name) == 0) all_.environments.push_back(name);
    if (std::ranges::count(catalog_->environments, name, &EnvironmentRecipe::name) == 0 &&
        is_file_name((folder / name).string())) {
      point.file = input_at(folder, name);
      name = point.file.path;
    }
    point.job.arguments = has("agent") ? Texts{chosen("agent"), name} : Texts{"env:" + name};
    return point;
  }

  void add_point(int sample) {
    Point point = start_point();
    const std::unique_ptr<JobVerb> verb = prepared_verb(*catalog_, point.job);
    Settings settings(*verb);
    std::optional<Rule> rule;
    if (has("rule")) rule = parse_rule(chosen("rule"));
    if (rule && all_.kind != Points::Kind::environment) {
      throw InputError("rule is for learning in an environment, with no agent");
    }
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const std::string cell =
          apply(i, sample, settings, rule ? options(*rule) : Options(), point.job);
      if (axes_[i].swept) point.cells.push_back(cell);
    }
    if (rule) point.job.settings["rule"] = {to_string(*rule)};

    point.identity = point.job.verb + " " + point.file.name;
    for (const Section& section : verb->sections()) point.identity += " " + section.name;
    for (const auto& [key, texts] : point.job.settings) {
      point.identity += fmt::format(" {}={}", key, csv_list(texts));
      all_.needs_gpu |= key == "agent.device" && texts.front().starts_with("cuda");
    }
    if (identities_.insert(hash_of(point.identity)).second) all_.points.push_back(std::move(point));
  }

  /// Sets an axis's value in the job or the rule, and returns it as the results show it.
  std::string apply(std::size_t index, int sample, Settings& settings, const Options& of_rule,
                    Job& job) {
    const Axis& axis = axes_[index];
    Use& use = uses_[index];
    std::optional<Setting> setting = settings.find(axis.key);
    const auto in_rule = std::ranges::find(
        of_rule, axis.key.substr(axis.key.starts_with("rule.") ? 5 : 0), &Option::name);
    if (!setting && in_rule != of_rule.end()) setting = Setting{"", "rule", *in_rule};
    if (names_something(axis.key) || axis.key == "ask") {
      if (axis.draw) throw InputError(axis.key + " is not a number; list its values under [grid]");
      if (axis.key == "ask") settings.set("ask", job.settings["ask"] = use.value);
      use.is_known = true;
      use.is_problem = changes_problem(axis.key, all_.kind);
      return fmt::to_string(fmt::join(use.value, "; "));
    }
    if (!setting) {
      try {
        if (!use.refusal && all_.kind == Points::Kind::environment && !has("rule"))
          refuse_rule_setting(axis.key);
        if (!use.refusal) settings.refuse(axis.key, of_rule);
      } catch (const InputError&) {
        use.refusal = std::current_exception();
      }
      return "";
    }
    const bool is_text = std::holds_alternative<std::string*>(setting->option.field);
    if (!is_text && !axis.draw && use.value.size() != 1) {
      throw InputError(axis.key + " takes one number; list several under [grid]");
    }
    const bool whole =
        std::holds_alternative<int*>(setting->option.field) || setting->key == "steps";
    if (axis.draw && sample == 0) {
      setting->set(fmt::format("{}", whole ? std::ceil(axis.draw->low) : axis.draw->low));
      setting->set(fmt::format("{}", whole ? std::floor(axis.draw->high) : axis.draw->high));
    }
    setting->set(axis.draw               ? drawn_value(axis, design_->seed, sample, whole)
                 : use.value.size() == 1 ? use.value.front()
                                         : csv_list(use.value));
    std::string value = to_string(setting->option);
    if (!setting->key.empty() && !job.settings.emplace(setting->key, Texts{value}).second) {
      throw InputError(setting->key + " is given twice");
    }
    use.is_known = true;
    use.is_problem |= !axis.draw && changes_problem(setting->key, all_.kind);
    return value;
  }

  const Design* design_;
  Catalog* catalog_;
  std::vector<Axis> axes_;
  std::vector<Use> uses_;
  std::vector<std::string> keep_;
  std::set<std::uint64_t> identities_;
  Points all_;
};

}  // namespace

std::uint64_t hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

Points points_of(const Design& design, Catalog& catalog,
                 const std::vector<std::filesystem::path>& outputs) {
  return Expansion(design, catalog).expand(outputs);
}

}  // namespace erelong::cli
