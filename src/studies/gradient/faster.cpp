// The learners that beat the paper's, against tuned AC(λ).

#include <fmt/core.h>

#include "erelong/agents/policy_gradient.h"
#include "studies/gradient/contest.h"
#include "studies/gradient/studies.h"

namespace erelong::gradient {
namespace {

/// The two that the figures speak of were chosen on tuning seeds.
struct Field {
  Contender baseline;
  Contender model_free;
  Contender model_based;
  std::vector<Contender> others;
};

struct Course {
  std::string name;
  Race race;
  Effort effort;
  /// Seeds for the races behind the figures, for the other races, and for curves.
  int seeds;
  int other_seeds;
  int curve_seeds;
};

void race_field(Contest& contest, const Arena& arena, const Course& course, const Field& field) {
  std::vector<Standing> all;
  for (const Contender& each : {field.baseline, field.model_free, field.model_based}) {
    all.push_back(contest.race(arena, each, course.race, course.seeds, course.effort));
  }
  for (const Contender& each : field.others) {
    all.push_back(contest.race(arena, each, course.race, course.other_seeds, course.effort));
  }
  contest.heading("Faster learners in " + course.name);
  contest.describe_scale(course.name, arena);
  contest.plot_steps(course.name, arena, all, 0.6 * course.race.limit, course.curve_seeds);
  contest.tabulate(all);
  const std::string source = "erelong, " + course.name;
  contest.judge(course.name + "_model_free_speedup", source,
                "a learner with no model and no replay beats AC(λ)", all[0], all[1]);
  contest.judge(course.name + "_model_based_speedup", source, "a counted model beats AC(λ)", all[0],
                all[2]);
}

constexpr const char* kAcLambda = "AC(λ)";
constexpr const char* kAdam = "Adam actor";
constexpr const char* kAdaptive = "adaptive steps";
constexpr const char* kNatural = "LSTD, natural step";
constexpr const char* kCounted = "counted model";

}  // namespace

void show_faster_in_rooms(Contest& contest) {
  const Knob lambda{"trace_decay", 0, 1, false};
  const Knob critic{"critic_step_size", 0.004, 1};
  const Knob stride{"step_size", 0.03, 0.5};
  const Knob shrinkage{"shrinkage", 0.003, 0.3};
  const Knob damping{"damping", 1e-4, 0.3};
  const Knob ridge{"ridge", 0.03, 10};
  const Knob growth{"growth", 0.02, 0.2};
  const Knob rounds{"rounds", 1, 6, true, true};
  const Field field{
      {kAcLambda, AcLambda{}, {{"step_size", 0.1, 10}, critic, lambda}, {0.74, 0.28, 0.636}},
      {kAdam, AdamActorCritic{}, {stride, critic, lambda}, {0.101, 0.111, 0.255}},
      {kCounted,
       CountedModel{},
       {stride, shrinkage, damping, growth, rounds},
       {0.171, 0.0762, 0.0617, 0.0362, 5}},
      {{kNatural,
        NaturalActorCritic{},
        {stride,
         lambda,
         {"batch", 10, 3000, true, true},
         {"forgetting", 0.005, 0.2},
         {"shrinkage", 0.001, 0.2},
         ridge,
         {"levelling", 0, 1, false}},
        {0.144, 0.113, 94, 0.122, 0.001, 0.0612, 0.889}},
       {kAdaptive,
        AdaptiveActorCritic{},
        {{"step_size", 0.2, 3}, {"critic_patience", 3, 300}, lambda, {"damping", 1e-4, 1}},
        {0.759, 12.6, 0.644, 0.0259}},
       {"LSTD on all data",
        CountedLstd{},
        {stride, shrinkage, damping, ridge},
        {0.0433, 0.0308, 0.00134, 0.0443}}}};
  race_field(contest, Arena(Rooms()), {"rooms", {0.8, 100, 5e4}, {48, 48, 6, 6, 60}, 1000, 100, 30},
             field);
}

void show_faster_in_maze(Contest& contest) {
  const Knob lambda{"trace_decay", 0.85, 1, false};
  const Knob critic{"critic_step_size", 0.004, 0.2};
  const Field field{
      {kAcLambda, AcLambda{}, {{"step_size", 0.1, 3}, critic, lambda}, {1.1, 0.065, 0.929}},
      {kNatural,
       NaturalActorCritic{},
       {{"step_size", 0.02, 0.1},
        {"trace_decay", 0.8, 1, false},
        {"batch", 300, 3000, true, true},
        {"forgetting", 0.01, 0.2},
        {"shrinkage", 0.001, 0.03},
        {"damping", 1e-5, 1e-3},
        {"levelling", 0.95, 1, false}},
       {0.035, 0.88, 500, 0.02, 0.002, 3e-5, 0.98}},
      {kCounted,
       CountedModel{},
       {{"step_size", 0.08, 0.6}, {"shrinkage", 0.01, 0.2}, {"damping", 1e-4, 0.03}},
       {0.102, 0.0541, 0.000293}},
      {{kAdam,
        AdamActorCritic{},
        {{"step_size", 0.01, 0.3}, critic, lambda},
        {0.0333, 0.023, 0.973}},
       {kAdaptive,
        AdaptiveActorCritic{},
        {{"step_size", 0.2, 3}, {"critic_patience", 3, 300}, lambda, {"damping", 1e-4, 1}},
        {0.948, 217, 0.985, 0.44}}}};
  race_field(contest, contest.maze(), {"maze", {0.5, 1e4, 5e5}, {24, 24, 3, 5, 16}, 300, 24, 8},
             field);
}

}  // namespace erelong::gradient
