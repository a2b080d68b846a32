#include "erelong/agents/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "agents/successor/rows.h"
#include "erelong/base/error.h"

namespace erelong::successor {
namespace {

constexpr float kUnreached = -std::numeric_limits<float>::infinity();

struct Path {
  /// The discounted reward so far, and the weight of the next.
  float value;
  float weight;
  std::int32_t root;
  /// Which rollout of which root: root × rollouts + rollout.
  std::int32_t trial;
  std::int32_t first_action;
};

/// The paths of one depth, in order of trial, and of first action unless the beam is shared.
struct Layer {
  std::vector<Path> paths;
  std::vector<float> states;
  std::vector<float> psi;
};

/// A path, one step longer.
struct Candidate {
  /// Orders as the value does, with random bits below it to break ties.
  std::uint64_t rank;
  std::int32_t parent;
  /// Its row among the arrivals.
  std::int32_t row;

  bool operator<(const Candidate& other) const { return rank < other.rank; }
};

std::uint64_t rank_of(float value, Random& random) {
  const auto bits = std::bit_cast<std::uint32_t>(std::max(kUnreached, value + 0.0F));
  const std::uint32_t ordered = (bits >> 31) != 0 ? ~bits : bits | 0x80000000U;
  return std::uint64_t{ordered} << 32 | random.bits() >> 32;
}

/// Which candidate holds each state. Clearing it takes no time.
class Claims {
 public:
  void clear(std::size_t most) {
    mask_ = std::bit_ceil(2 * most) - 1;
    room_in(slots_, mask_ + 1);
    ++round_;
  }

  /// The holder of a state, who is `holder` if there was none.
  std::size_t claim(std::uint64_t state, std::size_t holder) {
    for (std::size_t at = state & mask_;; at = (at + 1) & mask_) {
      Slot& slot = slots_[at];
      if (slot.round != round_) slot = {state, round_, holder};
      if (slot.state == state) return slot.holder;
    }
  }

 private:
  struct Slot {
    std::uint64_t state;
    std::uint64_t round;
    std::size_t holder;
  };

