#include "erelong/linear/horde.h"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "linear/engine.h"

namespace erelong {
namespace {

void enrol(std::span<const Gvf> gvfs, const std::optional<Rule>& rule,
           const std::optional<Rule>& off_policy_rule, std::int64_t step,
           std::vector<Member>& members) {
  if (rule) check(*rule);
  if (off_policy_rule) check(*off_policy_rule);
  for (const Gvf& gvf : gvfs) {
    members.push_back(
        {rule.value_or(gvf.policy ? off_policy_rule.value_or(Tdrc{}) : Rule(TrueOnlineTd{})),
         step});
  }
}

void check_room(std::span<float> predictions, std::size_t rows, std::size_t columns) {
  if (predictions.size() != rows * columns) {
    throw InputError(fmt::format("predictions has room for {} numbers; it needs {} rows of {}",
                                 predictions.size(), rows, columns));
  }
}

const Plan::Question& question_named(const Plan& plan, std::string_view name) {
  return plan.questions()[plan.index(name)];
}

}  // namespace

Horde::Horde(std::vector<Gvf> gvfs, FeatureMap features, std::optional<Rule> rule,
             HordeOptions options) {
  std::vector<Member> members;
  check_options("horde", Options{{"settling", &options.settling, kNotNegative, {}}});
  enrol(gvfs, rule, options.off_policy_rule, 0, members);
  Plan plan(std::move(gvfs),
            {std::move(options.signals), features.inputs(), features.size(), options.actions});
  engine_ = std::make_unique<Engine>(std::move(features), rule,
                                     Roster::fresh(std::move(plan), std::move(members), 0));
  engine_->off_policy_rule = options.off_policy_rule;
  engine_->settling = options.settling;
  set_threads(options.threads);
}

Horde::Horde(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}
Horde::Horde(Horde&&) noexcept = default;
Horde& Horde::operator=(Horde&&) noexcept = default;
Horde::~Horde() = default;

std::span<const float> Horde::learn(const Transition& transition) {
  engine_->learn(std::span<const Transition, 1>(&transition, 1), engine_->answers.data(), nullptr);
  return engine_->answers;
}

std::span<const float> Horde::learn(const Observation& x, std::span<const float> signals,
                                    const Observation& x_next) {
  return learn({x, signals, x_next, Ending::continues});
}

void Horde::replay(const Recording& recording, std::span<float> predictions, void (*poll)()) {
  recording.check();
  check_room(predictions, recording.size(), plan().columns());
  engine_->learn(recording, predictions.data(), poll);
}

Matrix<float> Horde::replay(const Recording& recording) {
  auto predictions = Matrix<float>::zeros(recording.size(), plan().columns());
  replay(recording, predictions.data);
  return predictions;
}

Matrix<float> Horde::replay(const Observations& xs, std::span<const float> signals) {
  return replay({.xs = xs, .signals = signals});
}

std::span<const float> Horde::predict(const Observation& x) {
  engine_->predict({x, 1}, engine_->answers.data());
  return engine_->answers;
}

void Horde::predict(const Observations& xs, std::span<float> predictions) {
  xs.check("xs");
  check_room(predictions, xs.rows, plan().columns());
  engine_->predict(xs, predictions.data());
}

void Horde::add(std::vector<Gvf> gvfs, std::optional<Rule> rule) {
  std::vector<Member> members = engine_->roster->members;
  enrol(gvfs, rule ? rule : engine_->default_rule, engine_->off_policy_rule, steps(), members);
  gvfs.insert(gvfs.begin(), plan().gvfs().begin(), plan().gvfs().end());
  engine_->replace(std::move(gvfs), std::move(members));
}

void Horde::remove(std::span<const std::string> names) {
  const std::vector<Gvf>& all = plan().gvfs();
  std::vector<bool> leaves(all.size());
  for (const std::string& name : names) leaves[plan().index(name)] = true;
  std::vector<Gvf> gvfs;
  std::vector<Member> members;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (leaves[i]) continue;
    for (const int read : plan().questions()[i].reads) {
      if (!leaves[read]) continue;
      throw InputError(fmt::format("gvfs.{} reads gvfs.{}; remove both or neither", all[i].name,
                                   all[read].name));
    }
    gvfs.push_back(all[i]);
    members.push_back(engine_->roster->members[i]);
  }
  engine_->replace(std::move(gvfs), std::move(members));
}

const std::vector<Divergence>& Horde::diverged() const { return engine_->diverged; }

void Horde::thaw(std::span<const std::string> names) {
  std::vector<const Plan::Question*> questions;
  for (const std::string& name : names) questions.push_back(&question_named(plan(), name));
  for (const Plan::Question* question : questions) {
    for (int entry = 0; entry < question->width; ++entry) {
      engine_->roster->panels.set_frozen_at(question->column + entry, Panels::kNotFrozen);
    }
  }
  engine_->list_diverged();
}

Matrix<float> Horde::weights(std::string_view name) const {
  return engine_->roster->panels.weights(question_named(plan(), name), engine_->history());
}

void Horde::set_weights(std::string_view name, const Matrix<float>& weights) {
  const Plan::Question& question = question_named(plan(), name);
  const std::size_t rows = features().size();
  const std::size_t columns = static_cast<std::size_t>(question.heads) * question.width;
  if (weights.rows != rows || weights.columns != columns || weights.data.size() != rows * columns) {
    throw InputError(fmt::format("the weights are {} by {}; gvfs.{} needs {} features by {}",
                                 weights.rows, weights.columns, name, rows, columns));
  }
  if (!std::ranges::all_of(weights.data, [](float weight) { return std::isfinite(weight); })) {
    throw InputError(fmt::format("the weights for gvfs.{} must all be finite", name));
  }
  engine_->roster->panels.set_weights(question, engine_->history(), weights);
  engine_->stale = true;
}

const Plan& Horde::plan() const { return engine_->roster->plan; }
const FeatureMap& Horde::features() const { return engine_->encoder.map(); }
const Rule& Horde::rule(std::string_view name) const {
  return engine_->roster->members[plan().index(name)].rule;
}
std::int64_t Horde::steps() const { return engine_->steps; }
int Horde::threads() const { return engine_->threads; }

void Horde::set_threads(int threads) {
  constexpr int kMostThreads = 1024;
  if (threads < 0 || threads > kMostThreads) {
    throw InputError(fmt::format("threads is {}; it must lie in [1, {}], or be 0 for all cores",
                                 threads, kMostThreads));
  }
  engine_->threads = threads > 0 ? threads : omp_get_num_procs();
}

}  // namespace erelong
