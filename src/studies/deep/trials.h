#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "erelong/agents/tape.h"
#include "erelong/deep/dynamic_sf.h"
#include "erelong/studies/exam.h"

/// What the studies of learned models share.
namespace erelong::trials {

using successor::Exam;
using successor::Grade;

/// The length of an episode of random actions, where every learner gets the same data.
inline constexpr int kWanderSteps = 25;

/// Random actions in the space's true dynamics. A shorter tape from one seed starts a longer one.
Tape wander(const Space& space, int steps, std::uint64_t seed, int episode = kWanderSteps);

/// The rewards from which a held-out task is fitted. Each costs a step of the environment.
struct Labels {
  int count = 100;
  int episode = 2;

  bool operator==(const Labels&) const = default;
};

/// What an agent that learned its features makes of each task, a row for each.
Matrix<double> fitted_tasks(const Agent& agent, const Matrix<double>& tasks, std::uint64_t seed,
                            const Labels& labels = {});
/// The same from the rewards of some given steps.
Matrix<double> fitted_tasks(const Agent& agent, const Matrix<double>& tasks, const Tape& samples);

/// `settings` changed by a text such as "depth=4, beam=1".
DynamicSf with(DynamicSf settings, std::string_view changes);

/// An agent after `settings.decay_updates` updates on a tape.
std::unique_ptr<DynamicSfAgent> trained(const DynamicSf& settings, const Space& space,
                                        const Tape& tape, std::uint64_t seed);

/// `told` is as for Exam::grade.
Grade grade(const Exam& exam, const DynamicSfAgent& agent, const DynamicSf::Planning& planning,
            const Matrix<double>& told = {});

/// This thread's processor time.
double thread_seconds();

}  // namespace erelong::trials
