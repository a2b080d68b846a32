#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "deep/models/imagination.h"
#include "erelong/deep/catalog.h"
#include "erelong/deep/reacher.h"
#include "erelong/envs/simulation.h"
#include "studies/conformance.h"
#include "studies/deep/trials.h"

namespace erelong::deep::models {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using trials::wander;

constexpr std::array kEveryModel = {"feed-forward", "residual", "recurrent", "generative"};

DynamicSf small(const std::string& changes) {
  DynamicSf settings;
  parse_options("", settings.options(),
                "width=16, encoder_width=16, latent=4, batch=32, step_size=0.02, "
                "decay_updates=400, basis=16, depth=1");
  parse_options("", settings.options(), changes);
  return settings;
}

std::unique_ptr<DynamicSfAgent> taught(const Space& space, const std::string& changes,
                                       int steps = 400) {
  const DynamicSf settings = small(changes);
  auto agent = settings.make(space, 1);
  agent->learn_from(wander(space, steps, 2), settings.decay_updates);
  return agent;
}

/// A point on a line, with a speed. φ is its position on arrival.
class Line final : public Dynamics {
 public:
  enum class Law : std::uint8_t {
    steps,   ///< it steps left or right
    delays,  ///< it takes the step of the action before, which is not observed
    jumps,   ///< it steps left or right at random
    ends,    ///< it steps, and an episode ends at 2 or beyond
  };

  static Space space(Law law) {
    return {.actions = 2,
            .shape = {1},
            .low = {-30},
            .high = {30},
            .signals = {"reward", {"phi", 1}},
            .discount = 0.5,
            .dynamics = std::make_shared<Line>(law)};
  }

  explicit Line(Law law) : law_(law) {}
  [[nodiscard]] int state_size() const override { return 2; }
  void start(std::span<double> state, Random& random) const override {
    state[0] = random.below(5) - 3;
    state[1] = 0;
  }
  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& random) const override {
    const double push = 2 * (law_ == Law::jumps ? random.below(2) : action) - 1;
    state[0] += law_ == Law::delays ? std::exchange(state[1], push) : push;
    signals[0] = signals[1] = static_cast<float>(state[0]);
    return law_ == Law::ends && state[0] >= 2;
  }
  void observe(std::span<const double> state, std::span<float> values) const override {
    values[0] = static_cast<float>(state[0]);
  }

 private:
  Law law_;
};

/// ψ of repeating each action from one observation.
std::vector<float> psi_of(successor::Model& model, const Observation& x, int depth,
                          std::uint64_t seed = 0, int rollouts = 1) {
  std::vector<float> root(model.sizes().state);
  model.encode({&x, 1}, root);
  const std::vector<float> task(model.sizes().features, 1);
  Random random(seed);
  successor::Planner planner;
  const successor::Query query{.search = {.depth = depth, .rollouts = rollouts},
                               .discount = 0.5,
                               .tasks = task,
                               .policy = successor::repeat_first_action()};
  const std::span<const float> psi = planner.plan(model, root, query, random).psi;
  return {psi.begin(), psi.end()};
}

/// A third of a step on the Line, which is what so short a training leaves.
auto near_on_line(const std::vector<float>& exact) {
  return testing::Pointwise(testing::FloatNear(0.33F), exact);
}

const std::vector<float> kOrigin = {0};
const Observation kAtOrigin = std::span(kOrigin);

TEST(LearnedModels, EveryKindAndEncoderGivesTheExactSuccessorFeatures) {
  const Space space = Line::space(Line::Law::steps);
  for (const std::string kind : kEveryModel) {
    for (const char* rest : {"", ", sketch=0", ", encoder=dense, model_weight=10"}) {
      const auto agent = taught(space, "components=1, model=" + kind + rest);
      // 1 + 2/2 + 3/4
      EXPECT_THAT(psi_of(*agent->model({}), kAtOrigin, 3, 0, 16), near_on_line({-2.75, 2.75}))
          << kind << rest;
    }
  }
}

