#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>

#include "cli/verb.h"
#include "erelong/base/error.h"
#include "erelong/base/random.h"
#include "erelong/linear/horde.h"

namespace erelong::cli {
namespace {

/// GVFs ask about each signal at these continuations.
constexpr std::array kContinuations{0.0, 0.8, 0.95, 0.9875};

/// The share of the active features that are drawn anew at each step.
constexpr double kRedrawn = 0.2;

struct Shape {
  int gvfs;
  int features;
  /// 0 for dense features.
  int active;
};

/// Random transitions of one shape.
class Stream {
 public:
  Stream(const Shape& shape, std::size_t steps, Random& random) : shape_(shape), steps_(steps) {
    const std::size_t width = shape.active > 0 ? shape.active : shape.features;
    constexpr double kMostNumbers = 1e9;
    if (static_cast<double>(steps + 1) * static_cast<double>(width + shape.gvfs) +
            static_cast<double>(shape.gvfs) * shape.features >
        kMostNumbers) {
      throw InputError("the shape needs over 4 GB; lower --steps, --gvfs or --features");
    }
    for (std::size_t i = 0; i < (steps + 1) * width; ++i) {
      if (shape.active == 0) {
        values_.push_back(static_cast<float>(random.normal()));
      } else if (i >= width && random.uniform() >= kRedrawn) {
        indexes_.push_back(indexes_[i - width]);
      } else {
        // As in tile coding, each active feature comes from a block of its own.
        const int block = shape.features / shape.active;
        indexes_.push_back(static_cast<int>(i % width) * block + random.below(block));
      }
    }
    signals_.resize(steps * ((shape.gvfs - 1) / kContinuations.size() + 1));
    for (float& value : signals_) value = static_cast<float>(random.normal());
  }

  [[nodiscard]] Recording recording() const {
    const Observation data = shape_.active > 0 ? Observation(indexes_) : Observation(values_);
    return {.xs = {.data = data, .rows = steps_ + 1}, .signals = signals_};
  }

 private:
  Shape shape_;
  std::size_t steps_;
  std::vector<float> values_;
  std::vector<std::int32_t> indexes_;
  std::vector<float> signals_;
};

template <class Work>
double microseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

class Bench final : public Verb {
 public:
  [[nodiscard]] std::string_view name() const override { return "bench"; }
  [[nodiscard]] std::string_view help() const override { return "Time the Horde on this machine"; }

  Options options() override {
    return {
        {"gvfs", &gvfs_, {.low = 0, .high = 1e6}, "the number of GVFs; 0 times three usual shapes"},
        {"features", &features_, {.low = 1}, "the number of features"},
        {"active", &active_, kNotNegative, "the active binary features; 0 for dense ones"},
        {"steps", &steps_, {.low = 1}, "the transitions to time"},
        {"rule", &rule_, {}, "a rule that `list` shows, such as 'td(trace_decay=0.8)'"},
        seed_option(seed_),
        threads_option(threads_),
    };
  }

  int run(const Context& context) override {
    if (active_ > features_) throw InputError("--active must not be more than --features");
    if (gvfs_ == 0 && (features_ != kFeatures || active_ != 0)) {
      throw InputError("a shape of your own needs --gvfs too");
    }
    const std::vector<Shape> shapes =
        gvfs_ > 0 ? std::vector<Shape>{{gvfs_, features_, active_}}
                  : std::vector<Shape>{{2160, 6065, 457}, {1024, 32, 0}, {16, 32, 0}};
    Report::Table table{
        {"gvfs", "features", "active", "threads", "replay", "call_median", "call_p99", "diverged"}};
    for (const Shape& shape : shapes) table.rows.push_back(measure(shape));
    Report report;
    report.add("instruction_set", std::string(instruction_set()));
    report.add("rule", to_string(parse_rule(rule_)));
    report.add_table("microseconds_per_transition", std::move(table));
    report.print(context.out, context.json);
    return diverged_ ? kDiverged : kSuccess;
  }

 private:
  static constexpr int kFeatures = 32;

  std::vector<Report::Value> measure(const Shape& shape) {
    Random random(seed_);
    const Stream stream(shape, steps_, random);
    const Recording recording = stream.recording();
    std::vector<Gvf> gvfs;
    gvfs.reserve(shape.gvfs);
    for (int i = 0; i < shape.gvfs; ++i) {
      const auto [index, horizon] = std::div(i, static_cast<int>(kContinuations.size()));
      gvfs.push_back({fmt::format("q{}", i), signal(index), kContinuations[horizon]});
    }
    Horde horde(std::move(gvfs), shape.features, parse_rule(rule_), {.threads = threads_});

    std::vector<float> predictions(recording.size() * shape.gvfs);
    // The first pass pays for touching the memory.
    horde.replay(recording, predictions);
    const double replay = microseconds([&] { horde.replay(recording, predictions); }) / steps_;
    std::vector<double> calls(recording.size());
    for (std::size_t step = 0; step < calls.size(); ++step) {
      const Transition transition = recording[step];
      calls[step] = microseconds([&] { horde.learn(transition); });
    }
    std::ranges::sort(calls);
    diverged_ = diverged_ || !horde.diverged().empty();
    return {std::int64_t{shape.gvfs},
            std::int64_t{shape.features},
            std::int64_t{shape.active > 0 ? shape.active : shape.features},
            std::int64_t{horde.threads()},
            replay,
            calls[calls.size() / 2],
            calls[calls.size() * 99 / 100],
            static_cast<std::int64_t>(horde.diverged().size())};
  }

  int gvfs_ = 0;
  int features_ = kFeatures;
  int active_ = 0;
  int steps_ = 2000;
  std::string rule_ = "td";
  int seed_ = 0;
  int threads_ = 1;
  bool diverged_ = false;
};

}  // namespace

std::unique_ptr<Verb> bench_verb() { return std::make_unique<Bench>(); }

}  // namespace erelong::cli
