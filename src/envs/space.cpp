#include "erelong/envs/space.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/error.h"
#include "erelong/envs/environment.h"

namespace erelong {
namespace {

constexpr int kMostActions = 1 << 16;
constexpr int kMostCopies = 1 << 16;
constexpr int kMostInputs = 1 << 24;
constexpr int kMostSignals = 1 << 20;

void check_count(std::string_view name, double count, int least, int most) {
  if (count < least || count > most) {
    throw InputError(fmt::format("{} is {}; it must lie in [{}, {}]", name, count, least, most));
  }
}

void carry_tasks(const Fields& fields, const std::string& name, Matrix<double>& tasks, int width) {
  fields.resizable(name, tasks.data);
  if (!fields.is_reading() || tasks.data.empty()) return;
  fields.expect(width > 0 && tasks.data.size() % width == 0, name);
  tasks.columns = width;
  tasks.rows = tasks.data.size() / width;
}

}  // namespace

int Space::inputs() const {
  int count = states > 0 ? 0 : 1;
  for (const int length : shape) count *= length;
  return count;
}

int Space::signal_count() const {
  int count = 0;
  for (const Channel& each : signals) count += each.width;
  return count;
}

Space::Slice Space::channel(std::string_view name) const {
  int start = 0;
  for (const Channel& each : signals) {
    if (each.name == name) return {start, each.width};
    start += each.width;
  }
  return {};
}

void Space::check() const {
  check_count("the number of actions", actions, 1, kMostActions);
  check_count("copies", copies, 1, kMostCopies);
  check_count("discount", discount, 0, 1);
  if (states < 0 || (states > 0) != shape.empty()) {
    throw InputError("a space needs either a number of states or a shape");
  }
  double size = 1;
  for (const int length : shape) size *= std::max(length, 0);
  check_count("the size of an observation", size, 1, kMostInputs);
  if (low.size() != static_cast<std::size_t>(inputs()) || high.size() != low.size()) {
    throw InputError(fmt::format("low and high must hold {} numbers each", inputs()));
  }
  if (signals.empty() || signals.front().width != 1) {
    throw InputError("the first signal must be the reward, one number");
  }
  double carried = 0;
  for (const Channel& each : signals) {
    check_count("the width of " + each.name, each.width, 1, kMostSignals);
    carried += each.width;
  }
  check_count("the number of signals", carried, 1, kMostSignals);
  for (const Matrix<double>* tasks : {&training_tasks, &test_tasks}) {
    if (tasks->rows > 0 && tasks->columns != static_cast<std::size_t>(channel(kPhi).width)) {
      throw InputError(fmt::format("a task has {} weights, but phi has {} entries", tasks->columns,
                                   channel(kPhi).width));
    }
  }
  if (!features) return;
  const bool reads_states = features->input() == FeatureMap::Input::state;
  const bool passes_on = features->input() == FeatureMap::Input::features;
  if (features->inputs() != states + inputs() || (!passes_on && reads_states != (states > 0))) {
    throw InputError(fmt::format("the features, {}, do not fit observations of {} {}",
                                 to_string(*features), states + inputs(),
                                 states > 0 ? "discrete states" : "numbers"));
  }
}

void Space::carry(const Fields& fields) {
  fields.bounded("actions", actions, 1, kMostActions);
  fields.bounded("states", states, 0, FeatureMap::kMostFeatures);
  fields.bounded("copies", copies, 1, kMostCopies);
  fields.resizable("shape", shape);
  fields.resizable("low", low);
  fields.resizable("high", high);
  fields("discount", discount);
  std::vector<std::int32_t> widths;
  for (const Channel& each : signals) widths.push_back(each.width);
  fields.resizable("widths", widths);
  signals.resize(widths.size(), "");
  for (std::size_t i = 0; i < widths.size(); ++i) {
    fields.expect(widths[i] > 0 && widths[i] <= kMostSignals / static_cast<int>(widths.size()),
                  "widths");
    signals[i].width = widths[i];
    fields(fmt::format("signal{}", i), signals[i].name);
  }
  carry_tasks(fields, "training_tasks", training_tasks, channel(kPhi).width);
  carry_tasks(fields, "test_tasks", test_tasks, channel(kPhi).width);
  bool has_features = features.has_value();
  fields.bounded("has_features", has_features, 0, 1);
  if (has_features) fields("features", features ? *features : features.emplace(1));
  if (fields.is_reading()) check();
}

void refuse_choices(const Space& space, std::span<const Choice> choices) {
  for (const Choice& choice : choices)
    check_count("the action", choice.action, 0, space.actions - 1);
  throw InputError(fmt::format("{} actions were given to {} copies", choices.size(), space.copies));
}

}  // namespace erelong
