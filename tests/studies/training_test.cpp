#include "erelong/studies/training.h"

#include <numeric>

#include "base/helpers.h"
#include "erelong/agents/behaviour.h"
#include "erelong/agents/horde_feed.h"
#include "erelong/gvf/questions.h"
#include "studies/conformance.h"

namespace erelong {
namespace {

TEST(Tape, KeepsTheNewestInOrderThroughACheckpoint) {
  const Space space{.actions = 9, .shape = {1}, .low = {0}, .high = {9}};
  Tape tape(space, 3);
  for (int i = 0; i < 5; ++i) {
    const std::vector<float> x{static_cast<float>(i)};
    const std::vector<float> x_next{static_cast<float>(i + 1)};
    tape.push({x, x, x_next, Ending::truncated, i, 0.5});
  }
  Checkpoint checkpoint("tape");
  tape.carry(Fields::writing(checkpoint));
  Tape loaded(space, 3);
  loaded.carry(Fields::reading(checkpoint));
  ASSERT_EQ(loaded.size(), 3);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(loaded[i].action, i + 2);
    EXPECT_EQ(loaded[i].x_next.values[0], i + 3);
  }
  EXPECT_THAT([&] { Tape(space, 2).carry(Fields::reading(checkpoint)); },
              throws<CheckpointError>("oldest"));
}

TEST(Evaluation, AgreesWithTheExactValueOfThePolicy) {
  Catalog catalog = Catalog::built_in();
  Training training(catalog.agent("actor-critic"),
                    catalog.environment("rooms").set("time_limit", "0"), 1, 0);
  training.until(3000);
  const std::shared_ptr<const FiniteMdp> mdp = training.environment().mdp();
  const std::vector<double> v =
      solve_policy(*training.agent().agent, *mdp, training.environment().space().discount)
          .value()
          .v.data;
  const auto copies = training.environment_recipe()->make(7);
  const std::vector<Episode> episodes =
      evaluate(*training.agent().agent, *copies, {.episodes = 2000});
  ASSERT_EQ(episodes.size(), 2000);
  double sum = 0;
  for (const Episode& episode : episodes) sum += episode.discounted_reward;
  // Four standard errors of returns that lie in [0, 1].
  EXPECT_NEAR(sum / 2000, std::inner_product(v.begin(), v.end(), mdp->start().begin(), 0.0), 0.03);
}

TEST(Evaluation, CutsAnEpisodeThatNeverEnds) {
  const auto endless =
      Catalog::built_in().environment("rooms").parse("time_limit=0, goal=none").make(2);
  Behaviour random(*endless, 0);
  const std::vector<Episode> episodes =
      play(random, *endless, {.episodes = 3, .longest_episode = 50});
  ASSERT_EQ(episodes.size(), 3);
  for (const Episode& episode : episodes) EXPECT_TRUE(episode.length == 50 && !episode.terminated);
}

TEST(HordeFeed, LearnsTheTrueValuesFromSeveralCopies) {
  const auto rooms = Catalog::built_in().environment("rooms").set("features", "tabular").make(5);
  const std::vector<Gvf> gvfs{questions::fading_average("row", signal("row"), 5)};
  Horde horde = make_horde(gvfs, rooms->space(), Td{.step_size = 0.02, .trace_decay = 0.8});
  HordeFeed feed(horde, rooms->space());
  Behaviour random(*rooms, 0);
  erelong::Run run(random, *rooms, 0);
  run.on_steps = std::ref(feed);
  run.until(40'000);
  feed.flush();
  EXPECT_EQ(horde.steps(), 40'000);
  const Matrix<double> exact = solve(*rooms->mdp(), gvfs).front().v;
  double error = 0;
  for (std::int32_t state = 0; state < 60; ++state) {
    error += std::abs(horde.predict(std::span(&state, 1))[0] - exact(state, 0)) / 60;
  }
  // Traces that ran on from one copy into the next would blur the rows, which span 7.
  EXPECT_LT(error, 0.15);
}

TEST(Training, KeepsEveryEpisodeInAHistoryOfBoundedSize) {
  Catalog catalog = Catalog::built_in();
  Training training(catalog.agent("actor-critic"), catalog.environment("rooms"), 3, 0);
  double lengths = 0;
  training.run().on_steps = [&, ages = std::vector<int>(3)](std::span<const Step> steps) mutable {
    for (const Step& step : steps) {
      ++ages[step.copy];
      if (step.transition.ending != Ending::continues) lengths += std::exchange(ages[step.copy], 0);
    }
  };
  training.until(120'030);
  const Matrix<double> rows = training.history().rows;
  EXPECT_EQ(rows.rows, 601);
  EXPECT_EQ(rows(600, 0), 120'030);
  double episodes = 0;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    episodes += rows(row, 1);
    if (rows(row, 1) > 0) lengths -= rows(row, 1) * rows(row, 4);
  }
  EXPECT_EQ(episodes, training.run().episodes());
  EXPECT_NEAR(lengths, 0, 1e-6);
}

}  // namespace
}  // namespace erelong
