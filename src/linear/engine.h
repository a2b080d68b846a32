#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "erelong/gvf/program.h"
#include "erelong/linear/horde.h"
#include "linear/encoder.h"
#include "linear/feature_stream.h"
#include "linear/panels.h"

namespace erelong {

/// A set of GVFs with all that is built from it. Adding or removing a GVF makes a new one.
struct Roster {
  Roster(Plan planned, std::vector<Member> listed, Panels packed);
  /// With nothing learned, at slot `now`.
  static Roster fresh(Plan plan, std::vector<Member> members, std::int64_t now);

  Plan plan;
  std::vector<Member> members;
  Panels panels;
  Program<float> program;
  Program<float> guard;

  std::vector<int> every_panel;
  /// The panels whose answers some signal reads. They keep up step by step; the others lag by up
  /// to a batch, and catch up one at a time.
  std::vector<int> leading;
  /// The first GVF that needs the behaviour's probability.
  std::optional<int> needs_behaviour;
  int signals;
};

/// Running figures of the stream, from which the automatic step sizes follow.
struct Scales {
  /// The largest recent x·x. This one fades slowly, and at most doubles in a step.
  double usual = 0;
  /// This one rises at once and fades quickly, so that one wild observation is soon forgotten.
  double recent = 0;
};

/// The inside of a Horde. horde.cpp has its life cycle, engine.cpp its steps, and
/// horde_checkpoint.cpp its saved state.
class Horde::Engine {
 public:
  Engine(FeatureMap features, std::optional<Rule> rule, Roster first);

  /// `source[t]` is a Transition, for t below `source.size()`.
  template <class Source>
  void learn(const Source& source, float* predictions, void (*poll)());
  void predict(const Observations& xs, float* predictions);

  /// Switches to other GVFs. Those with a name in the old roster keep what they have learned.
  void replace(std::vector<Gvf> gvfs, std::vector<Member> members);
  void list_diverged();

  /// Starts a stream at slot `now`, and makes room for its batches.
  void start(FeatureStream::Shape shape, std::int64_t now);
  /// Null until a transition has been learned.
  [[nodiscard]] const kernels::Stream* history() const {
    return steps > 0 ? &stream->view() : nullptr;
  }

  Encoder encoder;
  std::optional<Rule> default_rule;
  std::optional<Rule> off_policy_rule;
  double settling = 0;
  std::unique_ptr<Roster> roster;
  std::unique_ptr<FeatureStream> stream;
  Scales scales;
  std::int64_t steps = 0;
  /// Weights were set, so the panels' values of the current slot are out of date.
  bool stale = false;
  int threads = 1;
  std::vector<Divergence> diverged;
  std::vector<float> answers;

 private:
  template <class Source>
  void check_all(const Source& source);
  void check(const Transition& transition, bool first);
  void start_for(const Observation& features);
  void enqueue(const Transition& transition, float* predictions);
  void fill_reads();
  void set_step_sizes(kernels::Tick& tick, double squared_length);
  template <class Work>
  void each_panel(const std::vector<int>& panels, std::int64_t ticks, Work work);
  void finish_batch();

  /// A copy of the encoder, for looking ahead without moving it.
  Encoder scout_;
  /// A row for each tick of a batch, which began at slot `batch_start_`.
  std::vector<float> inputs_;
  std::int64_t batch_start_ = 0;
  /// The leading panels' answers in S and in S'.
  std::vector<float> readable_;
};

}  // namespace erelong
