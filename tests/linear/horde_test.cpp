#include "erelong/linear/horde.h"

#include <functional>

#include "erelong/linear/features.h"
#include "linear/random_stream.h"

namespace erelong {
namespace {

using Policy = Subject::Policy;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

constexpr int kFeatures = 40;
constexpr std::size_t kSteps = 300;
// Single precision, summed in another order.
constexpr double kRounding = 1e-4;

bool learns(const Rule& rule, const Gvf& gvf) {
  try {
    const Horde horde({gvf}, kFeatures, rule, {.actions = kActions});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// Promises that hold for every rule, on dense and on sparse features.
class EveryRule : public testing::TestWithParam<std::tuple<std::size_t, Kind>> {
 public:
  /// All kinds of GVF that the rule can learn, in shared and pooled panels.
  [[nodiscard]] std::vector<Gvf> mixture() const {
    std::vector<Gvf> gvfs = gvfs_of(subjects({20, 2, 1}, Policy::behaviour));
    for (const Policy policy : {Policy::fixed, Policy::fixed_actions, Policy::greedy}) {
      for (const Gvf& gvf : gvfs_of(subjects({2, 1}, policy, 100 * static_cast<int>(policy)))) {
        if (learns(rule, gvf)) gvfs.push_back(gvf);
      }
    }
    gvfs.push_back({"reader", signal(0, 2) + 0.1 * next(value("3")), 0.5});
    return gvfs;
  }

  [[nodiscard]] Horde make(std::vector<Gvf> gvfs, int threads = 1) const {
    return {std::move(gvfs), kFeatures, rule, {.actions = kActions, .threads = threads}};
  }

  const Rule rule = all_rules()[std::get<0>(GetParam())];
  RandomStream stream{std::get<1>(GetParam()), kFeatures, kSteps};
};

INSTANTIATE_TEST_SUITE_P(Horde, EveryRule,
                         testing::Combine(testing::Range<std::size_t>(0, all_rules().size()),
                                          testing::Values(Kind::dense, Kind::binary)),
                         [](const auto& test) {
                           return std::string(name(all_rules()[std::get<0>(test.param)])) +
                                  (std::get<1>(test.param) == Kind::dense ? "_dense" : "_sparse");
                         });

TEST_P(EveryRule, CuttingSavingAndLookingChangeNoBit) {
  Horde whole = make(mixture());
  const Matrix<float> expected = whole.replay(stream.all());
  ASSERT_THAT(whole.diverged(), IsEmpty());

  Horde pieces = reloaded(make(mixture()));
  Random random(2);
  std::vector<float> predictions;
  std::vector<float> ignored(kSteps * expected.columns);
  for (std::size_t step = 0; step < kSteps;) {
    pieces.predict(stream.all().xs, ignored);
    ASSERT_EQ(pieces.weights("0").rows, kFeatures);
    const std::span<const float> one = pieces.learn(stream.all()[step++]);
    predictions.insert(predictions.end(), one.begin(), one.end());
    if (random.below(2) == 0) pieces = reloaded(pieces);
    const std::size_t end = std::min(kSteps, step + random.below(50));
    const Matrix<float> several = pieces.replay(stream.part(std::exchange(step, end), end));
    predictions.insert(predictions.end(), several.data.begin(), several.data.end());
  }
  EXPECT_TRUE(predictions == expected.data);
  EXPECT_TRUE(bytes_of(pieces) == bytes_of(whole));
}

TEST_P(EveryRule, ThreadsChangeNoBit) {
  std::vector<Gvf> gvfs = mixture();
  for (Gvf& gvf : gvfs_of(subjects({130, 70}, Policy::behaviour, 1000))) gvfs.push_back(gvf);
  EXPECT_TRUE(make(gvfs, 3).replay(stream.all()) == make(gvfs, 1).replay(stream.all()));
}

TEST_P(EveryRule, PredictionsAreTheWeightsTimesTheFeatures) {
  Horde horde = make(mixture());
  for (std::size_t step = 0; step < 100; ++step) {
    const Transition transition = stream.all()[step];
    std::vector<float> x(kFeatures);
    spread(transition.x, x.data());
    const Matrix<float> weights = horde.weights("reader");
    double expected = 0;
    for (int feature = 0; feature < kFeatures; ++feature)
      expected += weights(feature, 1) * x[feature];
    const double tolerance = kRounding * (1 + std::abs(expected));
    ASSERT_NEAR(horde.predict(x).back(), expected, tolerance) << step;
    ASSERT_NEAR(horde.learn(transition).back(), expected, tolerance) << step;
    if (step == 50) horde.set_weights("reader", {kFeatures, 2, std::vector(2 * kFeatures, 0.25F)});
  }
}

TEST_P(EveryRule, AddingAndRemovingLeavesTheOthersAsTheyWere) {
  const std::vector<Gvf> gvfs = gvfs_of(subjects({20, 2}, Policy::behaviour));
  const Gvf late{"late", gvfs[0].cumulant, gvfs[0].continuation};
  Horde steady = make(gvfs);
  Horde changing = make(gvfs);
  steady.replay(stream.part(0, 101));
  changing.replay(stream.part(0, 101));
  changing.add({late});
  changing.remove(std::vector<std::string>{"0", "2", "4", "5", "6", "7"});
  changing = reloaded(changing);

  const Matrix<float> expected = steady.replay(stream.part(101, kSteps));
  const Matrix<float> actual = changing.replay(stream.part(101, kSteps));
  ASSERT_EQ(actual.columns, gvfs.size() - 5);
  for (std::size_t column = 0; column + 1 < actual.columns; ++column) {
    const int before = steady.plan().index(changing.plan().gvfs()[column].name);
    EXPECT_LT(gap(actual, column, expected, before), kRounding) << column;
  }

  // It learns as if alone, in a Horde that has seen the same features but has no trace of them.
  Horde alone = make({});
  alone.replay(stream.part(0, 101));
  alone.add({late});
  EXPECT_LT(gap(actual, actual.columns - 1, alone.replay(stream.part(101, kSteps)), 0), kRounding);
}

TEST_P(EveryRule, OneNanFreezesOnlyTheGvfsThatItReaches) {
  const std::vector<Gvf> gvfs{{"a", signal(0), 0.9},
                              {"faulty", signal(1), 0.9},
                              {"b", signal(2), 0.9},
                              {"reader", value("faulty"), 0.5}};
  const Matrix<float> healthy = make(gvfs).replay(stream.all());
  stream.signal_at(70, 1) = NAN;
  Horde horde = make(gvfs);
  horde.replay(stream.part(0, 70));
  const Matrix<float> last_good = horde.weights("faulty");
  horde = make(gvfs);
  const Matrix<float> predictions = horde.replay(stream.all());

  EXPECT_THAT(reloaded(horde).diverged(),
              ElementsAre(FieldsAre("faulty", 70), FieldsAre("reader", 71)));
  EXPECT_EQ(gap(predictions, 0, healthy, 0), 0);
  EXPECT_EQ(gap(predictions, 2, healthy, 2), 0);
  EXPECT_LT(gap(horde.weights("faulty"), 0, last_good, 0), 1e-6);

  horde.thaw(std::vector<std::string>{"faulty"});
  horde.replay(stream.part(100, kSteps));
  EXPECT_THAT(horde.diverged(), ElementsAre(FieldsAre("reader", 71)));
  EXPECT_GT(gap(horde.weights("faulty"), 0, last_good, 0), 1e-4);
}

TEST_P(EveryRule, EveryOptionChangesThePredictions) {
  const auto run = [&](const Rule& with) {
    return Horde(gvfs_of(subjects({1}, Policy::behaviour)), kFeatures, with).replay(stream.all());
  };
  Rule base = rule;
  // So that SwiftTD's bounds are reached.
  if (auto* swift = std::get_if<SwiftTd>(&base)) *swift = {0.03, 0.9, 0.1};
  for (std::size_t i = 0; i < options(base).size(); ++i) {
    Rule changed = base;
    const Option option = options(changed)[i];
    const bool whole = option.range.low >= 1 || std::holds_alternative<int*>(option.field);
    set_option("rule", options(changed), option.name, whole ? "7" : "0.02");
    EXPECT_FALSE(run(changed) == run(base)) << option.name;
    EXPECT_EQ(to_string(parse_rule(to_string(changed))), to_string(changed));
  }
}

TEST(Horde, AStepSizeThatIsTooLargeFreezesThatGvfWithFiniteWeights) {
  const RandomStream stream(Kind::dense, kFeatures, kSteps);
  Horde horde({{"calm", signal(0), 0.9}}, kFeatures);
  horde.add({{"wild", signal(0), 0.9}}, Td{5.0});
  const Matrix<float> predictions = horde.replay(stream.all());
  EXPECT_THAT(horde.diverged(), ElementsAre(FieldsAre("wild", testing::Lt(kSteps))));
  EXPECT_TRUE(
      std::ranges::all_of(predictions.data, [](float each) { return std::isfinite(each); }));
}

TEST(Horde, ARefusedCallChangesNothing) {
  RandomStream stream(Kind::binary, kFeatures, kSteps);
  Horde horde(
      {{"q", signal(0), signal(kContinuation), constant({0.2, 0.3, 0.5})}, {"r", value("q"), 0}},
      kFeatures);
  horde.replay(stream.part(0, 33));
  const std::string before = bytes_of(horde);
  stream.signal_at(kSteps - 1, kContinuation) = 1.5F;
  const auto learn = [&](const std::function<void(Transition&)>& spoil) {
    return [&horde, &stream, spoil] {
      Transition transition = stream.all()[33];
      spoil(transition);
      horde.learn(transition);
    };
  };
  const std::vector<int> beyond{kFeatures};
  const std::vector<float> not_finite(kFeatures, NAN);
  Recording truncated = stream.part(0, 200);
  truncated.xs = stream.part(0, 201).xs;
  truncated.xs_next.reset();

  const std::vector<std::pair<std::function<void()>, const char*>> cases{
      {learn([&](Transition& t) { t.x_next = beyond; }), "x_next"},
      {learn([&](Transition& t) { t.x = not_finite; }), "finite"},
      {learn([](Transition& t) { t.signals = t.signals.first(2); }), "signals has 2"},
      {learn([](Transition& t) { t.action = kActions; }), "action is 3"},
      {learn([](Transition& t) { t.action = kNoAction; }), "give `action`"},
      {learn([](Transition& t) { t.behaviour = 0; }), "`behaviour`"},
      {[&] { horde.replay(stream.all()); }, "transition 299: gvfs.q.continuation is 1.5"},
      {[&] { horde.replay(truncated); }, "give xs_next"},
      {[&] {
         horde.add({{"q", 1, 0}});
       },
       "two GVFs"},
      {[&] {
         horde.add({{"s", 1, 0}}, Td{-1.0});
       },
       "td.step_size is -1"},
      {[&] {
         horde.add({{"s", 1, 0, greedy()}}, SwiftTd{});
       },
       "on-policy only"},
      {[&] {
         horde.add({{"s", 1, 0, greedy()}}, Lstd{});
       },
       "is greedy"},
      {[&] {
         horde.add({{"s", 1, 0, {}, true}});
       },
       "give it a policy"},
      {[&] { horde.remove(std::vector<std::string>{"q"}); }, "gvfs.r reads gvfs.q"},
      {[&] { horde.set_weights("q", Matrix<float>::zeros(2, 1)); }, "needs 40 features"},
  };
  for (const auto& [call, words] : cases) {
    EXPECT_THAT(call, testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
    EXPECT_TRUE(bytes_of(horde) == before) << words;
  }
}

TEST(Horde, OneTooLargeForMemoryIsRefusedAtOnce) {
  EXPECT_THAT(
      [] {
        Horde({{"q", signal(0, 100'000), 0}}, 100'000'000);
      },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("memory")));
}

TEST(Horde, AMapWithMemoryMovesOnOnceForEachObservationAndForgetsBetweenEpisodes) {
  const FeatureMap map = MemoryTraces{.inputs = 3};
  const RandomStream stream(Kind::dense, 3, kSteps);
  const std::vector<Gvf> gvfs{{"q", signal(0) + features()[5], 0.9}};
  Horde mapped(gvfs, map);
  Horde by_hand(gvfs, map.size());
  std::vector<double> memory(map.memory_size());
  FeatureBuffer buffer = map.buffer();
  const auto encode = [&](const Observation& x) {
    const std::span<const float> values = map.encode(x, memory, buffer).values;
    return std::vector(values.begin(), values.end());
  };
  std::vector<float> x;
  for (std::size_t step = 0; step < kSteps; ++step) {
    Transition transition = stream.all()[step];
    const bool starts = step == 0 || stream.all()[step - 1].ending != Ending::continues;
    if (starts) std::ranges::fill(memory, 0);
    if (starts || transition.x.values[0] != stream.all()[step - 1].x_next.values[0])
      x = encode(transition.x);
    const std::vector<float> x_next = encode(transition.x_next);
    if (step % 7 == 0) mapped = reloaded(mapped);
    const float predicted = mapped.predict(transition.x)[0];
    ASSERT_EQ(mapped.learn(transition)[0], predicted) << step;
    transition.x = x;
    transition.x_next = x_next;
    ASSERT_EQ(by_hand.learn(transition)[0], predicted) << step;
    x = x_next;
  }
}

TEST(Horde, ACheckpointWithAnyWrongNumberIsRefusedOrStillSafeToRun) {
  const RandomStream stream(Kind::binary, kFeatures, kSteps);
  Horde horde(gvfs_of(subjects({17, 2, 1}, Policy::fixed)), kFeatures);
  horde.replay(stream.part(0, 21));
  const std::string bytes = bytes_of(horde);
  Random random(3);
  int refusals = 0;
  for (int trial = 0; trial < 100; ++trial) {
    Checkpoint checkpoint = Checkpoint::from_bytes(bytes);
    const char* const name =
        std::array{"panels.table", "panels.lanes", "stream.indexes"}[trial % 3];
    const std::span<const std::int32_t> saved = checkpoint.tensor<std::int32_t>(name);
    std::vector<std::int32_t> numbers(saved.begin(), saved.end());
    numbers[random.below(static_cast<int>(numbers.size()))] = random.below(70) - 2;
    checkpoint.put_tensor<std::int32_t>(name, numbers);
    try {
      Horde::load(checkpoint, "").replay(stream.part(21, 100));
    } catch (const CheckpointError&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 50);
}

}  // namespace
}  // namespace erelong
