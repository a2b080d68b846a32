#include "linear/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "erelong/base/error.h"
#include "linear/dispatch.h"
#include "linear/schedule.h"

namespace erelong {
namespace {

/// The square of a ratio is then still a float.
constexpr float kRarestAction = 1e-18F;

int active_in(const kernels::Slot& slot, int features) {
  return slot.dense != nullptr ? features : slot.entries.count;
}

}  // namespace

Roster::Roster(Plan planned, std::vector<Member> listed, Panels packed)
    : plan(std::move(planned)),
      members(std::move(listed)),
      panels(std::move(packed)),
      program(plan, panels.inputs()),
      guard(Program<float>::guard(plan)),
      signals(plan.signals()) {
  std::vector<bool> is_read(panels.size());
  for (const Program<float>::Read& read : program.reads()) {
    const Plan::Question& question = plan.questions()[read.gvf];
    for (int entry = 0; entry < question.width; ++entry) {
      is_read[panels.place(question.column + entry).panel] = true;
    }
  }
  for (int panel = 0; panel < panels.size(); ++panel) {
    every_panel.push_back(panel);
    if (is_read[panel]) leading.push_back(panel);
  }
  for (int gvf = static_cast<int>(members.size()) - 1; gvf >= 0; --gvf) {
    const Plan::Question& question = plan.questions()[gvf];
    if (panels.all()[panels.place(question.column).panel].weighted) needs_behaviour = gvf;
  }
}

Roster Roster::fresh(Plan plan, std::vector<Member> members, std::int64_t now) {
  check_members(plan, members);
  Panels panels(plan, members, pack(plan, members), now);
  return {std::move(plan), std::move(members), std::move(panels)};
}

Horde::Engine::Engine(FeatureMap features, std::optional<Rule> rule, Roster first)
    : encoder(std::move(features)),
      default_rule(rule),
      roster(std::make_unique<Roster>(std::move(first))),
      answers(roster->plan.columns()),
      scout_(encoder) {}

void Horde::Engine::start(FeatureStream::Shape shape, std::int64_t now) {
  auto fresh = std::make_unique<FeatureStream>(shape, now);
  inputs_.resize((fresh->batch() + std::size_t{1}) * roster->panels.inputs().size());
  readable_.resize(roster->leading.empty() ? 0 : 2 * answers.size());
  roster->panels.stagger(shape.block);
  stream = std::move(fresh);
}

void Horde::Engine::start_for(const Observation& features) {
  const auto active = static_cast<int>(std::max(features.indexes.size(), features.values.size()));
  start(choose_shape(roster->panels, encoder.map().size(), features.sparse, active), 0);
}

void Horde::Engine::replace(std::vector<Gvf> gvfs, std::vector<Member> members) {
  const std::int64_t now = steps > 0 ? stream->now() : 0;
  auto fresh = std::make_unique<Roster>(
      Roster::fresh(Plan(std::move(gvfs), roster->plan.schema()), std::move(members), now));

  const std::unique_ptr<Roster> old = std::exchange(roster, std::move(fresh));
  for (int panel = 0; steps > 0 && panel < old->panels.size(); ++panel) {
    old->panels.settle(panel, stream->view());
  }
  for (std::size_t gvf = 0; gvf < roster->members.size(); ++gvf) {
    const std::optional<int> known = old->plan.find(roster->plan.gvfs()[gvf].name);
    const Plan::Question& question = roster->plan.questions()[gvf];
    for (int entry = 0; known && entry < question.width; ++entry) {
      roster->panels.adopt(question.column + entry, old->panels,
                           old->plan.questions()[*known].column + entry);
    }
  }
  answers.resize(roster->plan.columns());
  list_diverged();

  // Other panels may want another block. Nothing is deferred now, so only the last slot matters.
  const std::unique_ptr<FeatureStream> past = std::move(stream);
  if (steps == 0) return;
  const int features = encoder.map().size();
  const kernels::Slot& last = past->slot(now);
  start(choose_shape(roster->panels, features, past->view().sparse, active_in(last, features)),
        now - 1);
  stream->push(last);
}

void Horde::Engine::list_diverged() {
  diverged.clear();
  for (std::size_t gvf = 0; gvf < roster->members.size(); ++gvf) {
    const Plan::Question& question = roster->plan.questions()[gvf];
    std::optional<std::int64_t> first;
    for (int entry = 0; entry < question.width; ++entry) {
      const std::int64_t step = roster->panels.frozen_at(question.column + entry);
      if (step != Panels::kNotFrozen) first = std::min(step, first.value_or(step));
    }
    if (first) diverged.push_back({roster->plan.gvfs()[gvf].name, *first});
  }
  std::ranges::stable_sort(diverged, {}, &Divergence::step);
}

void Horde::Engine::check(const Transition& transition, bool first) {
  const Plan& plan = roster->plan;
  if (first) encoder.map().check(transition.x, "x");
  encoder.map().check(transition.x_next, "x_next");
  const auto given = std::ssize(transition.signals);
  const bool named = !plan.schema().signals.empty();
  if (given < roster->signals || (named && given > roster->signals)) {
    throw InputError(fmt::format("signals has {} entries; it must have {}{}", given,
                                 named ? "" : "at least ", roster->signals));
  }
  if (transition.ending > Ending::truncated) {
    throw InputError("the ending must be continues (0), terminates (1) or truncated (2)");
  }
  const int actions = plan.schema().actions;
  if (transition.action < kNoAction || (actions > 0 && transition.action >= actions)) {
    throw InputError(fmt::format("action is {}; it must be at least 0{}", transition.action,
                                 actions > 0 ? fmt::format(" and below {}", actions) : ""));
  }
  const float behaviour = transition.behaviour;
  if (roster->needs_behaviour &&
      (behaviour < kRarestAction || behaviour > 1 || std::isnan(behaviour))) {
    throw InputError(fmt::format(
        "gvfs.{} has a target policy, so `behaviour` must give the probability of the action "
        "taken, in (0, 1]; it is {}",
        plan.gvfs()[*roster->needs_behaviour].name,
        behaviour == 0 ? "missing or 0" : fmt::format("{}", behaviour)));
  }
  if (!roster->guard.varies()) return;
  const Encoder::Encoded encoded =
      roster->guard.reads_features() ? scout_.advance(transition) : Encoder::Encoded{};
  roster->guard.run(transition, encoded.x, encoded.x_next, nullptr);
}

template <class Source>
void Horde::Engine::check_all(const Source& source) {
  if (roster->guard.reads_features()) scout_ = encoder;
  if constexpr (std::is_same_v<Source, Recording>) {
    for (std::size_t step = 0; step < source.size(); ++step) {
      try {
        const Transition transition = source[step];
        check(transition, step == 0 || source.xs_next);
        const bool needs_last_observation =
            transition.ending == Ending::truncated ||
            (transition.ending == Ending::terminates && roster->plan.reads_arrival());
        if (needs_last_observation && !source.xs_next && step + 1 < source.size()) {
          throw InputError(
              "it ends an episode, whose last observation is needed but is not the next row of xs; "
              "give xs_next");
        }
      } catch (const InputError& error) {
        throw InputError(fmt::format("transition {}: {}", step, error.what()));
      }
    }
  } else {
    check(source[0], true);
  }
}

template <class Source>
void Horde::Engine::learn(const Source& source, float* predictions, void (*poll)()) {
  check_all(source);
  const std::size_t count = source.size();
  batch_start_ = steps > 0 ? stream->now() : 0;
  for (std::size_t step = 0; step < count; ++step) {
    enqueue(source[step], predictions + step * answers.size());
    if (step + 1 < count && stream->now() - batch_start_ < stream->batch()) continue;
    finish_batch();
    if (poll != nullptr && step + 1 < count) poll();
  }
}

template void Horde::Engine::learn(const Recording&, float*, void (*)());
template void Horde::Engine::learn(const std::span<const Transition, 1>&, float*, void (*)());

void Horde::Engine::enqueue(const Transition& transition, float* predictions) {
  const Encoder::Encoded encoded = encoder.advance(transition);
  if (steps == 0) start_for(encoded.x);
  if (std::exchange(stale, false) || encoded.jumps) stream->push(encoded.x) = {};

  const std::int64_t now = stream->now();
  float* const inputs = inputs_.data() + (now - batch_start_) * roster->panels.inputs().size();
  kernels::Tick& tick = stream->push(encoded.x_next);
  tick = {.learns = true,
          .terminates = transition.ending == Ending::terminates,
          .clears_traces = transition.ending != Ending::continues,
          .action = transition.action,
          .inverse_behaviour = roster->needs_behaviour ? 1 / transition.behaviour : 1,
          .step = steps++,
          .inputs = inputs,
          .predictions = predictions};
  const float arriving = tick.terminates ? 0 : stream->slot(now + 1).gram[0];
  set_step_sizes(tick, std::max(stream->slot(now).gram[0], arriving));

  if (!roster->leading.empty()) fill_reads();
  roster->program.run(transition, encoded.x, encoded.x_next, inputs);
}

void Horde::Engine::set_step_sizes(kernels::Tick& tick, double squared_length) {
  constexpr double kRate = 0.1;
  constexpr double kShortest = 1e-30;
  constexpr double kLongest = std::numeric_limits<float>::max();
  // Empty features say nothing about the scale.
  if (squared_length > kShortest) {
    const double length = std::min(squared_length, kLongest);
    const double reach = scales.usual > 0 ? std::min(length, 2 * scales.usual) : length;
    scales.usual = std::max((1 - 1.0 / 1024) * scales.usual, reach);
    scales.recent = std::max((1 - 1.0 / 64) * scales.recent, length);
  }
  if (scales.usual == 0) return;
  constexpr double kFall = -0.7;
  const double rate =
      settling > 0 ? kRate * std::pow(1 + static_cast<double>(steps) / settling, kFall) : kRate;
  const double step_size = rate / std::max(scales.usual, scales.recent);
  tick.step_size = static_cast<float>(step_size);
  // α β is a share of the second weights, so it must not grow as the features shrink.
  constexpr double kFastestDecay = 0.02;
  tick.second_decay = static_cast<float>(std::min(step_size, kFastestDecay));
}

/// Gives the program the answers in S and S', from the weights before this step's update.
void Horde::Engine::fill_reads() {
  const std::int64_t now = stream->now() - 1;
  Panels& panels = roster->panels;
  const std::array<float*, 2> rows{readable_.data(), readable_.data() + answers.size()};
  each_panel(roster->leading, 2, [&](kernels::Panel& panel, const kernels::Kernel& kernel) {
    kernel.learn(panel, stream->view(), now);
    kernel.answer(panel, stream->view(), stream->slot(now), rows[0]);
    kernel.answer(panel, stream->view(), stream->slot(now + 1), rows[1]);
  });
  for (const Program<float>::Read& read : roster->program.reads()) {
    const Plan::Question& question = roster->plan.questions()[read.gvf];
    std::copy_n(rows[read.next ? 1 : 0] + question.column, read.values.size(), read.values.begin());
    // What reads a frozen answer would learn from nonsense, so it freezes too.
    for (int entry = 0; entry < question.width; ++entry) {
      if (panels.frozen_at(question.column + entry) == Panels::kNotFrozen) continue;
      for (int head = 0; head < question.heads; ++head) {
        read.values[head * question.width + entry] = std::numeric_limits<float>::quiet_NaN();
      }
    }
  }
}

template <class Work>
void Horde::Engine::each_panel(const std::vector<int>& panels, std::int64_t ticks, Work work) {
  const auto run = [&](int index) {
    work(roster->panels.all()[index], roster->panels.kernel(index));
  };
  const auto count = static_cast<int>(panels.size());
  // Waking other threads takes a few microseconds.
  constexpr double kCyclesWorthSharing = 50'000;
  double cycles = 0;
  for (int i = 0; threads > 1 && count > 1 && i < count && cycles < kCyclesWorthSharing; ++i) {
    cycles += static_cast<double>(ticks) *
              tick_cost(roster->panels.all()[panels[i]],
                        active_in(stream->slot(stream->now()), encoder.map().size()));
  }
  if (cycles < kCyclesWorthSharing) {
    const NoSubnormals fast;
    for (const int index : panels) run(index);
    return;
  }
#pragma omp parallel num_threads(threads)
  {
    const NoSubnormals fast;
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < count; ++i) run(panels[i]);
  }
}

