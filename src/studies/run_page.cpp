#include "studies/run_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "studies/state_maps.h"

namespace erelong {
namespace {

using Page = std::vector<document::Block>;

/// A column of the history in up to 100 points. Means over episodes are weighted by their number.
document::Plot history_plot(const History& history, std::size_t column) {
  constexpr std::size_t kFirstMetric = 5;
  const Matrix<double>& rows = history.rows;
  const std::size_t group = rows.rows / 100 + 1;
  document::Curve curve;
  double sum = 0;
  double weights = 0;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (!std::isnan(rows(row, column))) {
      const double weight = column < kFirstMetric ? rows(row, 1) : 1;
      sum += weight * rows(row, column);
      weights += weight;
    }
    if (weights == 0 || ((row + 1) % group != 0 && row + 1 < rows.rows)) continue;
    curve.x.push_back(rows(row, 0));
    curve.y.push_back(sum / weights);
    sum = weights = 0;
  }
  std::string title = history.columns[column];
  std::ranges::replace(title, '_', ' ');
  return {.title = title, .x_label = "steps", .y_label = "", .curves = {curve}};
}

void add_belief_maps(Page& page, const Agent& agent, const Environment& environment) {
  const StateMaps maps(environment);
  if (maps.places().empty()) return;
  std::vector<std::vector<Metric>> beliefs;
  for (const Observation& x : maps.places()) beliefs.push_back(agent.beliefs(x));
  Page drawn;
  for (std::size_t i = 0; i < std::min(beliefs.front().size(), StateMaps::kMostDrawn); ++i) {
    std::vector<double> values;
    for (const std::vector<Metric>& at : beliefs) values.push_back(at.at(i).value);
    drawn.push_back(maps.draw(beliefs.front()[i].name, values));
  }
  const std::shared_ptr<const FiniteMdp> mdp = small_mdp(environment);
  if (const auto exact =
          mdp ? solve_policy(agent, *mdp, environment.space().discount) : std::nullopt) {
    std::vector<double> values;
    for (const Observation& x : maps.places()) values.push_back(exact->v(x.indexes[0], 0));
    drawn.push_back(maps.draw("true value of its policy", values, mdp.get(), exact->policy));
  }
  if (!drawn.empty()) page.emplace_back(document::Heading{"Maps"});
  page.insert(page.end(), drawn.begin(), drawn.end());
}

void add_settings(Page& page, const std::string& name, const Options& options) {
  constexpr std::size_t kLongestShown = 200;
  document::Table table{{name, "value", "meaning"}};
  for (const Option& option : options) {
    const std::string value = to_string(option);
    table.rows.push_back({std::string(option.name),
                          value.size() > kLongestShown ? "see config.toml" : value,
                          std::string(option.help)});
  }
  page.emplace_back(std::move(table));
}

}  // namespace

std::string run_page(const Training& training) {
  AgentRecipe recipe = training.agent().recipe;
  const Agent& agent = *training.agent().agent;
  const Run& run = training.run();
  std::string summary = fmt::format("{} steps and {} episodes from seed {}.", run.steps(),
                                    run.episodes(), training.seed());
  if (run.episodes() > 0) {
    summary += fmt::format(" The last {} had a mean return of {:.4g}, exploration included.",
                           std::min<std::int64_t>(run.episodes(), 100), training.recent_return());
  }
  if (agent.diverged()) summary += " The agent diverged, which ended the run.";
  Page page{document::Paragraph{summary}, document::Heading{"Learning"}};
  const History history = training.history();
  for (std::size_t column = 2; column < history.columns.size(); ++column) {
    page.emplace_back(history_plot(history, column));
  }
  add_belief_maps(page, agent, training.environment());
  page.emplace_back(document::Heading{"Settings"});
  add_settings(page, recipe.name(), recipe.options());
  if (std::optional<EnvironmentRecipe> environment = training.environment_recipe()) {
    add_settings(page, environment->name(), environment->options());
  }
  return document::to_html(recipe.name() + " on " + training.environment_name(), page);
}

}  // namespace erelong
