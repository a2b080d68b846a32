#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "erelong/base/options.h"
#include "erelong/base/random.h"
#include "erelong/envs/space.h"
#include "erelong/gvf/transition.h"

/// Successor features: ψ(s, a) = E[φ₁ + γ φ₂ + γ² φ₃ + ...], where φ₁ comes of taking a in s. A
/// task is a vector w with reward φ·w, so its action values are ψ·w. Every batch here is row-major.
namespace erelong::successor {

struct Sizes {
  int actions = 0;
  /// The numbers in one state.
  int state = 0;
  /// The entries of φ.
  int features = 0;
};

/// The sizes where a state is an observation and φ is the space's, or else its reward. Throws
/// InputError for more discrete states than a float can count.
Sizes sizes_of(const Space& space);

/// Answers for batches of states, which are rows of floats. It may keep scratch memory, so each
/// actor has its own, which borrows what was learned.
class StateReader {
 public:
  StateReader(const StateReader&) = delete;
  StateReader& operator=(const StateReader&) = delete;
  virtual ~StateReader() = default;

  [[nodiscard]] const Sizes& sizes() const { return sizes_; }
  /// A state for each observation. By default it is the observed numbers, or the state's index.
  virtual void encode(std::span<const Observation> xs, std::span<float> states);

 protected:
  explicit StateReader(Sizes sizes) : sizes_(sizes) {}

 private:
  Sizes sizes_;
};

/// Stored successor features of several policies.
class SuccessorLibrary : public StateReader {
 public:
  [[nodiscard]] virtual int policies() const = 0;
  /// ψ_j(s, a) as states × policies × actions × features. It lasts until the next call.
  virtual std::span<const float> psi(std::span<const float> states) = 0;

 protected:
  using StateReader::StateReader;
};

/// Generalised policy improvement (Barreto et al. 2017) in one state: values[a] = max_j ψ_j(a)·w,
/// for `psi` as policies × actions × features. `sources`, unless it is empty, gets each j.
void gpi(std::span<const float> psi, std::span<const float> task, std::span<float> values,
         std::span<std::int32_t> sources = {});

/// The index of the largest value, drawn evenly among ties. A NaN never beats a number.
int best_action(std::span<const float> values, Random& random);

/// Where a model writes its predictions, a row for each step.
struct Arrivals {
  std::span<float> states;
  std::span<float> phi;
  /// The probability that the episode terminates on arrival. The arrival's φ still counts.
  std::span<float> stop;
};

/// What a planner rolls forward.
class Model : public StateReader {
 public:
  /// One step from each state under its own action.
  virtual void step(std::span<const float> states, std::span<const std::int32_t> actions,
                    const Arrivals& out, Random& random) = 0;
  /// One step from each state under every action, in row `state * actions + action`. Override it
  /// where the actions can share work.
  virtual void expand(std::span<const float> states, const Arrivals& out, Random& random);
  /// The same states as a library reads them. They last until the next call.
  virtual std::span<const float> for_library(std::span<const float> states) { return states; }

  /// Whether `step` draws from its generator.
  [[nodiscard]] virtual bool stochastic() const { return false; }
  /// Paths merge when their states round to the same multiples of this; at 0, when they are equal.
  [[nodiscard]] virtual float tolerance() const { return 0; }

 protected:
  using StateReader::StateReader;

 private:
  std::vector<float> repeated_;
  std::vector<std::int32_t> every_action_;
};

/// The space's own dynamics as a model. Throws InputError when it has none, and `encode` does when
/// an observation does not tell the state.
std::unique_ptr<Model> true_model(const Space& space, float tolerance = 1e-4F);

/// The settings that every planning agent shares.
struct Search {
  int depth = 6;
  int beam = 4;
  int rollouts = 4;
  int shared_beam = 0;

  Options options();
};

/// The paths under way, an entry or a row for each.
struct Paths {
  /// As a library reads them.
  std::span<const float> states;
  std::span<const std::int32_t> roots;
  std::span<const std::int32_t> first_actions;
};

/// Writes the next action of each path.
using RolloutPolicy = std::function<void(const Paths&, std::span<std::int32_t> actions, Random&)>;

RolloutPolicy repeat_first_action();
/// GPI over a library, which it borrows, for one task or a task for each root.
RolloutPolicy follow_gpi(SuccessorLibrary& library, std::vector<float> tasks);

/// What to plan for. It borrows the tasks and the tail.
struct Query {
  Search search{};
  double discount = 0.95;
  /// One w for all roots, or one for each.
  std::span<const float> tasks{};
  /// When given, it chooses every action after the first, the tail's too, and nothing is searched.
  RolloutPolicy policy{};
  /// Closes each path with GPI: this is h-GPI (Alegre et al. 2023), and depth 0 is plain GPI. Its
  /// features may be just the first of the model's.
  SuccessorLibrary* tail = nullptr;
  /// A discount for each state reached, in place of `discount`.
  std::function<void(std::span<const float> states, std::span<float> discounts)> continuation{};
};

/// The best path found for each first action. It lasts until the planner's next call.
struct Lookahead {
  /// Roots × actions × features.
  std::span<const float> psi;
  /// Roots × actions: ψ·w. It is −∞ for an action that a shared beam dropped.
  std::span<const float> values;
};

/// Dynamic successor features (Tasfi, Santana and Capretz): with c₀ = 1 and
/// c_{j+1} = c_j γ (1 − stop_{j+1}),
///
///     ψ(s, a) = Σ_{j < depth} c_j φ_{j+1}  +  c_depth ψ_tail(x_depth)
///
/// All roots share one model call for each step of depth, and two if the model is stochastic: the
/// steps that a beam keeps are then drawn again, so that it does not keep their luck. Once it has
/// seen its largest batch it allocates nothing.
class Planner {
 public:
  /// The most numbers that one step of a search may hold.
  static constexpr std::size_t kMostNumbers = std::size_t{1} << 27;

  Planner();
  Planner(Planner&&) noexcept;
  Planner& operator=(Planner&&) noexcept;
  ~Planner();

  /// `roots` are states of the model. Ties are broken by `random`. Throws InputError for sizes
  /// that disagree, and for a search that outgrows `kMostNumbers`.
  Lookahead plan(Model& model, std::span<const float> roots, const Query& query, Random& random);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace erelong::successor