TEST(LearnedModels, NothingAccruesAfterAPredictedEnd) {
  const Space space = Line::space(Line::Law::ends);
  EXPECT_THAT(psi_of(*taught(space, "")->model({}), kAtOrigin, 4), near_on_line({-3.25, 2}));
  EXPECT_GT(psi_of(*taught(space, "stops=0")->model({}), kAtOrigin, 4)[1], 2.25);
}

TEST(LearnedModels, OnlyARecurrentOneRemembersTheActionBefore) {
  const Space space = Line::space(Line::Law::delays);
  const auto gap = [&](const char* kind) {
    const std::vector<float> psi = psi_of(*taught(space, kind)->model({}), kAtOrigin, 2);
    return psi[1] - psi[0];
  };
  // The first action moves the second arrival by ±1, which counts half.
  EXPECT_NEAR(gap("model=recurrent"), 1, 0.25);
  EXPECT_NEAR(gap("model=residual"), 0, 0.5);
}

TEST(LearnedModels, AGenerativeOneDrawsBothOutcomesAndNotTheirMean) {
  const auto agent = taught(Line::space(Line::Law::jumps), "model=generative");
  const auto model = agent->model({});
  constexpr int kDraws = 100;
  int left = 0;
  int right = 0;
  for (int seed = 0; seed < kDraws; ++seed) {
    const float arrival = psi_of(*model, kAtOrigin, 1, seed)[0];
    left += static_cast<int>(std::abs(arrival + 1) < 0.25);
    right += static_cast<int>(std::abs(arrival - 1) < 0.25);
  }
  // Four standard errors of a fair coin.
  EXPECT_NEAR(left, kDraws / 2.0, 20);
  EXPECT_NEAR(right, kDraws / 2.0, 20);
}

TEST(LearnedModels, DoubtFadesAllButTheFirstArrivalToTheMean) {
  const Space space = Line::space(Line::Law::jumps);
  const std::vector<float> far = {3};
  const auto model = [&](const char* doubt) { return taught(space, doubt); };
  const float first = psi_of(*model("doubt=0")->model({}), std::span(far), 1)[0];
  const Tape tape = wander(space, 400, 2);
  float mean = 0;
  for (std::size_t i = 0; i < tape.size(); ++i) mean += tape[i].signals[1] / 400;
  EXPECT_NEAR(psi_of(*model("doubt=100")->model({}), std::span(far), 2)[0], first + mean / 2, 1e-4);
}

/// One update from known weights, on a batch that never changes.
struct FirstUpdate {
  /// `shift` is added to the first weights.
  FirstUpdate(const Space& space, const std::string& changes,
              const std::vector<float>& shift = {}) {
    Random random(1);
    World world(small(changes), space, random);
    const Tape tape = wander(space, 50, 2);
    for (std::size_t i = 0; i < tape.size(); ++i) {
      world.memory.push(0, tape[i], tape[i].signals.subspan(1));
    }
    Checkpoint before("networks");
    world.networks.carry(Fields::writing(before));
    Checkpoint shifted("networks");
    for (const auto& [name, text] : before.texts()) shifted.put_text(name, text);
    for (auto [name, tensor] : before.tensors()) {
      for (std::size_t i = 0; name == "live.values" && i < shift.size(); ++i) {
        std::get<std::vector<float>>(tensor.data)[i] += shift[i];
      }
      std::visit([&, key = name](auto& data) { shifted.put_tensor(key, std::move(data)); },
                 tensor.data);
    }
    world.networks.carry(Fields::reading(shifted));
    EXPECT_TRUE(world.networks.update(random));
    losses = world.networks.losses().values;
    Checkpoint after("networks");
    world.networks.carry(Fields::writing(after));
    // Adam's first mean is a tenth of the gradient.
    for (const float mean : after.tensor<float>("adam.means")) gradient.push_back(10 * mean);
  }

  std::vector<double> losses;
  std::vector<float> gradient;
};

