#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "agents/labels.h"
#include "studies/deep/ablations/inquiry.h"

namespace erelong::trials {
namespace {

/// A score this high counts as optimal.
constexpr double kOptimal = 0.99;
/// A true ψ nearer to 0 counts as this in a percentage.
constexpr double kPercentFloor = 0.01;

const std::vector<double> kFewLabels = {3, 6, 12, 25, 50};
const std::vector<double> kHorizons = {1, 2, 4, 8, 16, 32, 64};
const Names kErrorCurves = {"dynamic SF, against as many true steps",
                            "dynamic SF, against the whole sum", "SFDQN, against the whole sum"};

std::string is_optimal(const Sheet& sheet, const std::string& name) {
  return sheet.mean(name).value >= kOptimal ? "yes" : "no";
}

void ask_of_truth(Inquiry& inquiry) {
  Sheet walls(inquiry.laboratory, Course::axes(inquiry.laboratory, Inquiry::kStarts, AxesWalls()));
  document::Bars bars{"The true model, and the given w", "score"};
  std::string verdict;
  std::string measured;
  const auto ask = [&](Sheet& sheet, const std::string& world, int depth) {
    const Names names = {world + ", greedy rollout", world + ", beam"};
    const std::string deep = fmt::format("depth={}, ", depth);
    sheet.add(true_trial(sheet.course, {{names[0], deep + "beam=1, shared_beam=0"},
                                        {names[1], deep + "beam=64, shared_beam=1"}}));
    sheet.run();
    for (const std::string& name : names) {
      bars.bars.push_back(bar_of(name, sheet.mean(name)));
      verdict +=
          fmt::format("{}{}: {}", verdict.empty() ? "" : "; ", name, is_optimal(sheet, name));
    }
    measured += (measured.empty() ? "" : "; ") + sheet.summary(names);
  };
  ask(inquiry.axes, "Axes", 4);
  ask(walls, "walls", inquiry.laboratory.quick ? 4 : 30);
  ask(inquiry.arm, "Reacher", 6);
  inquiry.answer(
      {"With the true model and the given w, is the policy optimal?",
       verdict,
       measured,
       fmt::format("Optimal means a score of at least {}. The beam is 64 wide.", kOptimal),
       {std::move(bars)}});
}

/// The true model, a learned one and SFDQN on Axes, each with a w fitted to a few rewards.
Names try_labels(Sheet& sheet) {
  Names names = {"true model", "learned model", "SFDQN"};
  const auto labelled = [](const std::string& name) {
    return along(name, kFewLabels,
                 [](Sitting& one, double x) { one.labels = static_cast<int>(x); });
  };
  sheet.add(true_trial(sheet.course, labelled(names[0])));
  sheet.add({Method::dynamic, Inquiry::kSteps}, labelled(names[1]));
  sheet.add({Method::gpi, Inquiry::kSteps}, labelled(names[2]));
  sheet.run();
  return names;
}

void ask_of_fitted_tasks(Inquiry& inquiry, const Names& names) {
  const Sheet& sheet = inquiry.axes;
  const std::string truth = at(names[0], kFewLabels.back());
  document::Plot errors =
      sheet.plot("The error of w", "rewards", {names[0]}, kFewLabels, &Outcome::error);
  errors.y_low = 0;
  inquiry.answer({"With the true model and a learned w, are w and the policy optimal?",
                  is_optimal(sheet, truth),
                  fmt::format("{}; an entry of w is then off by {:.1g}",
                              sheet.summary(points_of(names[0], kFewLabels)),
                              sheet.mean(truth, &Outcome::error).value),
                  "On Axes, w has twelve entries, and is fitted to so many rewards.",
                  {sheet.plot("The true model, and a learned w", "rewards", {names[0]}, kFewLabels),
                   std::move(errors)}});
  inquiry.answer({"With a learned model and a learned w, is the policy optimal?",
                  is_optimal(sheet, at(names[1], kFewLabels.back())),
                  sheet.summary(points_of(names[1], kFewLabels)),
                  "The same, with a learned model.",
                  {sheet.plot("A learned model, and a learned w", "rewards", {names[0], names[1]},
                              kFewLabels)}});
}

Outcome error_of(std::span<const float> psi, std::span<const float> truth, std::size_t features) {
  const auto count = static_cast<double>(truth.size());
  std::vector<double> means(features);
  for (std::size_t i = 0; i < truth.size(); ++i) {
    means[i % features] += truth[i] * static_cast<double>(features) / count;
  }
  double squares = 0;
  double variation = 0;
  double percent = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const double miss = psi[i] - truth[i];
    squares += miss * miss;
    variation += std::pow(truth[i] - means[i % features], 2);
    percent += 100 * std::abs(miss) / std::max<double>(std::abs(truth[i]), kPercentFloor) / count;
  }
  return {.error = std::sqrt(squares / variation), .percent_error = percent};
}

/// Each ψ is that of one policy: SFDQN's for its first task, which is entry 0 of φ.
std::vector<Outcome> errors_of_psi(const Course& course, std::size_t roots, std::uint64_t seed) {
  const Space& space = course.space;
  const auto agent = trained_model(course, {Method::dynamic, Inquiry::kSteps}, seed);
  const auto rival = trained_rival(
      course, {Method::gpi, Inquiry::kSteps, fmt::format("discount={}", space.discount)}, seed);
  const std::unique_ptr<successor::SuccessorLibrary> library = rival->library();
  const std::size_t features = library->sizes().features;
  const std::size_t block = space.actions * features;
  const std::size_t row = block * library->policies();
  const auto policy = [&](const successor::Paths& paths, std::span<std::int32_t> actions, Random&) {
    const std::span<const float> psi = library->psi(paths.states);
    for (std::size_t i = 0; i < actions.size(); ++i) {
      const float* own = &psi[i * row];
      actions[i] = 0;
      for (int action = 1; action < space.actions; ++action) {
        if (own[action * features] > own[actions[i] * features]) actions[i] = action;
      }
    }
  };
  constexpr std::size_t kApart = 12;
  const Tape unseen = wander(space, static_cast<int>(roots * kApart), ~seed);
  std::vector<Observation> xs(roots);
  for (std::size_t i = 0; i < roots; ++i) xs[i] = unseen[i * kApart].x;
  const auto states_in = [&](successor::StateReader& reader) {
    std::vector<float> states(roots * reader.sizes().state);
    reader.encode(xs, states);
    return states;
  };
  const auto roll = [&](successor::Model& model, double depth) {
    const std::vector<float> task(features);
    successor::Planner planner;
    Random random(seed);
    const successor::Query query{.search = {.depth = static_cast<int>(depth)},
                                 .discount = space.discount,
                                 .tasks = task,
                                 .policy = policy};
    const std::span<const float> psi = planner.plan(model, states_in(model), query, random).psi;
    return std::vector(psi.begin(), psi.end());
  };

  const auto truth = successor::true_model(space);
  const auto learned = agent->model({});
  const std::vector<float> whole = roll(*truth, 2 * kHorizons.back());
  std::vector<float> stored;
  const std::span<const float> all = library->psi(states_in(*library));
  for (std::size_t i = 0; i < roots; ++i)
    stored.insert(stored.end(), &all[i * row], &all[i * row] + block);
  std::vector<Outcome> outcomes;
  for (const double depth : kHorizons) {
    const std::vector<float> psi = roll(*learned, depth);
    outcomes.insert(outcomes.end(),
                    {error_of(psi, roll(*truth, depth), features), error_of(psi, whole, features),
                     error_of(stored, whole, features)});
  }
  return outcomes;
}

void try_errors(Inquiry& inquiry) {
  Trial trial{{}, [&](std::uint64_t seed) {
                return errors_of_psi(inquiry.arm.course, inquiry.laboratory.quick ? 2 : 32, seed);
              }};
  for (const double depth : kHorizons) {
    for (const std::string& name : kErrorCurves) trial.names.push_back(at(name, depth));
  }
  inquiry.arm.add(std::move(trial));
  inquiry.arm.run();
}

void ask_of_counterparts(Inquiry& inquiry, const Names& names) {
  const Sheet& axes = inquiry.axes;
  const Sheet& arm = inquiry.arm;
  const Names policies = {at(names[1], kFewLabels.back()), at(names[2], kFewLabels.back())};
  const Names sums = {at(kErrorCurves[1], kHorizons.back()), at(kErrorCurves[2], kHorizons.back())};
  inquiry.answer({"Is each learned part better than its counterpart in ordinary SF?",
                  fmt::format("w: {}; ψ: {}; the policy: {}",
                              verdict_on(axes.gain(policies[1], policies[0], &Outcome::error)),
                              verdict_on(arm.gain(sums[1], sums[0], &Outcome::error)),
                              verdict_on(axes.gain(policies[0], policies[1]))),
                  fmt::format("{}; ψ is off by {:.2f} standard deviations, and SFDQN's by {:.2f}",
                              axes.summary(policies), arm.mean(sums[0], &Outcome::error).value,
                              arm.mean(sums[1], &Outcome::error).value),
                  "Both fit w by the same regression. The policies are on Axes, and ψ on Reacher.",
                  {axes.plot("Policies from a learned w", "rewards", names, kFewLabels),
                   arm.bars("The error of ψ, in standard deviations", sums, &Outcome::error)}});
}

void ask_of_errors(Inquiry& inquiry) {
  const Names depths = try_depths(inquiry);
  const Sheet& sheet = inquiry.arm;
  const auto percent = [&](std::size_t curve, double depth) {
    return sheet.mean(at(kErrorCurves[curve], depth), &Outcome::percent_error).value;
  };
  const Estimate growth = sheet.gain(at(kErrorCurves[0], kHorizons.back()), at(kErrorCurves[0], 1),
                                     &Outcome::percent_error);
  const Estimate cost = sheet.gain(at(depths[3], kDepths.back()), at(depths[1], kDepths.back()));
  Reply answer{
      "Does the error of ψ grow with the rollout, and does that spoil the policy?",
      fmt::format("it grows: {}; it costs score: {}", verdict_on(growth), verdict_on(cost)),
      fmt::format("The error is {:.1f}% at 1 step, {:.1f}% at 8 and {:.1f}% at 64, and SFDQN's is "
                  "{:.1f}%. At depth {} the true model scores more by {}",
                  percent(0, 1), percent(0, 8), percent(0, 64), percent(2, 1), kDepths.back(),
                  to_string(cost)),
      fmt::format("Every ψ is that of SFDQN's first policy, in states that no agent saw. SFDQN has "
                  "the environment's discount here. A percentage divides by at least {}.",
                  kPercentFloor),
      {}};
  for (const auto& [title, measure] :
       {std::pair{"The percentage error of ψ", &Outcome::percent_error},
        std::pair{"The same in standard deviations of the truth", &Outcome::error}}) {
    document::Plot plot =
        sheet.plot(title, "steps of the rollout", kErrorCurves, kHorizons, measure);
    plot.log_y = true;
    answer.plots.emplace_back(std::move(plot));
  }
  answer.plots.emplace_back(
      sheet.plot("The policy against depth", "depth", {depths[1], depths[3]}, kDepths));
  inquiry.answer(std::move(answer));
}

void ask_of_rewards(Inquiry& inquiry) {
  constexpr std::size_t kTask = 4;
  const Course& course = inquiry.axes.course;
  const std::uint64_t seed = inquiry.laboratory.report_seed(0);
  const std::array<double, 2> goal = course.goals[course.space.training_tasks.rows + kTask];
  const document::Map truth =
      map_over_axes("The true reward", [&](std::size_t /*cell*/, double x, double y) {
        return -std::hypot(x - goal[0], y - goal[1]);
      });
  Reply answer{"How well is a held-out reward predicted across Axes?",
               "",
               "Root-mean-square errors",
               fmt::format("The goal is at ({}, {}), and the seed is the first.", goal[0], goal[1]),
               {truth}};
  double least = 0;
  for (const auto& [method, name] : {std::pair{Method::dynamic, "given features"},
                                     std::pair{Method::learned, "our learned features"},
                                     std::pair{Method::paper, "the paper's features"}}) {
    const auto agent = trained_model(course, {method, Inquiry::kSteps}, seed);
    const Matrix<float> features = features_over_axes(*agent);
    const Matrix<double> tasks =
        fitted_tasks(*agent, course.space.test_tasks, EvaluationOptions().labels, seed);
    double squares = 0;
    document::Map map = map_over_axes(name, [&](std::size_t cell, double /*x*/, double /*y*/) {
      const std::span<const float> phi = features.row(cell);
      const double reward = std::inner_product(phi.begin(), phi.end(), &tasks(kTask, 0), 0.0);
      squares += std::pow(reward - truth.values.data[cell], 2);
      return reward;
    });
    map.low = std::ranges::min(truth.values.data);
    map.high = 0;
    const double error = std::sqrt(squares / static_cast<double>(features.rows));
    if (answer.verdict.empty() || error < least) {
      least = error;
      answer.verdict = fmt::format("best with {}", name);
    }
    answer.measured += fmt::format("; {}: {:.4f}", name, error);
    answer.plots.emplace_back(std::move(map));
  }
  inquiry.answer(std::move(answer));
}

}  // namespace

void ask_of_equivalence(Inquiry& inquiry) {
  ask_of_truth(inquiry);
  const Names labelled = try_labels(inquiry.axes);
  ask_of_fitted_tasks(inquiry, labelled);
  try_errors(inquiry);
  ask_of_counterparts(inquiry, labelled);
  ask_of_errors(inquiry);
  ask_of_rewards(inquiry);
}

}  // namespace erelong::trials
