#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "erelong/agents/evaluate.h"
#include "erelong/agents/option_critic.h"
#include "studies/options/parts.h"

namespace erelong::options_study {
namespace {

constexpr std::array kDeliberationCosts{0.0, 0.01, OptionCritic{}.deliberation_cost, 0.1};
constexpr int kLengthReadings = 20;
/// What follows the readings of the options' length, in a result.
enum DeliberationEntry : std::uint8_t { in_use = kLengthReadings, episode_length };

double metric_named(const Agent& agent, std::string_view name) {
  const std::vector<Metric> metrics = agent.metrics();
  return std::ranges::find(metrics, name, &Metric::name)->value;
}

struct Deliberator {
  Deliberator(double cost, int steps, std::uint64_t seed)
      : environment(FourRooms().make()),
        agent(OptionCritic{.deliberation_cost = cost}.make(environment->space(), seed)) {
    Run run(*agent, *environment, seed);
    for (std::int64_t reading = 1; reading <= kLengthReadings; ++reading) {
      run.until(steps * reading / kLengthReadings);
      result.push_back(metric_named(*agent, "option_length"));
    }
    std::vector<double> lengths;
    for (const Episode& episode :
         evaluate(*agent, *environment, {.episodes = 300, .seed = ~seed})) {
      lengths.push_back(static_cast<double>(episode.length));
    }
    result.insert(result.end(), {metric_named(*agent, "options_in_use"), mean_of(lengths).value});
  }

  void draw(std::vector<document::Block>& page) const {
    std::vector<std::vector<Metric>> beliefs;
    for (std::int32_t cell = 0; cell < agent->space().states; ++cell) {
      beliefs.push_back(agent->beliefs(std::array{cell}));
    }
    for (std::size_t i = 0; i < beliefs.front().size(); ++i) {
      if (!beliefs.front()[i].name.starts_with("option")) continue;
      std::vector<double> values;
      values.reserve(beliefs.size());
      for (const std::vector<Metric>& there : beliefs) values.push_back(there[i].value);
      document::Map map = document::map_of(beliefs.front()[i].name, environment->grid(), values);
      map.low = 0;
      map.high = 1;
      page.emplace_back(std::move(map));
    }
  }

  std::unique_ptr<Environment> environment;
  std::unique_ptr<Agent> agent;
  Laboratory::Result result;
};

}  // namespace

void show_deliberation(const Part& part) {
  const Laboratory& laboratory = part.laboratory;
  Findings& findings = part.findings;
  const int runs = laboratory.quick ? 2 : 20;
  const int steps = laboratory.quick ? 60'000 : 200'000;
  const double usual_cost = OptionCritic{}.deliberation_cost;
  const double fewest = fewest_steps(FourRooms());
  std::vector<double> times;
  for (int i = 1; i <= kLengthReadings; ++i) times.push_back(1.0 * steps * i / kLengthReadings);

  document::Plot plot{
      .title = "How long options last", .x_label = "steps", .y_label = "steps in an option"};
  document::Table table{
      {"deliberation cost", "steps in an option", "options in use", "steps in an episode"}};
  Estimate free_length;
  for (const double cost : kDeliberationCosts) {
    const std::string name = fmt::format("cost {}", cost);
    const auto results = laboratory.map(name, runs, [&](int run) {
      return Deliberator(cost, steps, laboratory.report_seed(run)).result;
    });
    const Estimate length = mean_of(column(results, kLengthReadings - 1));
    const Estimate used = mean_of(column(results, in_use));
    const Estimate episode = mean_of(column(results, episode_length));
    plot.curves.push_back(mean_curve(name, times, results));
    table.rows.push_back(
        {fmt::format("{}", cost), to_string(length), to_string(used), to_string(episode)});
    if (cost == 0) free_length = length;
    if (cost != usual_cost) continue;
    findings.figures.insert(findings.figures.end(),
                            {{"mean_option_length", length.value},
                             {"options_in_use", used.value},
                             {"steps_over_optimal", episode.value / fewest},
                             {"option_length_without_cost", free_length.value}});
    // An option that has learned nothing ends at every other step.
    const bool collapses = free_length.high < 2 && length.low > 2;
    findings.claims.push_back(
        {"the GVF paper, section 5; Harb et al. (2018)",
         "Options collapse towards single steps, unless ending one has a cost.",
         fmt::format("they start at 2 steps, and come to last {} with no cost and {} with {}",
                     to_string(free_length), to_string(length), name),
         collapses ? "holds" : "does not hold"});
  }
  findings.page.insert(
      findings.page.end(),
      {document::Heading{"Collapse, and the deliberation cost"},
       document::Paragraph{fmt::format(
           "Option-critic learns four options for the goal in the east hallway, with its default "
           "settings but for the cost, in {} runs of {} steps. An option's length counts until it "
           "ends, even if it is then chosen again. The best policy takes {:.1f} steps an episode.",
           runs, steps, fewest)},
       std::move(plot), std::move(table), document::Heading{"Where options act and end"},
       document::Paragraph{fmt::format(
           "The first run with the default cost of {}: each option's share of the recent steps "
           "from "
           "a cell, and its probability of ending there. Where an option has never been, that is "
           "still one half.",
           usual_cost)}});
  Deliberator(usual_cost, steps, laboratory.report_seed(0)).draw(findings.page);
}

}  // namespace erelong::options_study
