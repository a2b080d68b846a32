#include "erelong/deep/reacher.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "erelong/base/error.h"
#include "erelong/envs/simulation.h"

namespace erelong {
namespace {

// Without a warm start, a step depends on nothing but the angles and speeds.
constexpr const char* kArmXml = R"(
<mujoco>
  <option timestep="0.02" integrator="Euler">
    <flag contact="disable" warmstart="disable"/>
  </option>
  <size memory="64K"/>
  <worldbody>
    <body>
      <joint name="shoulder" axis="0 0 1" damping="0.01"/>
      <geom type="capsule" size="0.01" fromto="0 0 0 0.12 0 0"/>
      <body pos="0.12 0 0">
        <joint name="wrist" axis="0 0 1" damping="0.01" range="-160 160"/>
        <geom type="capsule" size="0.01" fromto="0 0 0 0.1 0 0"/>
        <body pos="0.12 0 0">
          <geom name="fingertip" type="sphere" size="0.01"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="shoulder" gear="0.05"/>
    <motor joint="wrist" gear="0.05"/>
  </actuator>
</mujoco>)";

using ArmModel = std::unique_ptr<mjModel, decltype(&mj_deleteModel)>;

ArmModel compile_arm() {
  if (mj_version() != mjVERSION_HEADER) {
    throw Error(std::string("erelong-deep was built for another MuJoCo than ") +
                mj_versionString() + "; install it again");
  }
  std::array<char, 512> problem{};
  const std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec(
      mj_parseXMLString(kArmXml, nullptr, problem.data(), problem.size()), mj_deleteSpec);
  ArmModel model(spec ? mj_compile(spec.get(), nullptr) : nullptr, mj_deleteModel);
  if (!model) {
    throw Error(std::string("MuJoCo refused the arm: ") +
                (spec ? mjs_getError(spec.get()) : problem.data()));
  }
  return model;
}

const mjModel* arm_model() {
  static const ArmModel model = compile_arm();
  return model.get();
}

class Arm final : public Dynamics {
 public:
  explicit Arm(const Reacher& settings)
      : settings_(settings),
        model_(arm_model()),
        fingertip_(mj_name2id(model_, mjOBJ_GEOM, "fingertip")) {}

  [[nodiscard]] int state_size() const override { return 4; }
  [[nodiscard]] bool deterministic() const override { return true; }

  void start(std::span<double> state, Random& random) const override {
    state[0] = random.uniform(-std::numbers::pi, std::numbers::pi);
    state[1] = random.uniform(model_->jnt_range[2], model_->jnt_range[3]);
    state[2] = state[3] = 0;
  }

  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& /*random*/) const override {
    thread_local const std::unique_ptr<mjData, decltype(&mj_deleteData)> data(mj_makeData(model_),
                                                                              mj_deleteData);
    // Far outside these, which no run reaches, MuJoCo would print a warning and reset the arm.
    const auto within = [](double x, double bound) {
      return std::fmin(std::fmax(x, -bound), bound);
    };
    data->qpos[0] = within(state[0], 1e9);
    data->qpos[1] = within(state[1], 10);
    data->qvel[0] = within(state[2], 1e3);
    data->qvel[1] = within(state[3], 1e3);
    data->ctrl[0] = std::div(action, 3).quot - 1;
    data->ctrl[1] = std::div(action, 3).rem - 1;
    mj_step(model_, data.get());
    // A step leaves the positions of geoms as they were before it.
    mj_kinematics(model_, data.get());
    std::copy_n(data->qpos, 2, state.begin());
    std::copy_n(data->qvel, 2, state.begin() + 2);

    const mjtNum* tip = data->geom_xpos + std::ptrdiff_t{3} * fingertip_;
    for (std::size_t i = 0; i < Reacher::kTargets.size(); ++i) {
      const double x = tip[0] - Reacher::kTargets[i][0];
      const double y = tip[1] - Reacher::kTargets[i][1];
      signals[1 + i] = static_cast<float>(-std::sqrt(x * x + y * y));
    }
    signals[0] = signals[1 + settings_.goal];
    return settings_.stop_at_goal != 0 && -signals[0] <= settings_.radius;
  }

  void observe(std::span<const double> state, std::span<float> values) const override {
    for (int joint = 0; joint < 2; ++joint) {
      values[joint] = static_cast<float>(std::cos(state[joint]));
      values[2 + joint] = static_cast<float>(std::sin(state[joint]));
      values[4 + joint] = static_cast<float>(state[2 + joint] / Reacher::kTopSpeed);
    }
  }

  bool recover(const Observation& x, std::span<double> state) const override {
    for (int joint = 0; joint < 2; ++joint) {
      state[joint] = std::atan2(double{x.values[2 + joint]}, double{x.values[joint]});
      state[2 + joint] = x.values[4 + joint] * Reacher::kTopSpeed;
    }
    return true;
  }

 private:
  Reacher settings_;
  const mjModel* model_;
  int fingertip_;
};

Matrix<double> target_tasks(std::size_t first, std::size_t last) {
  auto tasks = Matrix<double>::zeros(last - first, Reacher::kTargets.size());
  for (std::size_t target = first; target < last; ++target) tasks(target - first, target) = 1;
  return tasks;
}

}  // namespace

Options Reacher::options() {
  return {
      {"goal", &goal, {0, kTargets.size() - 1}, "the target whose distance is the reward"},
      {"stop_at_goal", &stop_at_goal, kUnitInterval, "1 ends the episode at that target"},
      {"radius", &radius, kPositive, "how near the fingertip must come for that, in metres"},
      {"time_limit", &time_limit, kNotNegative, "steps in an episode; 0 for no limit"},
      {"discount", &discount, kUnitInterval, "the discount that agents use"},
  };
}

std::unique_ptr<Environment> Reacher::make(int copies) const {
  check_options(kName, Reacher(*this).options());
  // One joint's swing carries the other somewhat past its top speed.
  constexpr double kFastest = 2;
  Space space;
  space.actions = 9;
  space.shape = {6};
  space.low = {-1, -1, -1, -1, -kFastest, -kFastest};
  space.high = {1, 1, 1, 1, kFastest, kFastest};
  space.signals.emplace_back(std::string(Space::kPhi), static_cast<int>(kTargets.size()));
  space.discount = discount;
  space.copies = copies;
  space.training_tasks = target_tasks(0, kTrainingTargets);
  space.test_tasks = target_tasks(kTrainingTargets, kTargets.size());
  space.dynamics = std::make_shared<Arm>(*this);
  return std::make_unique<Simulation>(std::move(space), time_limit);
}

}  // namespace erelong
