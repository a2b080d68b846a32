#include "studies/deep/sheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace erelong::trials {
namespace {

using OutcomeNumbers = std::array<double, sizeof(Outcome) / sizeof(double)>;

std::string label_of(Measure measure) {
  if (measure == &Outcome::success) return "share of episodes that reach the goal";
  if (measure == &Outcome::coverage) return "share of a grid over two inputs";
  if (measure == &Outcome::spread) return "standard deviation of an entry";
  if (measure == &Outcome::error) return "error";
  if (measure == &Outcome::percent_error) return "error, %";
  return "score";
}

}  // namespace

std::string at(std::string_view name, double x) { return fmt::format("{}, {}", name, x); }

std::string verdict_on(const Estimate& gain) {
  if (gain.low > 0) return "yes";
  return gain.high < 0 ? "no" : "no clear difference";
}

Sheet::Sheet(const Laboratory& laboratory, Course taken)
    : course(std::move(taken)), laboratory_(laboratory) {}

void Sheet::add(Trial trial) {
  bool is_new = false;
  for (const std::string& name : trial.names) is_new |= outcomes_.try_emplace(name).second;
  if (is_new) queue_.push_back(std::move(trial));
}

void Sheet::add(const Learner& learner, std::vector<Sitting> sittings) {
  add(trial_of(course, learner, std::move(sittings)));
}

void Sheet::run() {
  const std::vector<Trial> trials = std::exchange(queue_, {});
  const int runs = seeds();
  const auto results =
      laboratory_.map("training", static_cast<int>(trials.size()) * runs, [&](int job) {
        Laboratory::Result numbers;
        if (job % runs > 0 && !trials[job / runs].varies) return numbers;
        for (const Outcome& outcome : trials[job / runs].run(laboratory_.report_seed(job % runs))) {
          const auto row = std::bit_cast<OutcomeNumbers>(outcome);
          numbers.insert(numbers.end(), row.begin(), row.end());
        }
        return numbers;
      });
  for (std::size_t job = 0; job < results.size(); ++job) {
    const double* numbers = results[trials[job / runs].varies ? job : job - job % runs].data();
    for (const std::string& name : trials[job / runs].names) {
      OutcomeNumbers row{};
      std::copy_n(numbers, row.size(), row.begin());
      numbers += row.size();
      outcomes_[name].resize(runs);
      outcomes_[name][job % runs] = std::bit_cast<Outcome>(row);
    }
  }
}

std::vector<double> Sheet::samples(const std::string& name, Measure measure) const {
  std::vector<double> numbers;
  for (const Outcome& outcome : outcomes_.at(name)) numbers.push_back(outcome.*measure);
  return numbers;
}

Estimate Sheet::mean(const std::string& name, Measure measure) const {
  return mean_of(samples(name, measure));
}

Estimate Sheet::gain(const std::string& name, const std::string& over, Measure measure) const {
  std::vector<double> gains = samples(name, measure);
  std::ranges::transform(gains, samples(over, measure), gains.begin(), std::minus());
  return mean_of(gains);
}

std::string Sheet::summary(const Names& names) const {
  std::string text;
  for (const std::string& name : names) {
    text += fmt::format("{}{}: {:.3f} ({:.0f}%)", text.empty() ? "" : "; ", name, mean(name).value,
                        100 * mean(name, &Outcome::success).value);
  }
  return text;
}

document::Curve Sheet::curve(const std::string& name, const std::vector<double>& xs,
                             Measure measure) const {
  std::vector<std::vector<double>> runs(seeds());
  for (const double x : xs) {
    const std::vector<double> point = samples(at(name, x), measure);
    for (std::size_t seed = 0; seed < point.size(); ++seed) runs[seed].push_back(point[seed]);
  }
  return mean_curve(name, xs, runs);
}

document::Plot Sheet::plot(std::string title, std::string x_label, const Names& names,
                           const std::vector<double>& xs, Measure measure) const {
  document::Plot result{.title = std::move(title),
                        .x_label = std::move(x_label),
                        .y_label = label_of(measure),
                        .log_x = xs.front() > 0};
  for (const std::string& name : names) result.curves.push_back(curve(name, xs, measure));
  return result;
}

document::Bars Sheet::bars(std::string title, const Names& names, Measure measure) const {
  document::Bars result{std::move(title), label_of(measure)};
  for (const std::string& name : names) result.bars.push_back(bar_of(name, mean(name, measure)));
  return result;
}

document::Table Sheet::table(const Names& names) const {
  document::Table result{
      {"agent", "score", "success", "parameters", "training, s", "a decision, µs"}};
  for (const std::string& name : names) {
    const auto shown = [&](Measure measure, double scale, int digits) {
      const double value = scale * mean(name, measure).value;
      return value > 0 ? fmt::format("{:.{}f}", value, digits) : "";
    };
    result.rows.push_back({name, to_string(mean(name)),
                           fmt::format("{:.0f}%", 100 * mean(name, &Outcome::success).value),
                           shown(&Outcome::parameters, 1, 0),
                           shown(&Outcome::training_seconds, 1, 2),
                           shown(&Outcome::decision_seconds, 1e6, 0)});
  }
  return result;
}

}  // namespace erelong::trials