  std::vector<Slot> slots_;
  std::size_t mask_ = 0;
  std::uint64_t round_ = 0;
};

void check_query(const Sizes& sizes, std::size_t numbers, const Query& query) {
  const std::size_t roots = numbers / sizes.state;
  const std::size_t features = sizes.features;
  const Search& search = query.search;
  if (roots == 0 || roots * sizes.state != numbers) {
    throw InputError(
        fmt::format("the roots hold {} numbers, but a state has {}", numbers, sizes.state));
  }
  if (query.tasks.size() != features && query.tasks.size() != roots * features) {
    throw InputError(fmt::format("the tasks hold {} weights; give {}, or that many for each root",
                                 query.tasks.size(), features));
  }
  if (!(query.discount >= 0 && query.discount <= 1)) {
    throw InputError(fmt::format("discount is {}; it must lie in [0, 1]", query.discount));
  }
  if (search.depth < (query.tail == nullptr ? 1 : 0) || search.beam < 0 || search.rollouts < 1) {
    throw InputError(
        "a search needs depth of at least 1 (or 0 with a tail), beam of at least 0 and rollouts of "
        "at least 1");
  }
  if (query.tail != nullptr && (query.tail->sizes().actions != sizes.actions ||
                                query.tail->sizes().features > sizes.features)) {
    throw InputError("the tail must have the model's actions, and no features that it lacks");
  }
}

}  // namespace

Options Search::options() {
  return {
      {"depth", &depth, {0, 10'000}, "model steps in a plan; 0 needs a tail"},
      {"beam", &beam, {0, 1 << 24}, "paths kept; 1 is the greedy rollout, 0 is exact search"},
      {"rollouts", &rollouts, {1, 10'000}, "plans averaged when the model is stochastic"},
      {"shared_beam", &shared_beam, {0, 1}, "1: one beam for all first actions, not one for each"},
  };
}

class Planner::Work {
 public:
  Lookahead plan(Model& model, std::span<const float> roots, const Query& query, Random& random) {
    model_ = &model;
    query_ = &query;
    random_ = &random;
    actions_ = model.sizes().actions;
    width_ = model.sizes().state;
    features_ = model.sizes().features;
    const int depth = query.search.depth;
    rollouts_ = model.stochastic() && depth > 0 ? query.search.rollouts : 1;
    // A mean over rollouts needs a value for every first action in each.
    shared_ = query.search.shared_beam != 0 && rollouts_ == 1 && !query.policy;
    scale_ = model.tolerance() > 0 ? 1 / model.tolerance() : 0;

    start(roots);
    for (int step = 0; step < depth && !now_.paths.empty(); ++step) {
      const bool ends = step + 1 == depth && query.tail == nullptr;
      branch(step == 0);
      prune(step == 0, ends ? 1 : query.search.beam);
      if (step > 0 && fan_ > 1 && model.stochastic()) draw_again();
      extend(step == 0, ends);
    }
    if (!now_.paths.empty()) close(depth == 0);
    return average();
  }

 private:
  [[nodiscard]] std::span<const float> task(const Path& path) const {
    return task_at(query_->tasks, path.root, features_);
  }
  [[nodiscard]] std::span<const float> states() const {
    return {now_.states.data(), now_.paths.size() * width_};
  }
  [[nodiscard]] float value_after(const Path& path, std::size_t row) const {
    return path.value + path.weight * worth(&phi_[row * features_], task(path));
  }

  void check_size(std::size_t rows) const {
    if (rows * (width_ + features_ + 16) <= kMostNumbers) return;
    throw InputError(fmt::format(
        "the search grew to {} paths, too many to hold; lower its depth or give it a narrower beam",
        rows));
  }

  Arrivals arrivals(std::size_t rows) {
    check_size(rows);
    return {room_in(reached_, rows * width_), room_in(phi_, rows * features_),
            room_in(stop_, rows)};
  }

  void start(std::span<const float> roots) {
    const std::size_t trials = roots.size() / width_ * rollouts_;
    check_size(trials * actions_);
    now_.paths.clear();
    room_in(now_.states, trials * width_);
    for (std::size_t trial = 0; trial < trials; ++trial) {
      const auto root = static_cast<std::int32_t>(trial / rollouts_);
      now_.paths.push_back({0, 1, root, static_cast<std::int32_t>(trial), 0});
      std::ranges::copy(row_of(roots, root, width_), &now_.states[trial * width_]);
    }
    std::ranges::fill(room_in(now_.psi, trials * features_), 0.0F);
    values_.assign(trials * actions_, kUnreached);
    psi_.assign(trials * actions_ * features_, 0);
  }

  /// The given policy's action on each path.
  std::span<const std::int32_t> ask_policy() {
    const std::size_t count = now_.paths.size();
    const std::span<std::int32_t> roots = room_in(roots_, count);
    const std::span<std::int32_t> first_actions = room_in(first_actions_, count);
    for (std::size_t i = 0; i < count; ++i) {
      roots[i] = now_.paths[i].root;
      first_actions[i] = now_.paths[i].first_action;
    }
    const std::span<std::int32_t> taken = room_in(taken_, count);
    query_->policy({model_->for_library(states()), roots, first_actions}, taken, *random_);
    for (const std::int32_t action : taken) {
      if (action >= 0 && static_cast<std::size_t>(action) < actions_) continue;
      throw InputError(fmt::format("the rollout policy chose action {} of {}", action, actions_));
    }
    return taken;
  }

  void branch(bool first) {
    const bool follows = query_->policy && !first;
    fan_ = follows ? 1 : actions_;
    const Arrivals out = arrivals(now_.paths.size() * fan_);
    if (follows) {
      model_->step(states(), ask_policy(), out, *random_);
    } else {
      model_->expand(states(), out, *random_);
    }
  }

  /// Fills `kept_` with the best candidates of each set of rivals.
  void prune(bool first, std::size_t beam) {
    kept_.clear();
    const auto count = static_cast<std::int32_t>(now_.paths.size());
    const auto fan = static_cast<std::int32_t>(fan_);
    if (fan == 1 || (first && !shared_)) {
      for (std::int32_t row = 0; row < count * fan; ++row) kept_.push_back({0, row / fan, row});
      return;
    }
    for (std::int32_t parent = 0; parent < count;) {
      const Path& leader = now_.paths[parent];
      rivals_.clear();
      for (; parent < count; ++parent) {
        const Path& path = now_.paths[parent];
        if (path.trial != leader.trial) break;
        if (!shared_ && path.first_action != leader.first_action) break;
        for (std::int32_t row = parent * fan; row < (parent + 1) * fan; ++row) {
          rivals_.push_back({rank_of(value_after(path, row), *random_), parent, row});
        }
      }
      keep_best(beam);
    }
  }

  void keep_best(std::size_t beam) {
    if (beam == 1) return kept_.push_back(*std::max_element(rivals_.begin(), rivals_.end()));
    if (beam == 0 || beam >= rivals_.size()) {
      claims_.clear(rivals_.size());
      for (const Candidate& candidate : rivals_) keep(candidate);
      return;
    }
    // Best first, so that only the few that may stay are hashed.
    claims_.clear(beam);
    const std::size_t full = kept_.size() + beam;
    std::make_heap(rivals_.begin(), rivals_.end());
    for (auto end = rivals_.end(); end != rivals_.begin() && kept_.size() < full; --end) {
      keep(rivals_.front());
      std::pop_heap(rivals_.begin(), end);
    }
  }

  /// Of the paths that reach one state and go on, only the best can matter.
  void keep(const Candidate& candidate) {
    if (stop_[candidate.row] >= 1) return kept_.push_back(candidate);
    const std::span<const float> state(&reached_[candidate.row * width_], width_);
    const std::size_t holder = claims_.claim(fingerprint(state, scale_), kept_.size());
    if (holder == kept_.size()) {
      kept_.push_back(candidate);
    } else if (kept_[holder] < candidate) {
      kept_[holder] = candidate;
    }
  }

  void draw_again() {
    const std::span<float> from = room_in(next_.states, kept_.size() * width_);
    const std::span<std::int32_t> taken = room_in(taken_, kept_.size());
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      std::ranges::copy(row_of(states(), kept_[i].parent, width_), &from[i * width_]);
      taken[i] = static_cast<std::int32_t>(kept_[i].row % fan_);
      kept_[i].row = static_cast<std::int32_t>(i);
    }
    model_->step(from, taken, arrivals(kept_.size()), *random_);
  }

  /// Makes the kept candidates the paths under way, but for those that end here.
  void extend(bool first, bool ends) {
    next_.paths.clear();
    room_in(next_.states, kept_.size() * width_);
    room_in(next_.psi, kept_.size() * features_);
    for (const Candidate& candidate : kept_) {
      Path path = now_.paths[candidate.parent];
      const std::size_t row = candidate.row;
      const std::size_t at = next_.paths.size();
      if (first) path.first_action = static_cast<std::int32_t>(row % actions_);
      path.value = value_after(path, row);
      const float* before = &now_.psi[candidate.parent * features_];
      float* psi = &next_.psi[at * features_];
      for (std::size_t k = 0; k < features_; ++k) {
        psi[k] = before[k] + path.weight * phi_[row * features_ + k];
      }
      if (ends || stop_[row] >= 1) {
        finish(path, psi);
        continue;
      }
      path.weight *= 1 - stop_[row];
      next_.paths.push_back(path);
      for (std::size_t k = 0; k < width_; ++k) {
        next_.states[at * width_ + k] = reached_[row * width_ + k];
      }
    }
    std::swap(now_, next_);
    discount();
  }

  void discount() {
    const std::span<float> discounts = room_in(stop_, now_.paths.size());
    std::ranges::fill(discounts, static_cast<float>(query_->discount));
    if (query_->continuation && !discounts.empty()) query_->continuation(states(), discounts);
    for (std::size_t i = 0; i < discounts.size(); ++i) now_.paths[i].weight *= discounts[i];
  }

  void finish(const Path& path, const float* psi) {
    const std::size_t slot = path.trial * actions_ + path.first_action;
    if (!(path.value > values_[slot])) return;
    values_[slot] = path.value;
    std::copy_n(psi, features_, &psi_[slot * features_]);
  }

  /// Adds the tail to each path. At the roots, every action has its own.
  void close(bool at_roots) {
    const bool follows = query_->policy && !at_roots;
    if (follows) ask_policy();
    const std::size_t known = query_->tail->sizes().features;
    const std::size_t block = query_->tail->policies() * actions_ * known;
    const std::span<const float> stored = query_->tail->psi(model_->for_library(states()));
    const std::span<float> values = room_in(tail_values_, actions_);
    const std::span<std::int32_t> sources = room_in(tail_sources_, actions_);
    const std::span<float> sum = room_in(tail_sum_, features_);
    for (std::size_t i = 0; i < now_.paths.size(); ++i) {
      const std::span<const float> psi = row_of(stored, i, block);
      gpi(psi, task(now_.paths[i]).first(known), values, sources);
      const auto close_with = [&](int action) {
        Path path = now_.paths[i];
        if (at_roots) path.first_action = action;
        path.value += path.weight * values[action];
        const std::span<const float> rest = row_of(psi, sources[action] * actions_ + action, known);
        std::copy_n(&now_.psi[i * features_], features_, sum.begin());
        for (std::size_t k = 0; k < known; ++k) sum[k] += path.weight * rest[k];
        finish(path, sum.data());
      };
      if (at_roots) {
        for (int action = 0; action < std::ssize(values); ++action) close_with(action);
      } else {
        close_with(follows ? taken_[i] : best_action(values, *random_));
      }
    }
  }

  /// Replaces the rollouts of each root, `width` numbers each, by their mean.
  std::span<const float> mean(std::span<float> numbers, std::size_t width) const {
    const std::size_t roots = numbers.size() / (width * rollouts_);
    for (std::size_t root = 0; root < roots && rollouts_ > 1; ++root) {
      for (std::size_t k = 0; k < width; ++k) {
        double sum = 0;
        for (std::size_t i = 0; i < rollouts_; ++i)
          sum += numbers[(root * rollouts_ + i) * width + k];
        numbers[root * width + k] = static_cast<float>(sum / static_cast<double>(rollouts_));
      }
    }
    return numbers.first(roots * width);
  }

  Lookahead average() { return {mean(psi_, actions_ * features_), mean(values_, actions_)}; }

  Model* model_ = nullptr;
  const Query* query_ = nullptr;
  Random* random_ = nullptr;
  std::size_t actions_ = 0;
  std::size_t width_ = 0;
  std::size_t features_ = 0;
  std::size_t rollouts_ = 1;
  /// The arrivals of each path in this step.
  std::size_t fan_ = 1;
  bool shared_ = false;
  float scale_ = 0;

  Layer now_;
  Layer next_;
  std::vector<float> reached_;
  std::vector<float> phi_;
  std::vector<float> stop_;
  std::vector<Candidate> rivals_;
  std::vector<Candidate> kept_;
  Claims claims_;
  std::vector<std::int32_t> roots_;
  std::vector<std::int32_t> first_actions_;
  std::vector<std::int32_t> taken_;
  std::vector<float> tail_values_;
  std::vector<std::int32_t> tail_sources_;
  std::vector<float> tail_sum_;
  /// The best finished path of each trial and first action.
  std::vector<float> values_;
  std::vector<float> psi_;
};

Planner::Planner() : work_(std::make_unique<Work>()) {}
Planner::Planner(Planner&&) noexcept = default;
Planner& Planner::operator=(Planner&&) noexcept = default;
Planner::~Planner() = default;

Lookahead Planner::plan(Model& model, std::span<const float> roots, const Query& query,
                        Random& random) {
  check_query(model.sizes(), roots.size(), query);
  return work_->plan(model, roots, query, random);
}

}  // namespace erelong::successor