/// Compares the gradient of a loss of some weight with its slope along the first gradient, less the
/// entries where `mask` is 0.
void expect_gradient(const Space& space, const std::string& changes, Losses::Kind kind,
                     double weight, const std::vector<float>& mask = {}) {
  SCOPED_TRACE(changes);
  std::vector<float> way = FirstUpdate(space, changes).gradient;
  for (std::size_t i = 0; i < mask.size(); ++i) way[i] = mask[i] == 0 ? 0 : way[i];
  const double length = std::sqrt(std::inner_product(way.begin(), way.end(), way.begin(), 0.0));
  const auto after = [&](double distance) {
    std::vector<float> shift = way;
    for (float& x : shift) x *= static_cast<float>(distance / length);
    return FirstUpdate(space, changes, shift);
  };
  // Not at the start, where a dark pixel and a bias of 0 put a convolution at its ReLU's corner.
  constexpr double kMiddle = 0.02;
  constexpr double kStep = 0.005;
  const double slope =
      (after(kMiddle + kStep).losses[kind] - after(kMiddle - kStep).losses[kind]) / (2 * kStep);
  const double found =
      std::inner_product(way.begin(), way.end(), after(kMiddle).gradient.begin(), 0.0) / length;
  // The model's side losses, whose targets are held fixed, add a little to its gradient.
  EXPECT_NEAR(weight * slope / found, 1, 0.05);
}

TEST(Losses, EachGradientMatchesCentralDifferences) {
  const std::string none =
      "activation=tanh, sketch=0, stop_gradient=0, reward_weight=0, "
      "reconstruction_weight=1e-9, model_weight=1e-9, ";
  const Space plane = Axes().make()->space();
  const Space pixels = Axes{.observation = "pixels"}.make()->space();
  for (const auto& [space, encoder] : {std::pair{&plane, "dense"}, {&pixels, "convolutional"}}) {
    const std::string base = none + "encoder=" + encoder;
    expect_gradient(*space, base + ", reward_weight=1", Losses::reward, 1);
    expect_gradient(*space, base + ", reconstruction_weight=1", Losses::reconstruction, 1);
    expect_gradient(*space, base + ", contrastive_weight=1", Losses::contrastive, 1);
  }
  for (const std::string kind : kEveryModel) {
    const std::string base = none + "unroll=3, components=1, model=" + kind;
    const std::string foresight = base + ", model_weight=0, foresight_weight=0.1";
    expect_gradient(plane, foresight, Losses::foresight, 0.1);
    // A mixture learns by likelihood too, which the loss that it reports leaves out.
    if (kind == "generative") continue;
    // Foresight reaches just the weights that predict the next state.
    expect_gradient(plane, base + ", model_weight=0.01", Losses::model, 0.01,
                    FirstUpdate(plane, foresight).gradient);
  }
}

TEST(Losses, AlternatingStartsWithTheReadingsAlone) {
  const Space plane = Axes().make()->space();
  const FirstUpdate turn(plane, "encoder=dense, alternate=1");
  const FirstUpdate readings(plane, "encoder=dense, model_weight=1e-20");
  EXPECT_TRUE(std::isnan(turn.losses[Losses::model]));
  EXPECT_THAT(turn.gradient, testing::Pointwise(testing::FloatNear(1e-7F), readings.gradient));
}

double metric(const Agent& agent, std::string_view name) {
  const std::vector<Metric> metrics = agent.metrics();
  return std::ranges::find(metrics, name, &Metric::name)->value;
}

TEST(Losses, AStopGradientTeachesWhatAFreshFrozenEncoderDoes) {
  const Space plane = Axes().make()->space();
  const std::vector<float> stopped = FirstUpdate(plane, "encoder=dense").gradient;
  EXPECT_TRUE(stopped ==
              FirstUpdate(plane, "encoder=dense, stop_gradient=0, target_interval=9").gradient);
  EXPECT_FALSE(stopped == FirstUpdate(plane, "encoder=dense, stop_gradient=0").gradient);
}

