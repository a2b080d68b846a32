#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <sstream>

#include "cli/saved_settings.h"
#include "cli/verb.h"
#include "erelong/base/error.h"
#include "erelong/studies/statistics.h"
#include "erelong/studies/training.h"
#include "studies/state_maps.h"

namespace erelong::cli {
namespace {

/// Numbers between commas or blanks, perhaps in brackets.
std::vector<double> parse_task(std::string text) {
  const bool is_given = !text.empty();
  std::ranges::replace_if(
      text,
      [](char letter) { return std::string_view(",[]()").find(letter) != std::string_view::npos; },
      ' ');
  std::vector<double> weights;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const Options weight{{"task", &weights.emplace_back(), {}, {}}};
    set_option("", weight, "task", word.substr(word.starts_with('+') ? 1 : 0));
  }
  if (is_given && weights.empty()) throw InputError("--task has no numbers; write such as 1,0,-1");
  return weights;
}

class Eval final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "eval"; }
  [[nodiscard]] std::string_view help() const override {
    return "Score a trained agent, also on a task that it never saw";
  }

  std::vector<Argument> arguments() override {
    return {{"DIR", &folder_, "a run's folder, or its checkpoint"}};
  }
  Options options() override {
    return {{"episodes", &evaluation_.episodes, {.low = 1, .high = 1e7}, "the episodes to play"},
            {"task", &task_, {}, "a reward's weights over the environment's phi, such as 1,0,-1"},
            {"labels",
             &evaluation_.labels,
             {.low = 1, .high = 1e7},
             "shows the agent so many rewards of the task, and not its weights"},
            seed_option(seed_),
            one_thread_option(threads_)};
  }
  void prepare(Catalog& catalog) override {
    checkpoint_ = Checkpoint::load(checkpoint_in(folder_));
    environment_ = Training::saved_environment(*checkpoint_, catalog);
    if (environment_) return;
    throw InputError("this run's environment was made by a program; evaluate the run there");
  }
  std::vector<Section> sections() override {
    return {{"env", environment_->name(), environment_->options()}};
  }

  int run(const Context& context) override {
    EnvironmentRecipe saved = Training::saved_environment(*checkpoint_, context.catalog).value();
    const Options kept = saved.options();
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const std::string key = "env." + std::string(kept[i].name);
      if (!chooses_features(key)) continue;
      refuse_change(context, key, to_string(environment_->options()[i]), to_string(kept[i]));
    }
    evaluation_.task = parse_task(task_);
    evaluation_.seed = seed_;
    evaluation_.hides_task = context.given.contains("labels");
    if (evaluation_.hides_task && task_.empty())
      throw InputError("--labels needs a --task to label");
    const std::unique_ptr<Environment> environment = environment_->make(1);
    const NamedAgent named =
        NamedAgent::load(*checkpoint_, context.catalog, environment->space().dynamics);
    const std::vector<Episode> episodes = evaluate(*named.agent, *environment, evaluation_);
    const auto mean = [&](auto field) {
      std::vector<double> samples;
      for (const Episode& episode : episodes)
        samples.push_back(static_cast<double>(episode.*field));
      return mean_of(samples);
    };

    Report report;
    report.add("agent", named.recipe.name());
    report.add("environment", environment_->name());
    if (!task_.empty()) report.add("task", task_);
    if (!task_.empty() && (evaluation_.hides_task || named.agent->learns_features()))
      report.add("labels", std::int64_t{evaluation_.labels});
    report.add("episodes", std::int64_t{evaluation_.episodes});
    const Estimate reward = mean(&Episode::reward);
    report.add("mean_return", reward.value);
    report.add("mean_return_low", reward.low);
    report.add("mean_return_high", reward.high);
    report.add("mean_discounted_return", mean(&Episode::discounted_reward).value);
    report.add("mean_length", mean(&Episode::length).value);
    report.add("share_terminated", mean(&Episode::terminated).value);
    const std::shared_ptr<const FiniteMdp> mdp = task_.empty() ? small_mdp(*environment) : nullptr;
    if (const auto exact =
            mdp ? solve_policy(*named.agent, *mdp, environment->space().discount) : std::nullopt) {
      report.add("exact_value", std::inner_product(mdp->start().begin(), mdp->start().end(),
                                                   exact->v.data.begin(), 0.0));
    }
    report.print(context.out, context.json);
    return named.agent->diverged() ? kDiverged : kSuccess;
  }

 private:
  std::string folder_;
  std::optional<Checkpoint> checkpoint_;
  std::optional<EnvironmentRecipe> environment_;
  EvaluationOptions evaluation_;
  std::string task_;
  int seed_ = 0;
  int threads_ = 1;
};

}  // namespace

std::unique_ptr<Verb> eval_verb() { return std::make_unique<Eval>(); }

}  // namespace erelong::cli
