#include "studies/prediction/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "erelong/envs/finite.h"
#include "erelong/exact/fixed_point.h"
#include "erelong/exact/solve.h"

namespace erelong::prediction {
namespace {

/// A curve has the start and so many more points.
constexpr int kCurvePoints = 100;
/// A run scores each rule by its mean error, and then its curve.
constexpr std::size_t kScoreWidth = kCurvePoints + 2;
constexpr int kTuningMeasurements = 400;
/// GTD's second step size, as multiples of the first.
constexpr std::array kSecondStepFactors = {0.125, 1.0, 8.0};

/// One Horde that asks a task's questions once for each rule, and the stream that it learns from.
class Trial {
 public:
  Trial(const Task& task, const std::vector<Rule>& rules, int steps, std::uint64_t seed)
      : task_(task),
        stream_(task.mdp.sample(steps, seed)),
        horde_(copy_of_gvfs(0), features_of(task.mdp), rules.front(),
               {.signals = task.mdp.schema().signals, .actions = task.mdp.actions()}),
        values_(rules.size(), Matrix<double>::zeros(task.mdp.states(), task.gvfs.size())) {
    for (std::size_t i = 1; i < rules.size(); ++i) horde_.add(copy_of_gvfs(i), rules[i]);
    for (std::size_t i = 0; i < rules.size() && task.weights.rows > 0; ++i) {
      for (const Gvf& gvf : copy_of_gvfs(i)) horde_.set_weights(gvf.name, task.weights);
    }
  }

  void learn_up_to(int steps) {
    for (auto t = static_cast<std::size_t>(horde_.steps()); std::cmp_less(t, steps); ++t) {
      horde_.learn({std::span(&stream_.states[t], 1), stream_.signals.row(t),
                    std::span(&stream_.states_next[t], 1), stream_.endings[t], stream_.actions[t],
                    stream_.behaviour[t]});
    }
  }

  /// For each rule, states × GVFs.
  const std::vector<Matrix<double>>& values() {
    const std::size_t width = task_.gvfs.size();
    for (std::int32_t state = 0; state < task_.mdp.states(); ++state) {
      if (task_.mdp.terminal(state)) continue;
      const std::span<const float> row = horde_.predict(std::span(&state, 1));
      for (std::size_t i = 0; i < values_.size(); ++i) {
        std::ranges::copy(row.subspan(i * width, width), values_[i].row(state).begin());
      }
    }
    return values_;
  }

 private:
  [[nodiscard]] std::vector<Gvf> copy_of_gvfs(std::size_t number) const {
    std::vector<Gvf> gvfs = task_.gvfs;
    for (Gvf& gvf : gvfs) gvf.name += fmt::format(" {}", number);
    return gvfs;
  }