void Horde::Engine::finish_batch() {
  const std::int64_t now = stream->now();
  each_panel(roster->every_panel, now - std::exchange(batch_start_, now),
             [&](kernels::Panel& panel, const kernels::Kernel& kernel) {
               kernel.learn(panel, stream->view(), now);
             });
  bool alarm = false;
  for (kernels::Panel& panel : roster->panels.all()) alarm |= std::exchange(panel.alarm, false);
  if (alarm) list_diverged();
}

void Horde::Engine::predict(const Observations& xs, float* predictions) {
  for (std::size_t row = 0; row < xs.rows; ++row) {
    try {
      encoder.map().check(xs[row], "x");
    } catch (const InputError& error) {
      if (xs.rows == 1) throw;
      throw InputError(fmt::format("row {}: {}", row, error.what()));
    }
  }
  scout_ = encoder;
  for (std::size_t done = 0; done < xs.rows;) {
    const bool at_current = done == 0 && !stale && encoder.is_at(xs[0]);
    int count = 0;
    do {
      const std::size_t row = done + count;
      const Observation features = row == 0 ? scout_.begin(xs[row]) : scout_.observe(xs[row]);
      if (!stream) start_for(features);
      if (row > 0 || !at_current) stream->stage(features, count);
    } while (++count < stream->batch() && done + count < xs.rows);

    each_panel(roster->every_panel, count,
               [&](kernels::Panel& panel, const kernels::Kernel& kernel) {
                 for (int i = 0; i < count; ++i) {
                   const std::int64_t slot = stream->now() + (i == 0 && at_current ? 0 : 1 + i);
                   kernel.answer(panel, stream->view(), stream->slot(slot),
                                 predictions + (done + i) * answers.size());
                 }
               });
    done += count;
  }
}

}  // namespace erelong
