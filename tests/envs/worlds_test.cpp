#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/envs/classic.h"
#include "erelong/envs/finite.h"
#include "erelong/envs/grid_world.h"
#include "erelong/envs/mountain_car.h"
#include "erelong/exact/fixed_point.h"
#include "erelong/exact/solve.h"
#include "erelong/linear/features.h"

namespace erelong {
namespace {

using testing::ElementsAre;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::vector<double> values_of(const FiniteMdp& mdp, double discount,
                              std::optional<Signal> policy = {}) {
  return solve(mdp, {{"v", signal("reward"), discount, std::move(policy)}}).front().v.data;
}

double sum_of(const std::vector<double>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

const Transition& step(Environment& environment, int action) {
  return environment.step(std::array{Choice{action}}).front().transition;
}

std::vector<int> active(const FeatureMap& map, const Observation& x) {
  FeatureBuffer buffer = map.buffer();
  const Observation features = map.encode(x, {}, buffer);
  return {features.indexes.begin(), features.indexes.end()};
}

Space box_of(int inputs, double low, double high) {
  return {.actions = 2,
          .shape = {inputs},
          .low = std::vector(inputs, low),
          .high = std::vector(inputs, high)};
}

template <class Carried>
void copy_through_checkpoint(Carried& from, Carried& to) {
  Checkpoint checkpoint("test");
  from.carry(Fields::writing(checkpoint));
  to.carry(Fields::reading(Checkpoint::from_bytes(checkpoint.to_bytes())));
}

TEST(GridWorld, TheTasksHaveTheirSizesAndValues) {
  struct Known {
    GridWorld world;
    int states, features, active;
    double uniform, optimal;
  };
  for (const Known& task :
       {Known{Rooms(), 60, 15, 2, 2.846, 18.49}, Known{Rooms::rich(), 60, 37, 3, 2.846, 18.49},
        Known{Rooms::deterministic(), 60, 15, 2, 2.846, 30.31},
        Known{Maze(), 3097, 91, 3, 40.80, 1192.2}}) {
    const auto environment = task.world.make();
    const FeatureMap features = features_of(environment->space());
    EXPECT_EQ(environment->space().states, task.states);
    EXPECT_EQ(features.size(), task.features);
    EXPECT_EQ(features.active(), task.active);
    EXPECT_TRUE(features.binary());
    // The sums are known to four digits.
    EXPECT_NEAR(sum_of(values_of(*environment->mdp(), task.world.discount)) / task.uniform, 1,
                3e-4);
    EXPECT_NEAR(
        sum_of(values_of(*environment->mdp(), task.world.discount, greedy())) / task.optimal, 1,
        3e-4);
  }
}

TEST(GridWorld, MovingTheGoalKeepsTheStates) {
  FourRooms moved;
  moved.goal = "(9, 9)";
  EXPECT_EQ(moved.make()->grid(), FourRooms().make()->grid());
  EXPECT_EQ(moved.mdp().states(), 104);
  EXPECT_TRUE(FourRooms().mdp().terminal(62));
  EXPECT_FALSE(moved.mdp().terminal(62));
  EXPECT_TRUE(moved.mdp().terminal(moved.grid_map().state({9, 9})));
}

TEST(GridWorld, AStepCarriesItsRewardAndBothCells) {
  const auto environment = GridWorld{.map = "H..\n.SG", .step_reward = -0.25}.make();
  EXPECT_THAT(step(*environment, 0).signals, ElementsAre(-0.25, 1, 1, 0, 1));
  const Transition& fall = step(*environment, 3);
  EXPECT_EQ(fall.ending, Ending::terminates);
  EXPECT_EQ(fall.signals[0], -0.25);
  EXPECT_THAT(step(*environment, 1).signals, ElementsAre(0.75, 1, 1, 1, 2));
}

TEST(GridWorld, BadSettingsAreNamed) {
  const auto with = [](std::string GridWorld::*setting, const char* text) {
    return [=] {
      Rooms rooms;
      rooms.*setting = text;
      return rooms.make();
    };
  };
  EXPECT_THAT(with(&GridWorld::goal, "0:4"), throws<InputError>("goal 0:4 is not an open cell"));
  EXPECT_THAT(with(&GridWorld::goal, "7"), throws<InputError>("row:column"));
  EXPECT_THAT(with(&GridWorld::start, "7:8"), throws<InputError>("is a goal"));
  for (const char* tilings : {"", "0x3", "3x3+3+0", "tiles"}) {
    EXPECT_THAT(with(&GridWorld::features, tilings), throws<InputError>("tilings such as"));
  }
}

TEST(GridMap, FindsRoomsAndHallways) {
  const GridMap map = FourRooms().grid_map();
  std::vector<int> doors;
  for (const GridMap::Hallway& hallway : map.hallways()) doors.push_back(hallway.states.at(0));
  EXPECT_THAT(doors, ElementsAre(25, 51, 62, 88));
  std::vector<std::size_t> sizes;
  for (const GridMap::Room& room : map.rooms()) {
    sizes.push_back(room.states.size());
    EXPECT_EQ(room.hallways.size(), 2);
  }
  EXPECT_THAT(sizes, ElementsAre(25, 30, 25, 20));
  EXPECT_EQ(Rooms().grid_map().rooms().size(), 4);
  EXPECT_EQ(Maze().grid_map().rooms().size(), 25);
  EXPECT_EQ(Maze().grid_map().hallways().size(), 24);
}

TEST(GridMap, ThePolicyTowardsAGoalIsOptimal) {
  const GridWorld world = Rooms::deterministic();
  const GridMap map = world.grid_map();
  const std::array goal = {map.state({7, 8})};
  const Signal policy = lookup(constant(map.policy_towards(goal).data), state(), 4);
  EXPECT_THAT(values_of(world.mdp(), 0.9, policy),
              testing::Pointwise(testing::DoubleNear(1e-9), values_of(world.mdp(), 0.9, greedy())));
  EXPECT_EQ(map.distances(goal, map.rooms().back().states).front(), -1);
}

TEST(FiniteEnvironment, DrawsOutcomesAndStartsInProportion) {
  const std::vector<double> shares = {0.3, 0.01, 0.25, 0.04, 0.02, 0.21, 0.17};
  const std::vector<double> starts(shares.rbegin(), shares.rend());
  std::vector<Outcome> outcomes;
  for (int from = 0; from < 7; ++from) {
    for (int to = 0; to < 7; ++to) outcomes.push_back({from, 0, to, shares[to]});
  }
  const MdpOptions options{.signals = {{"reward", Per::state, {7, 1, {0, 1, 2, 3, 4, 5, 6}}}},
                           .start = starts};
  FiniteEnvironment environment(FiniteMdp(7, 1, outcomes, options), {.time_limit = 1});
  constexpr int kDraws = 200'000;
  std::vector<double> left(7);
  std::vector<double> reached(7);
  for (int i = 0; i < kDraws; ++i) {
    const Transition& transition = step(environment, 0);
    left[transition.x.indexes[0]] += 1.0 / kDraws;
    reached[transition.x_next.indexes[0]] += 1.0 / kDraws;
    ASSERT_EQ(transition.signals[1], transition.x_next.indexes[0]);
  }
  // Four standard errors of the largest share.
  EXPECT_THAT(left, testing::Pointwise(testing::DoubleNear(0.0041), starts));
  EXPECT_THAT(reached, testing::Pointwise(testing::DoubleNear(0.0041), shares));
}

TEST(Simulation, ATimeLimitTruncatesAndKeepsTheLastObservation) {
  const auto environment = GridWorld{.map = "S..G", .time_limit = 2}.make();
  EXPECT_EQ(step(*environment, 1).ending, Ending::continues);
  const Transition& last = step(*environment, 1);
  EXPECT_EQ(last.ending, Ending::truncated);
  EXPECT_THAT(last.x_next.indexes, ElementsAre(2));
  EXPECT_THAT(environment->observations()[0].indexes, ElementsAre(0));
  EXPECT_EQ(step(*GridWorld{.map = "SG", .time_limit = 1}.make(), 1).ending, Ending::terminates);
  EXPECT_THAT([&] { step(*environment, 4); }, throws<InputError>("the action is 4"));
}

TEST(Simulation, ResumingEqualsNotStopping) {
  const auto first = Rooms().make(3);
  const auto second = Rooms().make(3);
  const std::array<Choice, 3> choices = {{{0}, {1}, {2}}};
  first->reset(7);
  for (int i = 0; i < 45; ++i) first->step(choices);
  copy_through_checkpoint(*first, *second);
  for (int i = 0; i < 100; ++i) {
    const Transition& expected = first->step(choices).back().transition;
    const Transition& resumed = second->step(choices).back().transition;
    ASSERT_EQ(resumed.x_next.indexes[0], expected.x_next.indexes[0]);
    ASSERT_EQ(resumed.ending, expected.ending);
  }
}

TEST(Classic, TheChainsHaveTheirTextbookAnswers) {
  EXPECT_NEAR(values_of(RandomWalk().mdp(), 1)[2], 2.0 / 6, 1e-9);
  EXPECT_NEAR(values_of(LongRandomWalk().mdp(), 1)[1], -0.9, 1e-9);
  EXPECT_EQ(LongRandomWalk().mdp().start()[10], 1);

  const FiniteMdp collision = Collision().mdp();
  std::vector<double> visits = state_distribution(collision);
  for (double& share : visits) share = std::round(share * 35e6) / 1e6;
  EXPECT_THAT(visits, ElementsAre(2, 4, 6, 8, 8, 4, 2, 1, 0));
  EXPECT_NEAR(values_of(collision, 0.9, constant({1, 0}))[0], std::pow(0.9, 7), 1e-9);
  EXPECT_EQ(features_of(collision).active(), 3);
  EXPECT_NE(collision.features(), Collision{.feature_seed = 1}.mdp().features());

  EXPECT_THAT(state_distribution(Baird::mdp()), testing::Each(testing::DoubleNear(1.0 / 7, 1e-9)));
  EXPECT_THAT(Baird::mdp().features().row(6), ElementsAre(0, 0, 0, 0, 0, 0, 1, 2));
  EXPECT_FALSE(features_of(Baird::mdp()).binary());
}

TEST(MountainCar, SwingingClimbsOutAndPushingDoesNot) {
  const auto car = MountainCar{.time_limit = 200}.make();
  const auto ending_with = [&](bool swings) {
    while (true) {
      const Transition& moved = step(*car, swings && car->observations()[0].values[1] < 0 ? 0 : 2);
      if (moved.ending != Ending::continues) return moved.ending;
    }
  };
  EXPECT_EQ(ending_with(true), Ending::terminates);
  EXPECT_EQ(ending_with(false), Ending::truncated);
}

TEST(Space, KeepsItsFeaturesInACheckpoint) {
  Space rooms = Rooms().make()->space();
  Space unbounded = box_of(4, -kInfinity, kInfinity);
  unbounded.features = features_of(unbounded);
  Space read;
  copy_through_checkpoint(rooms, read);
  EXPECT_THAT(active(*read.features, std::array{59}), ElementsAre(8, 14));
  EXPECT_EQ(read.channel("row_next").start, 3);
  copy_through_checkpoint(unbounded, read);
  const std::array x = {0.1F, -3.0F, 40.0F, 1e30F};
  EXPECT_EQ(active(*read.features, x), active(*unbounded.features, x));
}

TEST(Space, DefaultFeaturesStaySmallAndRefuseImages) {
  for (const int inputs : {1, 2, 3, 4, 8, 9, 16, 17, 128, 512}) {
    EXPECT_LE(features_of(box_of(inputs, 0, 1)).size(), 8192);
  }
  EXPECT_EQ(features_of(box_of(2, 3, 3)).active(), 8);
  EXPECT_THAT([] { features_of(box_of(513, 0, 1)); }, throws<InputError>("at most 512"));
  Space image = box_of(48, 0, 255);
  image.shape = {3, 4, 4};
  EXPECT_THAT([&] { features_of(image); }, throws<InputError>("images of 3 x 4 x 4"));
}

TEST(Space, DefaultFeaturesTellApartUnboundedValuesOfManySizes) {
  using Bounds = std::pair<double, double>;
  for (const auto& [low, high] : {Bounds{-kInfinity, kInfinity},
                                  {-3.4e38, 3.4e38},
                                  {-1e9, 1e9},
                                  {0, kInfinity},
                                  {-kInfinity, 101}}) {
    const FeatureMap map = features_of(box_of(1, low, high));
    std::set<std::vector<int>> codes;
    for (const float size : {0.0F, 0.1F, 1.0F, 10.0F, 100.0F}) {
      codes.insert(active(map, std::array{high == 101 ? 101 - size : size}));
    }
    EXPECT_EQ(codes.size(), 5) << low << " " << high;
  }
}

TEST(IndexTable, RefusesAnIndexOutOfRange) {
  EXPECT_THAT(
      [] {
        return FeatureMap(IndexTable{{2, 1, {0, 3}}, 3});
      },
      throws<InputError>("rows[1][0] is 3"));
}

}  // namespace
}  // namespace erelong
