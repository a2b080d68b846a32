// Figures 3, 7 and 8 of the paper on general value functions, and the learners that beat them.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "erelong/agents/policy_gradient.h"
#include "studies/gradient/contest.h"
#include "studies/gradient/studies.h"

namespace erelong::gradient {
namespace {

/// A world, with the size of its experiments.
struct Venue {
  std::string name;
  Arena arena;
  double discount;
  Race race;
  int seeds;
  Effort effort;
  /// How many rollouts a curve lasts, and on how many seeds.
  int rollouts;
  int curve_seeds;
};

/// Tuned settings of actor-critic and of Algorithm 1, for rollouts of one length.
struct Duel {
  int length;
  std::array<double, 2> actor_critic;
  std::array<double, 3> algorithm1;
};

Contender one_step(bool printed, const std::array<double, 2>& tuned) {
  return {printed ? "actor-critic, with I" : "actor-critic",
          ActorCritic{.printed_weighting = printed ? 1 : 0},
          {{"step_size", 0.1, 30}, {"critic_step_size", 0.02, 1.2}},
          fmt::format("step_size={}, critic_step_size={}", tuned[0], tuned[1])};
}

Contender with_gradient_gvf(std::string name, Algorithm1 agent, const std::array<double, 3>& tuned) {
  const double most = agent.starts_only != 0 ? 30 : 1;
  return {std::move(name),
          agent,
          {{"step_size", most / 500, most}, {"critic_step_size", 0.02, 1.2}, {"gradient_step_size", 0.02, 1.2}},
          fmt::format("step_size={}, critic_step_size={}, gradient_step_size={}", tuned[0], tuned[1], tuned[2])};
}

std::vector<Standing> run_duel(const Contest& contest, const Venue& venue, const Duel& duel, bool printed) {
  const Arena arena = venue.arena.with_time_limit(duel.length);
  const Contender rival = with_gradient_gvf(printed ? "Algorithm 1, with I" : "Algorithm 1",
                                            {.printed_weighting = printed ? 1 : 0}, duel.algorithm1);
  return {contest.race(arena, one_step(printed, duel.actor_critic), venue.race, venue.seeds, venue.effort),
          contest.race(arena, rival, venue.race, venue.seeds, venue.effort)};
}

void judge(Contest& contest, std::string figure, Claim claim, const Standing& baseline, const Standing& rival) {
  const Speedup speedup(baseline, rival);
  claim.measured = fmt::format("{} has a speed-up of {} over {}", rival.entrant.name, speedup.text,
                               baseline.entrant.name);
  claim.verdict = speedup.verdict();
  contest.findings.figures.push_back({std::move(figure), speedup.ratio.value});
  contest.findings.claims.push_back(std::move(claim));
}

Claim gradient_gvf_claim(const std::string& where) {
  return {"Figure 3, " + where, "a bootstrapped gradient makes actor-critic learn faster", "", ""};
}

void compare_over_lengths(Contest& contest, const Venue& venue, const std::string& figure,
                          const std::vector<Duel>& duels) {
  contest.heading(fmt::format("Figure 3: {}, at the best settings for each rollout length L", venue.name));
  std::vector<std::vector<Standing>> all;
  for (const Duel& duel : duels) {
    const std::vector<Standing>& pair = all.emplace_back(run_duel(contest, venue, duel, true));
    contest.plot_rollouts(fmt::format("{}, L = {}", venue.name, duel.length),
                          venue.arena.with_time_limit(duel.length), entrants_of(pair), venue.rollouts,
                          venue.curve_seeds);
    const bool is_usual = duel.length == venue.arena.time_limit();
    judge(contest, is_usual ? figure : fmt::format("{}_length_{}", figure, duel.length),
          gradient_gvf_claim(fmt::format("{}, L = {}", venue.name, duel.length)), pair[0], pair[1]);
  }
  for (std::size_t i = 0; i < duels.size(); ++i) {
    contest.paragraph(fmt::format("L = {}:", duels[i].length));
    contest.tabulate(all[i]);
  }
}

void compare_at_fixed_steps(Contest& contest, const Venue& venue, int figure, const std::vector<Duel>& duels) {
  contest.heading(fmt::format("Figure {}: {}, at fixed settings", figure, venue.name));
  contest.paragraph(
      "Both are weighted by I, with a critic step of 0.8; the gradient GVF's is 0.3. Its answer sums "
      "about 1 / (1 − γ) cumulants, so Algorithm 1's actor step is the one given times 1 − γ.");
  for (const Duel& duel : duels) {
    for (const double step : {0.3, 1.0, 3.0}) {
      const std::array<Entrant, 2> entrants{
          {{"actor-critic", ActorCritic{.step_size = step, .critic_step_size = 0.8, .printed_weighting = 1}},
           {"Algorithm 1", Algorithm1{.step_size = step * (1 - venue.discount),
                                      .critic_step_size = 0.8,
                                      .gradient_step_size = 0.3,
                                      .printed_weighting = 1}}}};
      contest.plot_rollouts(fmt::format("{}, L = {}, actor step {}", venue.name, duel.length, step),
                            venue.arena.with_time_limit(duel.length), entrants, venue.rollouts,
                            venue.curve_seeds / 2);
    }
  }
}

void compare_online_robustness(Contest& contest, const Arena& rooms) {
  contest.heading("Robustness in rooms");
  contest.paragraph(fmt::format(
      "The mean score between steps 60,000 and 100,000. From the top, rows have critic steps of 0.01, "
      "0.1 and 1; for Algorithm 1, each with gradient steps of 0.003, 0.03 and 0.3. A + marks a score "
      "of {} or more, and the title gives the share of those.",
      Contest::kRobustScore));
  std::vector<std::string> plain;
  std::vector<std::string> crossed;
  for (const double critic : {0.01, 0.1, 1.0}) {
    plain.push_back(fmt::format("critic_step_size={}", critic));
    for (const double gradient : {0.003, 0.03, 0.3}) {
      crossed.push_back(fmt::format("{}, gradient_step_size={}", plain.back(), gradient));
    }
  }
  for (const int printed : {1, 0}) {
    const std::string title = printed != 0 ? ", with I" : "";
    const std::string figure = printed != 0 ? "_robustness" : "_unweighted_robustness";
    std::vector<Metric>& figures = contest.findings.figures;
    figures.push_back({"actor_critic" + figure,
                       contest.map_robustness("actor-critic" + title, rooms,
                                              ActorCritic{.printed_weighting = printed}, plain, "critic step")});
    figures.push_back({"algorithm1" + figure,
                       contest.map_robustness("Algorithm 1" + title, rooms, Algorithm1{.printed_weighting = printed},
                                              crossed, "critic and gradient steps")});
  }
}

void compare_without_weighting(Contest& contest, const Venue& rooms) {
  contest.heading("Without the weight I");
  const std::vector<Standing> pair = run_duel(contest, rooms, UNWEIGHTED, false);
  contest.tabulate(pair);
  judge(contest, "algorithm1_unweighted_speedup", gradient_gvf_claim("rooms, without I"), pair[0], pair[1]);
}

/// From one start, discounted visits differ most from plain ones, and the gradient GVF knows the first.
void compare_from_one_start(Contest& contest, const Effort& effort) {
  constexpr int kLength = 100;
  Rooms world;
  world.start = "0:0";
  world.time_limit = kLength;
  const Venue venue{"rooms from one start", Arena(world), world.discount, {0.8, 500, 3e5}, 100, effort, 0, 0};
  contest.heading("A single start state");
  contest.paragraph(fmt::format("Every rollout starts in the corner farthest from the goal, and L = {}.", kLength));
  contest.describe_scale(venue.name, venue.arena);
  std::vector<Standing> all = run_duel(contest, venue, SINGLE_I, true);
  for (Standing& each : run_duel(contest, venue, SINGLE, false)) all.push_back(std::move(each));
  all.push_back(contest.race(venue.arena, with_gradient_gvf("Algorithm 1, at the start only", {.starts_only = 1}, STARTS),
                             venue.race, venue.seeds, effort));
  contest.plot_steps(venue.name, venue.arena, all, 1e5, 30);
  contest.tabulate(all);
  judge(contest, "single_start_algorithm1_speedup", gradient_gvf_claim("one start, with I"), all[0], all[1]);
  judge(contest, "single_start_unweighted_speedup", gradient_gvf_claim("one start, without I"), all[2],
        all[3].median() <= all[4].median() ? all[3] : all[4]);
}

/// Tuned settings of the learners that race against AC(λ). An empty one stays out.
struct Field {
  std::string ac_lambda, adam, adaptive, natural, counted_model, counted_lstd;
};

void compare_faster_learners(Contest& contest, const Venue& venue, const Race& race, int seeds, const Field& field) {
  // Everywhere the best λ has a horizon that is some part of the discount's.
  const Knob lambda{"trace_decay", std::max(1 - 20 * (1 - venue.discount), 0.0), 1, false};
  const Knob critic{"critic_step_size", 0.004, 1};
  const Knob shrinkage{"shrinkage", 0.001, 0.2};
  const Knob damping{"damping", 1e-4, 0.1};
  const Knob stride{"step_size", 0.03, 0.5};
  const Knob ridge{"ridge", 0.03, 10};
  const std::vector<Contender> contenders{
      {"AC(λ)", AcLambda{}, {{"step_size", 0.1, 10}, critic, lambda}, field.ac_lambda},
      {"Adam actor", AdamActorCritic{}, {stride, critic, lambda}, field.adam},
      {"adaptive steps", AdaptiveActorCritic{},
       {{"step_size", 0.2, 3}, {"critic_patience", 3, 300}, lambda, damping}, field.adaptive},
      {"LSTD, natural step", NaturalActorCritic{},
       {stride, lambda, {"batch", 10, 3000, true, true}, {"forgetting", 0.005, 0.2}, shrinkage, ridge,
        {"levelling", 0, 1, false}},
       field.natural},
      {"counted model (model-based)", CountedModel{}, {stride, shrinkage, damping}, field.counted_model},
      {"LSTD on all data (replay)", CountedLstd{}, {stride, shrinkage, damping, ridge}, field.counted_lstd}};
  std::vector<Standing> all;
  for (const Contender& contender : contenders) {
    if (contender.tuned.empty()) continue;
    all.push_back(contest.race(venue.arena, contender, race, seeds, venue.effort));
  }
  contest.heading("Faster learners in " + venue.name);
  contest.plot_steps(venue.name, venue.arena, all, 0.4 * race.limit, venue.curve_seeds);
  contest.tabulate(all);
  const auto model_free = std::ranges::min_element(std::span(all).subspan(1, 3), {}, &Standing::median);
  judge(contest, venue.name + "_model_free_speedup",
        {"erelong, " + venue.name, "a learner with no model and no replay beats AC(λ)", "", ""}, all[0], *model_free);
  judge(contest, venue.name + "_model_based_speedup",
        {"erelong, " + venue.name, "a counted model beats AC(λ)", "", ""}, all[0], all[4]);
}

}  // namespace

Options ActorCriticStudy::options() { return {tune_option(tune)}; }

Findings ActorCriticStudy::make(const Laboratory& laboratory) const {
  const Venue rooms{"rooms", Arena(Rooms()), Rooms().discount, {0.8, 100, 1e5}, 100, {36, 36, 6, 5, 40}, 1600, 30};
  // No learner with a one-step linear critic gets half way in the maze.
  const Venue maze{"maze", Arena(Maze(), laboratory.quick ? 40 : 600), Maze().discount, {0.25, 1e4, 4e5}, 24,
                   {24, 24, 3, 5, 14}, 1200, 8};
  const std::vector<Duel> in_rooms{ROOMS_DUELS};
  const std::vector<Duel> in_maze{MAZE_DUELS};

  Contest contest(laboratory, tune != 0);
  contest.describe_method();
  contest.describe_scale(rooms.name, rooms.arena);
  contest.describe_scale("the maze", maze.arena);
  contest.paragraph("I is the printed weight of a step: γ to the power of the rollout's age.");
  compare_over_lengths(contest, rooms, "algorithm1_speedup", in_rooms);
  compare_over_lengths(contest, maze, "maze_algorithm1_speedup", in_maze);
  compare_without_weighting(contest, rooms);
  compare_from_one_start(contest, rooms.effort);
  compare_faster_learners(contest, rooms, {0.8, 100, 5e4}, 400, ROOMS_FIELD);
  compare_faster_learners(contest, maze, {0.5, 1e4, 8e5}, 100, MAZE_FIELD);
  compare_at_fixed_steps(contest, rooms, 7, in_rooms);
  compare_at_fixed_steps(contest, maze, 8, in_maze);
  compare_online_robustness(contest, rooms.arena);
  return std::move(contest.findings);
}

}  // namespace erelong::gradient