  const Task& task_;
  Experience stream_;
  Horde horde_;
  std::vector<Matrix<double>> values_;
};

int step_of_point(int point, int steps) {
  return static_cast<int>(std::int64_t{point} * steps / kCurvePoints);
}

/// `kScoreWidth` numbers for each rule.
Laboratory::Result score(const Protocol& protocol, const std::vector<Rule>& rules, int every,
                         std::uint64_t seed) {
  const Task task = protocol.task(seed);
  Trial trial(task, rules, protocol.steps, seed);
  auto scores = Matrix<double>::zeros(rules.size(), kScoreWidth);
  const double measurements = std::ceil(static_cast<double>(protocol.steps) / every);
  for (int step = 0, point = 0; step <= protocol.steps; ++step) {
    const bool counts = step % every == 0 && step < protocol.steps;
    const bool drawn = step == step_of_point(point, protocol.steps);
    if (!counts && !drawn) continue;
    trial.learn_up_to(step);
    const std::vector<Matrix<double>>& values = trial.values();
    for (std::size_t i = 0; i < rules.size(); ++i) {
      const double error = task.error(values[i]);
      if (counts) scores(i, 0) += error / measurements;
      if (drawn) scores(i, 1 + point) = error;
    }
    if (drawn) ++point;
  }
  return std::move(scores.data);
}

/// Every setting of one rule to try at one λ. There are none for a rule that takes no target
/// policy.
template <class Settings>
std::vector<Rule> settings_to_try(Settings rule, double trace_decay, const Protocol& protocol) {
  std::vector<Rule> rules;
  if constexpr (std::is_same_v<Settings, Lstd>) {
    for (const double ridge : protocol.ridges) rules.emplace_back(Lstd{trace_decay, ridge});
  } else if constexpr (std::is_same_v<Settings, Gtd>) {
    for (const double step_size : protocol.step_sizes) {
      for (const double factor : kSecondStepFactors) {
        rules.emplace_back(Gtd{step_size, trace_decay, factor * step_size});
      }
    }
  } else if constexpr (!std::is_same_v<Settings, SwiftTd> &&
                       !std::is_same_v<Settings, LeastSquares>) {
    rule.trace_decay = trace_decay;
    for (const double step_size : protocol.step_sizes) {
      rule.step_size = step_size;
      rules.emplace_back(rule);
    }
  }
  return rules;
}

/// The best setting of each rule at each λ in turn, with its error on the tuning seeds.
std::vector<Contender> tune_rules(const Laboratory& laboratory, const Protocol& protocol) {
  std::vector<Rule> candidates;
  std::vector<std::size_t> firsts = {0};
  for (const Rule& kind : all_rules()) {
    for (const double trace_decay : protocol.trace_decays) {
      const std::vector<Rule> more = std::visit(
          [&](const auto& rule) { return settings_to_try(rule, trace_decay, protocol); }, kind);
      candidates.insert(candidates.end(), more.begin(), more.end());
      if (!more.empty()) firsts.push_back(candidates.size());
    }
  }
  const int every = std::max(protocol.steps / kTuningMeasurements, protocol.every);
  const auto runs = laboratory.map(
      "tuning on " + protocol.name, protocol.tuning_runs,
      [&](int run) { return score(protocol, candidates, every, laboratory.tuning_seed(run)); });
  std::vector<Contender> winners;
  for (std::size_t group = 0; group + 1 < firsts.size(); ++group) {
    Contender winner{candidates[firsts[group]], std::numeric_limits<double>::infinity()};
    for (std::size_t i = firsts[group]; i < firsts[group + 1]; ++i) {
      const double error = mean_of(across(runs, i * kScoreWidth)).value;
      if (error < winner.tuning_error) winner = {candidates[i], error};
    }
    winners.push_back(winner);
  }
  return winners;
}

document::Plot plot_of(const Comparison& comparison, std::string title, std::string x_label,
                       std::string y_label, document::Curve Contender::*curve) {
  document::Plot plot{std::move(title), std::move(x_label), std::move(y_label)};
  for (const Contender& contender : comparison.contenders) plot.curves.push_back(contender.*curve);
  return plot;
}

}  // namespace

double Task::error(const Matrix<double>& values) const {
  double sum = 0;
  for (std::size_t gvf = 0; gvf < gvfs.size(); ++gvf) {
    double squares = 0;
    for (std::size_t state = 0; state < truth.rows; ++state) {
      const double miss = values(state, gvf) - truth(state, gvf);
      squares += shares(state, gvf) * miss * miss;
    }
    sum += std::sqrt(squares);
  }
  return sum / static_cast<double>(gvfs.size());
}

double Task::least_error(const std::vector<Gvf>& questions) const {
  // The fixed point of TD(1) is the weighted projection of the true values.
  Matrix<double> values = truth;
  for (std::size_t gvf = 0; gvf < questions.size(); ++gvf) {
    FixedPointOptions options{.trace_decay = 1};
    for (int state = 0; state < mdp.states(); ++state)
      options.state_weights.push_back(shares(state, gvf));
    const Matrix<double> fit = td_fixed_point(mdp, {questions[gvf]}, options).front().v;
    for (int state = 0; state < mdp.states(); ++state) values(state, gvf) = fit(state, 0);
  }
  return error(values);
}

Task task_of(FiniteMdp mdp, std::vector<Gvf> gvfs) {
  const std::vector<Answer> answers = solve(mdp, gvfs);
  const std::vector<double> visits = state_distribution(mdp);
  auto truth = Matrix<double>::zeros(mdp.states(), gvfs.size());
  auto shares = truth;
  for (int state = 0; state < mdp.states(); ++state) {
    for (std::size_t gvf = 0; gvf < gvfs.size(); ++gvf) {
      truth(state, gvf) = answers[gvf].v(state, 0);
      shares(state, gvf) = visits[state];
    }
  }
  return {std::move(mdp), std::move(gvfs), std::move(truth), std::move(shares)};
}

Matrix<double> learned_values(const Task& task, const Rule& rule, int steps, std::uint64_t seed) {
  Trial trial(task, {rule}, steps, seed);
  trial.learn_up_to(steps);
  return trial.values().front();
}

void Protocol::shorten() {
  steps = std::min(steps, 2000);
  runs = std::min(runs, 3);
  tuning_runs = 1;
  for (std::vector<double>* grid : {&step_sizes, &ridges}) {
    *grid = {(*grid)[grid->size() / 2], grid->back()};
  }
  if (trace_decays.size() > 2) trace_decays = {trace_decays.front(), trace_decays.back()};
}

std::string Protocol::method() const {
  return fmt::format(
      "Every rule learns from the same {} steps. Each is tuned for its mean error on {} runs, over "
      "λ in {{{}}} and {} step sizes from {:.2g} to {:.2g}; GTD also over second step sizes of {} "
      "times the first, and LSTD over {} ridges instead. The results are from {} other runs, with "
      "the error measured every {}. Intervals hold the mean with 95% confidence.",
      steps, tuning_runs, fmt::join(trace_decays, ", "), step_sizes.size(), step_sizes.front(),
      step_sizes.back(), fmt::join(kSecondStepFactors, ", "), ridges.size(), runs,
      every == 1 ? "step" : fmt::format("{} steps", every));
}

Comparison compare(const Laboratory& laboratory, const Protocol& protocol) {
  const std::vector<Contender> tuned = tune_rules(laboratory, protocol);
  std::vector<Rule> rules(tuned.size());
  std::ranges::transform(tuned, rules.begin(), &Contender::rule);
  const auto runs = laboratory.map(protocol.name, protocol.runs, [&](int run) {
    return score(protocol, rules, protocol.every, laboratory.report_seed(run));
  });
  std::vector<double> steps;
  for (int point = 0; point <= kCurvePoints; ++point)
    steps.push_back(step_of_point(point, protocol.steps));

  Comparison comparison;
  const std::size_t decays = protocol.trace_decays.size();
  for (std::size_t first = 0; first < tuned.size(); first += decays) {
    const std::span<const Contender> own = std::span(tuned).subspan(first, decays);
    const std::size_t best =
        first + (std::ranges::min_element(own, {}, &Contender::tuning_error) - own.begin());
    std::vector<std::vector<double>> curves;
    std::vector<std::vector<double>> by_decay;
    for (const Laboratory::Result& run : runs) {
      const auto curve = std::span(run).subspan(best * kScoreWidth + 1, steps.size());
      curves.emplace_back(curve.begin(), curve.end());
      std::vector<double>& means = by_decay.emplace_back();
      for (std::size_t i = first; i < first + decays; ++i) means.push_back(run[i * kScoreWidth]);
    }
    Contender contender = tuned[best];
    const std::string called(name(contender.rule));
    contender.error = mean_of(across(runs, best * kScoreWidth));
    contender.final_error = mean_of(across(curves, kCurvePoints));
    contender.curve = mean_curve(called, steps, curves);
    contender.by_trace_decay = mean_curve(called, protocol.trace_decays, by_decay);
    comparison.contenders.push_back(std::move(contender));
  }
  return comparison;
}

const Contender& Comparison::operator[](std::string_view rule) const {
  return *std::ranges::find(contenders, rule,
                            [](const Contender& each) { return name(each.rule); });
}

const Contender& Comparison::best() const {
  return *std::ranges::min_element(contenders, {}, &Contender::tuning_error);
}

document::Table Comparison::table() const {
  document::Table table{{"Rule, as tuned", "Mean error", "Final error"}};
  for (const Contender& each : contenders) {
    table.rows.push_back(
        {to_string(each.rule), to_string(each.error), to_string(each.final_error)});
  }
  return table;
}

document::Plot Comparison::learning_curves(std::string title) const {
  return plot_of(*this, std::move(title), "steps", "RMS value error", &Contender::curve);
}

document::Plot Comparison::trace_decay_curves(std::string title) const {
  return plot_of(*this, std::move(title), "λ", "mean RMS value error", &Contender::by_trace_decay);
}

std::vector<double> across(const std::vector<Laboratory::Result>& runs, std::size_t at) {
  std::vector<double> samples(runs.size());
  std::ranges::transform(runs, samples.begin(), [&](const auto& run) { return run[at]; });
  return samples;
}

std::vector<double> powers_of_two(int low, int high) {
  std::vector<double> powers;
  for (int exponent = low; exponent <= high; ++exponent)
    powers.push_back(std::ldexp(1.0, exponent));
  return powers;
}

Options effort_options(int& steps, int& runs, int& tuning_runs) {
  return {
      {"steps", &steps, {.low = kCurvePoints, .high = 1e7}, "the length of a run"},
      {"runs", &runs, {.low = 1, .high = 1e4}, "the runs that are reported"},
      {"tuning_runs", &tuning_runs, {.low = 1, .high = 1e3}, "the runs that choose the settings"},
  };
}

}  // namespace erelong::prediction