TEST(Sketch, LearnsTheArmsDistancesFromAFewEpisodes) {
  const Space arm = Reacher().make(1)->space();
  const Tape unseen = wander(arm, 500, 3);
  const auto error = [&](const std::string& changes) {
    const auto agent = taught(arm, changes, 200);
    double squares = 0;
    for (std::size_t i = 0; i < unseen.size(); ++i) {
      const Observation x = unseen[i].x_next;
      squares += std::pow(agent->features({&x, 1})(0, 0) - unseen[i].signals[1], 2);
    }
    return std::sqrt(squares / 500);
  };
  EXPECT_LT(error("sketch=1"), error("sketch=0") / 2);
}

TEST(Sketch, ItsLoopAndItsOperatorsGiveTheSameProducts) {
  // Foresight needs the products' gradient, and so takes the operators.
  const Space arm = Reacher().make(1)->space();
  const FirstUpdate update(arm, "foresight_weight=1");
  Random random(1);
  World world(small("foresight_weight=1"), arm, random);
  const Tape tape = wander(arm, 50, 2);
  for (std::size_t i = 0; i < tape.size(); ++i)
    world.memory.push(0, tape[i], tape[i].signals.subspan(1));
  Windows windows;
  world.memory.draw(32, 1, random, windows);
  Predictions predicted;
  world.networks.predict(windows.rows.x.data, windows.rows.actions, random, predicted);
  double squares = 0;
  for (std::size_t i = 0; i < windows.targets.size(); ++i) {
    squares += std::pow(predicted.readings[i / 12 * 13 + i % 12] - windows.targets[i], 2);
  }
  EXPECT_NEAR(update.losses[Losses::foresight], squares / 32 / 12, 1e-5);
}

TEST(LearnedFeatures, AFewRewardsSolveATaskThatItNeverSaw) {
  const Space plane = Axes().make()->space();
  const successor::Exam exam(plane, plane.test_tasks, {.starts = 2, .beam = 8});
  const auto agent = taught(plane, "features=learned, basis=64", 1000);
  EXPECT_GT(exam.grade(*agent, trials::fitted_tasks(*agent, plane.test_tasks, 100, 1)).score, 0.9);
}

TEST(LearnedFeatures, NeverReadTheHeldOutEntriesOfPhi) {
  const Space plane = Axes().make()->space();
  const Tape tape = wander(plane, 100, 2);
  const Dataset blind = with_features(plane, tape, plane.training_tasks,
                                      [](const Transition& seen, std::span<float> phi) {
                                        std::copy_n(&seen.signals[1], 4, phi.begin());
                                      });
  const auto features = [&](const Tape& given) {
    const auto agent = small("features=learned").make(plane, 1);
    agent->learn_from(given, 10);
    const Observation x = tape[0].x;
    return agent->features({&x, 1});
  };
  EXPECT_TRUE(features(tape) == features(blind.tape));
}

TEST(Basis, FitsARewardThatIsLinearInTheStateExactly) {
  Random random(1);
  std::vector<float> states(80);
  for (float& x : states) x = static_cast<float>(random.normal());
  std::vector<double> rewards;
  for (std::size_t i = 0; i < states.size(); i += 2)
    rewards.push_back(3 + states[i] - 2 * states[i + 1]);
  const Basis basis(states, 2, states, 1, 8);
  Basis::Reward reward(basis, basis.fit(basis.features(states, states), rewards));
  const std::array<float, 2> far = {5, -5};
  EXPECT_NEAR(reward(far.data(), far.data()), 18, 1e-3);
}

TEST(DynamicSfAgent, AnnealsItsDiscount) {
  Training training(small("first_discount=0.5, discount=0.9, anneal_steps=20"), Axes(), 1, 1);
  for (const auto& [steps, discount] : {std::pair{0, 0.5}, {10, 0.7}, {30, 0.9}}) {
    training.until(steps);
    EXPECT_DOUBLE_EQ(metric(*training.agent().agent, "discount"), discount);
  }
}

