#include "studies/deep/ablations/inquiry.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "erelong/base/error.h"
#include "studies/deep/studies.h"

namespace erelong::trials {
namespace {

constexpr std::size_t kMapSide = 24;

std::array<float, 2> middle_of(std::size_t cell) {
  const std::size_t row = cell / kMapSide;
  return {(static_cast<float>(cell % kMapSide) + 0.5F) / kMapSide,
          1 - (static_cast<float>(row) + 0.5F) / kMapSide};
}

}  // namespace

Inquiry::Inquiry(const Laboratory& given)
    : laboratory(given),
      axes(given, Course::axes(given, kStarts)),
      arm(given, Course::reacher(given, kStarts)) {}

void Inquiry::answer(Reply given) {
  findings.claims.push_back({section, given.question, given.measured, given.verdict});
  findings.page.insert(
      findings.page.end(),
      {document::Heading{given.question},
       document::Paragraph{fmt::format("Answer: {}. {}", given.verdict, given.method)},
       document::Paragraph{given.measured + "."}});
  findings.page.insert(findings.page.end(), given.plots.begin(), given.plots.end());
}

std::vector<double> Inquiry::online_steps() const {
  if (laboratory.quick) return {36, 48};
  return {125, 250, 500, 1000};
}

Names try_variants(Sheet& sheet, Method method, const Variants& variants) {
  Names names;
  for (const auto& [name, changes] : variants) {
    sheet.add({method, Inquiry::kSteps, changes}, {{name}});
    names.push_back(name);
  }
  sheet.run();
  return names;
}

Names try_online(Sheet& sheet, const Variants& variants, const std::vector<double>& steps) {
  Names names;
  for (const auto& [name, changes] : variants) {
    sheet.add({Method::dynamic_online, static_cast<int>(steps.back()), changes},
              along(name, steps, [](Sitting& one, double x) { one.after = static_cast<int>(x); }));
    names.push_back(name);
  }
  sheet.run();
  return names;
}

std::vector<Sitting> along(const std::string& name, const std::vector<double>& xs,
                           const std::function<void(Sitting&, double x)>& shape) {
  std::vector<Sitting> sittings;
  for (const double x : xs) shape(sittings.emplace_back(Sitting{at(name, x)}), x);
  return sittings;
}

Names points_of(const std::string& name, const std::vector<double>& xs) {
  Names names;
  for (const double x : xs) names.push_back(at(name, x));
  return names;
}

std::string best_of(const Sheet& sheet, const Names& names) {
  return std::ranges::max(names, {},
                          [&](const std::string& name) { return sheet.mean(name).value; });
}

Names try_depths(Inquiry& inquiry) {
  Names names = {"learned model, greedy", "learned model, beam", "true model, greedy",
                 "true model, beam"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::vector<Sitting> sittings = along(names[i], kDepths, [&](Sitting& one, double depth) {
      one.planning = fmt::format("depth={}{}", depth, i % 2 == 0 ? ", beam=1, shared_beam=0" : "");
    });
    const Course& course = inquiry.arm.course;
    inquiry.arm.add(i < 2
                        ? trial_of(course, {Method::dynamic, Inquiry::kSteps}, std::move(sittings))
                        : true_trial(course, std::move(sittings)));
  }
  inquiry.arm.run();
  return names;
}

Matrix<float> features_over_axes(const DynamicSfAgent& agent) {
  std::vector<std::array<float, 2>> positions(kMapSide * kMapSide);
  std::vector<Observation> xs(positions.size());
  for (std::size_t cell = 0; cell < xs.size(); ++cell) {
    positions[cell] = middle_of(cell);
    xs[cell] = std::span<const float>(positions[cell]);
  }
  return agent.features(xs);
}

document::Map map_over_axes(
    std::string title, const std::function<double(std::size_t cell, double x, double y)>& value) {
  document::Map map{std::move(title), Matrix<double>::zeros(kMapSide, kMapSide)};
  for (std::size_t cell = 0; cell < map.values.data.size(); ++cell) {
    const auto [x, y] = middle_of(cell);
    map.values.data[cell] = value(cell, x, y);
  }
  return map;
}

Findings AblationStudy::make(const Laboratory& laboratory) const {
  const std::vector<std::string> names = {"training", "scope",     "equivalence",
                                          "benefits", "ablations", "all"};
  constexpr std::array kParts = {ask_of_training, ask_of_scope, ask_of_equivalence, ask_of_benefits,
                                 ask_of_sizes};
  if (std::ranges::count(names, part) == 0) {
    throw InputError(fmt::format("{}.part is \"{}\"; {}", kName, part, suggest(part, names)));
  }
  Inquiry inquiry(laboratory);
  const Course& arm = inquiry.arm.course;
  inquiry.findings.page.emplace_back(document::Paragraph{fmt::format(
      "Unless an answer says otherwise, an agent learns from {} random steps on Reacher, in {} "
      "updates (the paper's agent in twice as many, and SFDQN in {}), and plans 6 steps deep with "
      "one beam of 8. It plays {} episodes of "
      "each held-out task. A figure is a score, with the success rate in brackets, and the mean of "
      "{} seeds; what the true model does with a given w is one run. A verdict of yes or no needs "
      "a 95% interval, paired by seed, that excludes 0. "
      "Variants keep the settings that were tuned for the agent that they change.",
      Inquiry::kSteps, arm.model_updates, arm.rival_updates, arm.rules.starts,
      inquiry.arm.seeds())});
  for (std::size_t i = 0; i < kParts.size(); ++i) {
    inquiry.section = names[i];
    if (part == "all" || part == names[i]) kParts[i](inquiry);
  }
  inquiry.findings.figures.push_back(
      {"questions_answered", static_cast<double>(inquiry.findings.claims.size())});
  return std::move(inquiry.findings);
}

}  // namespace erelong::trials
