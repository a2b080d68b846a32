// Figures 3, 7 and 8 of the paper on general value functions.

#include <fmt/core.h>

#include <array>

#include "erelong/agents/policy_gradient.h"
#include "studies/gradient/contest.h"
#include "studies/gradient/studies.h"

namespace erelong::gradient {
namespace {

/// Tuned settings of actor-critic and of Algorithm 1, for rollouts of one length.
struct Duel {
  int length;
  Tuned actor_critic;
  Tuned algorithm1;
};

/// A world, with the size of its experiments.
struct Venue {
  std::string name;
  Arena arena;
  double discount;
  Race race;
  int seeds;
  Effort effort;
  /// The ranges of the actor's step, in actor-critic and in Algorithm 1.
  std::array<Knob, 2> strides;
  /// How many steps a curve lasts if no rollout ends early, and on how many seeds.
  int curve_steps = 0;
  int curve_seeds = 0;
  std::vector<Duel> duels{};
};

Knob stride(double low, double high) { return {"step_size", low, high}; }

Venue rooms_venue() {
  const Rooms world;
  return {"rooms",
          Arena(world),
          world.discount,
          {0.8, 500, 1e5},
          150,
          {24, 24, 6, 5, 30},
          {stride(0.2, 10), stride(0.005, 1)},
          48'000,
          30,
          {{10, {0.807, 0.427}, {0.034, 0.304, 0.0314}},
           {30, {1.64, 0.882}, {0.0366, 0.634, 0.261}},
           {100, {1.17, 0.396}, {0.0141, 0.451, 0.446}}}};
}

Venue maze_venue(Contest& contest) {
  // No learner with a one-step linear critic gets much past 0.3 in the maze.
  return {"maze",
          contest.maze(),
          Maze().discount,
          {0.2, 2e4, 3e5},
          40,
          {12, 12, 3, 4, 10},
          {stride(0.5, 8), stride(0.003, 0.05)},
          240'000,
          8,
          {{50, {2.57, 0.487}, {0.0405, 0.654, 0.195}},
           {100, {2.33, 0.484}, {0.0179, 0.434, 0.385}},
           {200, {2.03, 1.13}, {0.0165, 0.754, 0.474}}}};
}

Knob critic_knob() { return {"critic_step_size", 0.02, 1.2}; }

std::string weighted(const std::string& name, int printed) {
  return printed != 0 ? name + " with I" : name;
}

Contender without_gradient_gvf(int printed, Knob step, Tuned tuned) {
  return {weighted("actor-critic", printed),
          ActorCritic{.printed_weighting = printed},
          {std::move(step), critic_knob()},
          std::move(tuned)};
}

Contender with_gradient_gvf(std::string name, const Algorithm1& agent, Knob step, Tuned tuned) {
  return {std::move(name),
          agent,
          {std::move(step), critic_knob(), {"gradient_step_size", 0.03, 1.2}},
          std::move(tuned)};
}

std::vector<Standing> run_duel(const Contest& contest, const Venue& venue, const Duel& duel,
                               int printed) {
  const Arena arena = venue.arena.with_time_limit(duel.length);
  const Contender plain = without_gradient_gvf(printed, venue.strides[0], duel.actor_critic);
  const Contender rival =
      with_gradient_gvf(weighted("Algorithm 1", printed), {.printed_weighting = printed},
                        venue.strides[1], duel.algorithm1);
  return {contest.race(arena, plain, venue.race, venue.seeds, venue.effort),
          contest.race(arena, rival, venue.race, venue.seeds, venue.effort)};
}

void judge_duel(Contest& contest, std::string figure, const std::string& where,
                const Standing& baseline, const Standing& rival) {
  contest.judge(std::move(figure), "Figure 3, " + where,
                "a bootstrapped gradient makes actor-critic learn faster", baseline, rival);
}

void compare_over_lengths(Contest& contest, const Venue& venue, const std::string& figure) {
  contest.heading(
      fmt::format("Figure 3: {}, at the best settings for each rollout length L", venue.name));
  contest.describe_scale(venue.name, venue.arena);
  contest.paragraph("I is the printed weight of a step: γ to the power of the rollout's age.");
  std::vector<std::vector<Standing>> all;
  for (const Duel& duel : venue.duels) {
    const std::vector<Standing>& pair = all.emplace_back(run_duel(contest, venue, duel, 1));
    contest.plot_rollouts(fmt::format("{}, L = {}", venue.name, duel.length),
                          venue.arena.with_time_limit(duel.length), entrants_of(pair),
                          venue.curve_steps / duel.length, venue.curve_seeds);
    const bool is_usual = duel.length == venue.arena.time_limit();
    judge_duel(contest, is_usual ? figure : fmt::format("{}_length_{}", figure, duel.length),
               fmt::format("{}, L = {}", venue.name, duel.length), pair[0], pair[1]);
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    contest.paragraph(fmt::format("L = {}:", venue.duels[i].length));
    contest.tabulate(all[i]);
  }
}

void compare_at_fixed_steps(Contest& contest, const Venue& venue, int figure) {
  contest.heading(fmt::format("Figure {}: {}, at fixed settings", figure, venue.name));
  contest.paragraph(
      "Both are weighted by I, with a critic step of 0.8; the gradient GVF's is 0.3. Its answer "
      "sums about 1 / (1 − γ) cumulants, so Algorithm 1's actor step is the one given times 1 − "
      "γ.");
  for (const Duel& duel : venue.duels) {
    for (const double step : {0.3, 1.0, 3.0}) {
      const std::array<Entrant, 2> entrants{
          {{"actor-critic",
            ActorCritic{.step_size = step, .critic_step_size = 0.8, .printed_weighting = 1}},
           {"Algorithm 1", Algorithm1{.step_size = step * (1 - venue.discount),
                                      .critic_step_size = 0.8,
                                      .gradient_step_size = 0.3,
                                      .printed_weighting = 1}}}};
      contest.plot_rollouts(fmt::format("{}, L = {}, actor step {}", venue.name, duel.length, step),
                            venue.arena.with_time_limit(duel.length), entrants,
                            venue.curve_steps / duel.length, venue.curve_seeds / 2);
    }
  }
}

void show_online_robustness(Contest& contest) {
  const Arena rooms{Rooms()};
  contest.heading("Robustness in rooms");
  contest.paragraph(fmt::format(
      "The mean score between steps 60,000 and 100,000. From the top, rows have critic "
      "steps of 0.01, 0.1 and 1; for Algorithm 1, each with gradient steps of 0.003, 0.03 "
      "and 0.3. A + marks a score of {} or more, and the title gives the share of those.",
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
    const std::string figure = printed != 0 ? "_robustness" : "_unweighted_robustness";
    std::vector<Metric>& figures = contest.findings.figures;
    figures.push_back(
        {"actor_critic" + figure,
         contest.map_robustness(weighted("actor-critic", printed), rooms,
                                ActorCritic{.printed_weighting = printed}, plain, "critic step")});
    figures.push_back(
        {"algorithm1" + figure, contest.map_robustness(weighted("Algorithm 1", printed), rooms,
                                                       Algorithm1{.printed_weighting = printed},
                                                       crossed, "critic and gradient steps")});
  }
}

void show_duels_in_rooms(Contest& contest) {
  const Venue rooms = rooms_venue();
  compare_over_lengths(contest, rooms, "algorithm1_speedup");
  contest.paragraph("L = 30, without the weight I:");
  const std::vector<Standing> pair =
      run_duel(contest, rooms, {30, {0.936, 0.603}, {0.0524, 0.796, 0.345}}, 0);
  contest.tabulate(pair);
  judge_duel(contest, "algorithm1_unweighted_speedup", "rooms, without I", pair[0], pair[1]);
}

void show_duels_in_maze(Contest& contest) {
  compare_over_lengths(contest, maze_venue(contest), "maze_algorithm1_speedup");
}

/// From one start, discounted visits differ most from plain ones, and the gradient GVF knows the
/// first.
void show_duels_from_one_start(Contest& contest) {
  constexpr int kLength = 100;
  Rooms world;
  world.start = "0:0";
  world.time_limit = kLength;
  Venue venue = rooms_venue();
  venue.name = "rooms from one start";
  venue.arena = Arena(world);
  venue.race = {0.5, 2e3, 6e5};
  venue.seeds = 60;
  contest.heading("A single start state");
  contest.paragraph(fmt::format(
      "Every rollout starts in the corner farthest from the goal, and L = {}.", kLength));
  contest.describe_scale(venue.name, venue.arena);
  // The weight I is tiny by the time that a rollout reaches the goal, so steps must be large.
  venue.strides = {stride(3, 300), stride(0.01, 1)};
  std::vector<Standing> all =
      run_duel(contest, venue, {kLength, {16.3, 0.964}, {0.03, 0.95, 0.4}}, 1);
  venue.strides = {stride(0.1, 10), stride(0.01, 1)};
  const Duel unweighted{kLength, {0.984, 0.619}, {0.0501, 0.868, 0.16}};
  for (Standing& each : run_duel(contest, venue, unweighted, 0)) all.push_back(std::move(each));
  Contender at_start = with_gradient_gvf("Algorithm 1 at the start only", {.starts_only = 1},
                                         stride(1, 100), {7.93, 0.333, 0.683});
  all.push_back(contest.race(venue.arena, at_start, venue.race, venue.seeds, venue.effort));
  contest.plot_steps(venue.name, venue.arena, all, 2e5, 16);
  contest.tabulate(all);
  judge_duel(contest, "single_start_algorithm1_speedup", "one start, with I", all[0], all[1]);
  judge_duel(contest, "single_start_unweighted_speedup", "one start, without I", all[2], all[3]);
  judge_duel(contest, "single_start_starts_only_speedup", "one start, stepping only there", all[2],
             all[4]);

  contest.paragraph(
      "Tuned again for a higher score, where it matters which objective a step ascends:");
  const Race higher{0.7, 8e3, 4e5};
  at_start.tuned = {4.04, 0.253, 0.553};
  const std::array pair{
      contest.race(venue.arena, without_gradient_gvf(0, stride(0.1, 10), {0.237, 0.0877}), higher,
                   venue.seeds, venue.effort),
      contest.race(venue.arena, at_start, higher, venue.seeds, venue.effort)};
  contest.tabulate(pair);
  judge_duel(contest, "single_start_higher_score_speedup",
             "one start, stepping only there, to a score of 0.7", pair[0], pair[1]);
}

void show_fixed_settings(Contest& contest) {
  compare_at_fixed_steps(contest, rooms_venue(), 7);
  compare_at_fixed_steps(contest, maze_venue(contest), 8);
}

}  // namespace

Options ActorCriticStudy::options() {
  return {
      {"part",
       &part,
       {},
       "all, rooms, maze, single-start, faster-rooms, faster-maze, defaults, fixed or robustness"},
      tune_option(tune)};
}

Findings ActorCriticStudy::make(const Laboratory& laboratory) const {
  const std::vector<Part> parts{{"rooms", show_duels_in_rooms},
                                {"maze", show_duels_in_maze},
                                {"single-start", show_duels_from_one_start},
                                {"faster-rooms", show_faster_in_rooms},
                                {"faster-maze", show_faster_in_maze},
                                {"defaults", show_defaults},
                                {"fixed", show_fixed_settings},
                                {"robustness", show_online_robustness}};
  return hold_contest(laboratory, tune != 0, parts, part);
}

}  // namespace erelong::gradient
