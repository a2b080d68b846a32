#include "studies/deep/contest.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "agents/labels.h"

namespace erelong::trials {
namespace {

constexpr std::array kOnTapes = {Method::dynamic,   Method::plain,    Method::gpi,
                                 Method::matched,   Method::products, Method::single,
                                 Method::relabelled};
constexpr const char* kTrueModel = "dynamic SF, true model";
constexpr const char* kRivalOnFeatures = "SFDQN on our learned features";

std::string stopped(const std::string& name) { return name + ", stopping at the goal"; }

const std::vector<double>& steps_of(const Contest& contest, Method method) {
  return method == Method::dynamic ? contest.model_steps : contest.rival_steps;
}

void enter_all(const Contest& contest, Sheet& sheet, const Exam& stopping) {
  const auto sittings = [&](Method method, int steps) {
    std::vector<Sitting> all = {{at(name_of(method), steps)}};
    if (steps != contest.most_steps || method == Method::products) return all;
    all.push_back({.name = stopped(name_of(method)), .exam = &stopping});
    if (method == Method::learned) all.push_back({.name = kRivalOnFeatures, .rival = true});
    return all;
  };
  const int most = contest.most_steps;
  sheet.add({Method::paper, most, fmt::format("decay_updates={}", 2 * sheet.course.rival_updates)},
            sittings(Method::paper, most));
  sheet.add({Method::learned, most}, sittings(Method::learned, most));
  for (const Method method : {Method::dynamic_online, Method::gpi_online}) {
    std::vector<Sitting> along;
    for (const double steps : contest.online_steps) {
      along.push_back({.name = at(name_of(method), steps), .after = static_cast<int>(steps)});
    }
    sheet.add({method, along.back().after}, along);
  }
  sheet.add(true_trial(sheet.course, {{kTrueModel}}));
  for (const Method method : kOnTapes) {
    for (const double x : steps_of(contest, method)) {
      const auto steps = static_cast<int>(x);
      sheet.add({method, steps}, sittings(method, steps));
    }
  }
}

void show_curves(const Contest& contest, const Sheet& sheet, Findings& findings) {
  const Course& course = sheet.course;
  findings.page.insert(
      findings.page.end(),
      {document::Heading{"Given features"},
       document::Paragraph{fmt::format(
           "Every agent learns from the same random steps. A model makes {} updates and a rival {} "
           "on batches a quarter as large. Each is then told the eight held-out tasks, and plays "
           "{} "
           "episodes of {} steps on each, from the same starts. A score of 0 is random play, and 1 "
           "is a search with the true model and a beam of {}, which is not a proven optimum. "
           "Intervals are over {} seeds, and not over starts. Relabelled DQN knows the held-out "
           "tasks while it learns.",
           course.model_updates, course.rival_updates, course.rules.starts, course.rules.steps,
           course.rules.beam, sheet.seeds())}});
  for (const auto& [title, measure] : {std::pair{"Score on held-out tasks", &Outcome::score},
                                       std::pair{"Success on held-out tasks", &Outcome::success}}) {
    document::Plot plot = sheet.plot(title, "steps", {}, contest.model_steps, measure);
    for (const Method method : kOnTapes) {
      plot.curves.push_back(sheet.curve(name_of(method), steps_of(contest, method), measure));
    }
    plot.y_low = 0;
    plot.y_high = 1;
    findings.page.emplace_back(std::move(plot));
  }
  Names points;
  for (const Method method : kOnTapes) {
    for (const double x : steps_of(contest, method)) points.push_back(at(name_of(method), x));
  }
  points.emplace_back(kTrueModel);
  findings.page.emplace_back(sheet.table(points));
}

void show_variants(const Contest& contest, const Sheet& sheet, Findings& findings) {
  const int labels = EvaluationOptions().labels;
  const Names learned = {at(name_of(Method::learned), contest.most_steps),
                         at(name_of(Method::paper), contest.most_steps), kRivalOnFeatures};
  Names stopping = {stopped(name_of(Method::learned)), stopped(name_of(Method::paper))};
  for (const Method method : kOnTapes) {
    if (method != Method::products) stopping.push_back(stopped(name_of(method)));
  }
  const Names online = {name_of(Method::dynamic_online), name_of(Method::gpi_online)};
  document::Table settings{{"agent", "steps", "settings found"}};
  for (const Learner& found : sheet.course.tuned) {
    settings.rows.push_back({name_of(found.method), std::to_string(found.steps), found.changes});
  }
  findings.page.insert(
      findings.page.end(),
      {document::Heading{"Learned features"},
       document::Paragraph{fmt::format(
           "The agent never sees φ. It learns from {} steps, each with the reward of one training "
           "task. A held-out task then costs {} more steps, of which {} show its reward. The "
           "paper's agent learns slowly, and so has {} updates.",
           contest.most_steps, labels * kStepsForEachLabel, labels,
           2 * sheet.course.rival_updates)},
       sheet.bars("Score with learned features", learned), sheet.table(learned),
       document::Heading{"Episodes that end at the goal"}, sheet.table(stopping),
       document::Heading{"Online"},
       document::Paragraph{
           "Each agent chooses its own actions on the training tasks, and makes one "
           "update a step. Dynamic SF keeps its default step size."},
       sheet.plot("Score on held-out tasks, online", "steps", online, contest.online_steps),
       sheet.table({at(online[0], contest.online_steps.back()),
                    at(online[1], contest.online_steps.back())}),
       document::Heading{"Settings"},
       document::Paragraph{"Each row had a search of the same effort, on other seeds and on goals "
                           "that are neither for training nor held out. A run takes the row with "
                           "the nearest steps."},
       std::move(settings)});
}

}  // namespace

void Contest::hold(Sheet& sheet, const std::vector<int>& reported, Findings& findings) const {
  const Exam stopping = sheet.course.stopping_exam();
  enter_all(*this, sheet, stopping);
  sheet.run();
  show_curves(*this, sheet, findings);
  show_variants(*this, sheet, findings);

  for (const int steps : reported) {
    const std::string name = at(name_of(Method::dynamic), steps);
    findings.figures.insert(
        findings.figures.end(),
        {{fmt::format("score_at_{}", steps), sheet.mean(name).value},
         {fmt::format("success_at_{}", steps), sheet.mean(name, &Outcome::success).value}});
  }
  const auto last = [&](Method method) { return at(name_of(method), most_steps); };
  findings.figures.insert(
      findings.figures.end(),
      {{"learned_features_score", sheet.mean(last(Method::learned)).value},
       {"learned_features_success", sheet.mean(last(Method::learned), &Outcome::success).value}});

  const auto compare = [&](const char* source, const char* claim, Method ours, Method other) {
    findings.claims.push_back({source, claim, sheet.summary({last(ours), last(other)}),
                               verdict_on(sheet.gain(last(ours), last(other)))});
  };
  constexpr const char* kPaper = "Tasfi, Santana and Capretz";
  compare(kPaper, "Dynamic SF transfers better than one frozen SF.", Method::dynamic,
          Method::single);
  compare(kPaper, "It transfers better than SFDQN with GPI.", Method::dynamic, Method::gpi);
  compare("erelong", "It beats Q-learning that knows the held-out tasks.", Method::dynamic,
          Method::relabelled);
  compare("erelong", "Our learned features transfer better than the paper's.", Method::learned,
          Method::paper);
}

}  // namespace erelong::trials
