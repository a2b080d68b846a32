#include <fmt/core.h>

#include <algorithm>

#include "studies/deep/ablations/inquiry.h"

namespace erelong::trials {
namespace {

/// Each method on episodes that go on, and then on those that end at the goal.
Names try_endings(Sheet& sheet) {
  const Exam stopping = sheet.course.stopping_exam();
  Names names;
  for (const Method method : {Method::dynamic, Method::learned, Method::paper, Method::matched}) {
    const std::string name = name_of(method);
    names.insert(names.end(), {name, name + ", stopping"});
    sheet.add({method, Inquiry::kSteps}, {{name}, {.name = names.back(), .exam = &stopping}});
  }
  sheet.run();
  return names;
}

void ask_of_endings(Inquiry& inquiry, Sheet& sheet, const std::string& world) {
  const Names names = try_endings(sheet);
  const auto wins = [&](std::size_t ours) {
    return verdict_on(sheet.gain(names[ours], names[6 + ours % 2]));
  };
  inquiry.answer(
      {fmt::format("On {}, does dynamic SF beat SFDQN whichever way an episode ends?", world),
       fmt::format("given features: {}, and stopping: {}; learned features: {}, and stopping: {}",
                   wins(0), wins(1), wins(2), wins(3)),
       sheet.summary(names),
       "Agents learn as if nothing stopped, on four goals, and are scored on eight others. SFDQN "
       "is given its features.",
       {sheet.bars("Both endings on " + world, names)}});
}

std::vector<document::Block> maps_of_features(const Inquiry& inquiry) {
  const auto learned_by = [&](Method method) {
    return features_over_axes(*trained_model(inquiry.axes.course, {method, Inquiry::kSteps},
                                             inquiry.laboratory.report_seed(0)));
  };
  const auto map = [](const char* title, const Matrix<float>& features, std::size_t column) {
    return map_over_axes(title, [&](std::size_t cell, double /*x*/, double /*y*/) {
      return features(cell, column);
    });
  };
  const Matrix<float> ours = learned_by(Method::learned);
  const Matrix<float> papers = learned_by(Method::paper);
  // After a constant, ours are the four training rewards, and then the radial functions.
  return {map("Ours: a training reward", ours, 1), map("Ours: a radial function", ours, 12),
          map("The paper's: latent 1", papers, 1), map("The paper's: latent 2", papers, 2)};
}

void ask_of_efficiency(Inquiry& inquiry) {
  const std::vector<double> steps = {125, 500, Inquiry::kSteps};
  Sheet& sheet = inquiry.arm;
  Names names;
  for (const Method method : {Method::dynamic, Method::matched, Method::plain}) {
    names.push_back(name_of(method));
    for (const double x : steps) sheet.add({method, static_cast<int>(x)}, {{at(names.back(), x)}});
  }
  sheet.run();
  const Names last = {at(names[0], steps.back()), at(names[1], steps.back())};
  const Names first = {at(names[0], steps.front()), at(names[1], steps.front())};
  Reply answer{
      "Is dynamic SF better in the end, and from few steps?",
      fmt::format("in the end: {}; from few steps: {}", verdict_on(sheet.gain(last[0], last[1])),
                  verdict_on(sheet.gain(first[0], first[1]))),
      sheet.summary({first[0], first[1], last[0], last[1]}),
      "The table has the time to train and to decide. The maps are of features learned on "
      "Axes with the first seed.",
      {sheet.plot("Transfer against steps", "steps", names, steps), sheet.table(last)}};
  const std::vector<document::Block> maps = maps_of_features(inquiry);
  answer.plots.insert(answer.plots.end(), maps.begin(), maps.end());
  inquiry.answer(std::move(answer));
}

void ask_of_baselines(Inquiry& inquiry) {
  Sheet& sheet = inquiry.arm;
  Names rivals = try_variants(
      sheet, Method::matched,
      {{name_of(Method::matched), ""}, {"that, with Barreto's targets", "next_action=gpi"}});
  for (const Method method : {Method::gpi, Method::single}) {
    rivals.push_back(try_variants(sheet, method, {{name_of(method), ""}})[0]);
  }
  Names names = try_variants(sheet, Method::dynamic, {{name_of(Method::dynamic), ""}});
  const std::string best = best_of(sheet, rivals);
  names.insert(names.end(), rivals.begin(), rivals.end());
  inquiry.answer({"Does it beat the best ordinary SF, of its own size or larger?",
                  verdict_on(sheet.gain(names[0], best)),
                  sheet.summary(names),
                  "Barreto et al. choose the next action of each target by GPI.",
                  {sheet.bars("Ordinary successor features", names), sheet.table(names)}});

  document::Plot plot{.title = "The score of each seed", .x_label = "seed", .y_label = "score"};
  for (const std::string& name : names) {
    document::Curve& curve =
        plot.curves.emplace_back(document::Curve{name, {}, sheet.samples(name)});
    for (int seed = 0; seed < sheet.seeds(); ++seed) curve.x.push_back(seed);
  }
  const bool always =
      std::ranges::min(sheet.samples(names[0])) > std::ranges::max(sheet.samples(best));
  inquiry.answer({"Does that hold on every seed?",
                  always ? "yes" : "no",
                  fmt::format("It leads {} by {}", best, to_string(sheet.gain(names[0], best))),
                  "The verdict compares its worst seed with the rival's best.",
                  {std::move(plot)}});
}

}  // namespace

void ask_of_scope(Inquiry& inquiry) {
  ask_of_efficiency(inquiry);
  ask_of_endings(inquiry, inquiry.axes, "Axes");
  ask_of_endings(inquiry, inquiry.arm, "Reacher");
  ask_of_baselines(inquiry);
}

}  // namespace erelong::trials
