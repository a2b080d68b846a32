#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/base/matrix.h"
#include "erelong/gvf/plan.h"
#include "erelong/gvf/transition.h"
#include "erelong/linear/feature_map.h"
#include "erelong/linear/recording.h"
#include "erelong/linear/rules.h"

namespace erelong {

struct HordeOptions {
  /// Names for the signals of a transition, in order.
  std::vector<Channel> signals{};
  /// The number of actions. Action values, and policies over all actions, need it.
  int actions = 0;
  /// 0 means one for each core. Results do not depend on it.
  int threads = 1;
  /// Automatic step sizes fall as (1 + steps / settling)^-0.7, so that answers converge on a stream
  /// that does not change. With 0 they stay, and answers follow one that does.
  double settling = 0;
  /// Takes the place of Tdrc as the default for a GVF with a target policy.
  std::optional<Rule> off_policy_rule{};
};

/// A GVF that has stopped learning.
struct Divergence {
  std::string gvf;
  /// The number of transitions that the Horde had learned before the one that froze it.
  std::int64_t step;
};

/// Learns linear answers to many GVFs at once, online, from one stream and one set of features.
///
/// Predictions are `plan().columns()` numbers, in the order of the GVFs. A call that throws leaves
/// the Horde as it was. The same transitions give the same bits, however they are cut into calls
/// and wherever the Horde is saved and loaded. After the first transition a step allocates nothing,
/// unless it has more active features than any before. One thread may call at a time.
class Horde {
 public:
  /// Without a rule, a GVF with a target policy gets Tdrc and any other gets TrueOnlineTd.
  Horde(std::vector<Gvf> gvfs, FeatureMap features, std::optional<Rule> rule = {},
        HordeOptions options = {});
  Horde(Horde&&) noexcept;
  Horde& operator=(Horde&&) noexcept;
  ~Horde();

  /// Learns one transition. Returns the predictions for its `x`, made before the update; they
  /// last until the next call.
  std::span<const float> learn(const Transition& transition);
  /// The same for a stream with no episodes and no actions.
  std::span<const float> learn(const Observation& x, std::span<const float> signals,
                               const Observation& x_next);

  /// Learns every transition in order, and writes a row of predictions for each. `poll` is called
  /// between batches of transitions; if it throws, the transitions so far stay learned.
  void replay(const Recording& recording, std::span<float> predictions, void (*poll)() = nullptr);
  Matrix<float> replay(const Recording& recording);
  Matrix<float> replay(const Observations& xs, std::span<const float> signals);

  /// The predictions for `x`, which last until the next call. Nothing is learned.
  std::span<const float> predict(const Observation& x);
  /// A row of predictions for each row of `xs`, read as a stream that goes on from the last step.
  void predict(const Observations& xs, std::span<float> predictions);

  /// New GVFs start from zero weights and traces, with `rule` or else the Horde's own.
  void add(std::vector<Gvf> gvfs, std::optional<Rule> rule = {});
  /// Refuses to remove a GVF that a remaining one reads.
  void remove(std::span<const std::string> names);

  /// The GVFs frozen because a TD error was not finite or passed 1e15. Each entry of a vector GVF
  /// freezes by itself. A frozen GVF keeps answering from its last weights.
  [[nodiscard]] const std::vector<Divergence>& diverged() const;
  /// Lets frozen GVFs learn again, from the weights that they have.
  void thaw(std::span<const std::string> names);

  /// A row for each feature, and a column for each of the GVF's predictions.
  [[nodiscard]] Matrix<float> weights(std::string_view name) const;
  void set_weights(std::string_view name, const Matrix<float>& weights);

  [[nodiscard]] const Plan& plan() const;
  [[nodiscard]] const FeatureMap& features() const;
  [[nodiscard]] const Rule& rule(std::string_view name) const;
  /// The number of transitions learned.
  [[nodiscard]] std::int64_t steps() const;
  [[nodiscard]] int threads() const;
  void set_threads(int threads);

  static constexpr std::string_view kKind = "horde";
  void save(const std::filesystem::path& path) const;
  static Horde load(const std::filesystem::path& path);
  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  static Horde load(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  class Engine;
  explicit Horde(std::unique_ptr<Engine> engine);
  std::unique_ptr<Engine> engine_;
};

/// The vector instructions in use: "avx512", "avx2" or "baseline". It is the widest set that the
/// processor has, unless the environment variable ERELONG_SIMD names a narrower one.
std::string_view instruction_set();

}  // namespace erelong
