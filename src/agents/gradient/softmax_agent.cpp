#include "agents/gradient/softmax_agent.h"

#include <fmt/core.h>

#include "erelong/base/error.h"

namespace erelong::gradient {
namespace {

/// A gibibyte of doubles.
constexpr double kMostNumbers = 1 << 27;

class FrozenSoftmax final : public Actor {
 public:
  FrozenSoftmax(const SoftmaxPolicy& policy, const Space& space, const PolicyOptions& options)
      : policy_(&policy),
        features_(space, options.copies),
        random_(options.seed),
        chances_(space.actions) {}

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    for (std::size_t copy = 0; copy < xs.size(); ++copy) {
      choices[copy] =
          policy_->choose(features_.read(static_cast<int>(copy), xs[copy]), chances_, random_);
    }
  }
  void learn(std::span<const Step> steps) override {
    for (const Step& step : steps) features_.read_next(step);
  }
  void interrupt() override { features_.interrupt(); }

 private:
  const SoftmaxPolicy* policy_;
  FeatureReader features_;
  Random random_;
  std::vector<double> chances_;
};

/// The number of features, once it is known that a policy over them fits in memory.
int policy_rows(const Space& space, int features) {
  check_room("a linear policy", static_cast<double>(features) * space.actions,
             "use fewer features");
  return features;
}

}  // namespace

SoftmaxAgent::SoftmaxAgent(const Space& space, std::uint64_t seed, std::optional<double> discount)
    : Agent(space),
      features_(space, space.copies),
      actor_(policy_rows(space, features_.size()), space.actions),
      critic_(features_.size()),
      discount_(discount.value_or(space.discount)),
      random_(seed),
      chances_(Matrix<double>::zeros(space.copies, space.actions)) {}

[[gnu::flatten]] void SoftmaxAgent::act(std::span<const Observation> xs,
                                        std::span<Choice> choices) {
  for (std::size_t copy = 0; copy < xs.size(); ++copy) {
    const auto choose = [&](const Observation& x) {
      if (const double length = squared_length(x); length > length_) {
        length_ = length;
        inverse_length_ = 1 / length;
      }
      choices[copy] = actor_.choose(x, chances_.row(copy), random_);
    };
    unrolled(choose, features_.read(static_cast<int>(copy), xs[copy]));
  }
}

std::unique_ptr<Actor> SoftmaxAgent::policy(const PolicyOptions& options) const {
  refuse_task(options);
  return std::make_unique<FrozenSoftmax>(actor_, space(), options);
}

bool SoftmaxAgent::probabilities(const Observation& x, std::span<double> out) const {
  if (features_.map().memory_size() > 0) return false;
  FeatureBuffer buffer;
  actor_.probabilities(features_.of(x, buffer), out);
  return true;
}

std::vector<Metric> SoftmaxAgent::beliefs(const Observation& x) const {
  FeatureBuffer buffer;
  return {{"value", critic_.value(features_.of(x, buffer))}};
}

void SoftmaxAgent::carry_state(const Fields& fields) {
  features_.carry(fields.under("features"));
  actor_.carry(fields.under("actor"));
  critic_.carry(fields.under("critic"));
  fields("random", random_);
  fields("largest_error", largest_error_);
  fields("length", length_);
  inverse_length_ = length_ > 0 ? 1 / length_ : 0;
}

void check_room(std::string_view agent, double numbers, std::string_view advice) {
  if (numbers <= kMostNumbers) return;
  throw InputError(fmt::format("{} would keep {:.3g} numbers here, and the limit is {:.3g}; {}",
                               agent, numbers, kMostNumbers, advice));
}

Option discount_option(std::optional<double>& discount) {
  return {"discount", &discount, kUnitInterval, "gamma; auto is the environment's"};
}

}  // namespace erelong::gradient