TEST(DynamicSfAgent, EveryModelAndEncoderConforms) {
  Catalog catalog = Catalog::built_in();
  add_deep(catalog);
  const Axes pixels{.observation = "pixels"};
  const EnvironmentRecipe rooms = catalog.environment("rooms").set("time_limit", "20");
  const std::vector<std::pair<std::string, EnvironmentRecipe>> cases = {
      {"curiosity=1, doubt=1, tail=1", Reacher()},
      {"model=feed-forward, features=learned, encoder=dense, target_interval=5", Reacher()},
      {"model=recurrent, unroll=2, features=learned", Reacher()},
      {"model=generative, alternate=1, rollouts=2", Axes{.stop_at_goal = 1, .noise = 0.02}},
      {"contrastive_weight=1, foresight_weight=1", pixels},
      {"model=generative", rooms}};
  int copies = 1;
  for (const auto& [changes, environment] : cases) {
    SCOPED_TRACE(changes);
    const conformance::Trial trial{small("batch=4, depth=2, replay=50, " + changes), environment,
                                   90};
    conformance::expect_same_bits_after_resuming(trial, catalog, copies);
    conformance::expect_sound_choices_with_idle_copies(trial);
    copies = 4 - copies;
  }
}

TEST(DynamicSfAgent, UsesEverySetting) {
  const Axes ending{.stop_at_goal = 1, .noise = 0.3, .time_limit = 10};
  std::vector<std::string> idle;
  for (const char* changes :
       {"tolerance=0.5", "features=learned, encoder=dense, model=generative, anneal_steps=100"}) {
    const DynamicSf settings = small(
        std::string("batch=4, depth=3, beam=2, unroll=2, warmup=8, replay=40, averaging=0.5, ") +
        changes);
    idle = conformance::idle_settings({settings, ending, 45}, idle);
  }
  // So few steps may meet no ending. NothingAccruesAfterAPredictedEnd covers this setting.
  std::erase(idle, "stops");
  EXPECT_THAT(idle, testing::IsEmpty());
}

TEST(DynamicSfAgent, RefusesWhatDoesNotFit) {
  const Space plane = Axes().make()->space();
  for (const auto& [changes, message] : {std::pair{"model=residal", "residual"},
                                         {"encoder=convolutional", "needs images"},
                                         {"model_weight=0", "no loss trains"},
                                         {"depth=0", "needs a tail"},
                                         {"tail=1, features=learned", "given features"}}) {
    const DynamicSf settings = small(changes);
    EXPECT_THAT([&] { std::ignore = settings.make(plane, 1); },
                ThrowsMessage<InputError>(HasSubstr(message)));
  }
  const auto agent = small("features=learned").make(plane, 1);
  EXPECT_THAT(
      [&] {
        std::ignore = agent->policy({.task = {1, 0}});
      },
      ThrowsMessage<InputError>(HasSubstr("fit_task")));
  EXPECT_THROW(std::ignore = agent->fit_task(wander(plane, 3, 1), std::vector{1.0}), InputError);
  EXPECT_THROW(agent->learn_from(wander(Line::space(Line::Law::steps), 3, 1), 1), InputError);
}

TEST(DeepStudies, ValidationGoalsAreNoneOfTheHeldOutOnes) {
  const Laboratory laboratory{.quick = true};
  const trials::Course course = trials::Course::axes(laboratory, 1);
  const Tape real = wander(course.space, 1, 1);
  const Tape turned = wander(course.validation(laboratory).space, 1, 1);
  for (std::size_t goal = 0; goal < 12; ++goal) {
    EXPECT_EQ(real[0].signals[1 + goal] == turned[0].signals[1 + goal], goal < 4);
  }
}

TEST(DeepStudies, ThreadsDoNotChangeTheFigures) {
  Catalog catalog;
  add_deep(catalog);
  const auto figures = [&](int threads) {
    const Findings findings = catalog.study("axes").make({.quick = true, .threads = threads});
    std::vector<double> values;
    for (const Metric& figure : findings.figures) values.push_back(figure.value);
    return values;
  };
  EXPECT_EQ(figures(1), figures(2));
}

}  // namespace
}  // namespace erelong::deep::models
