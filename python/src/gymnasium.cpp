#include "gymnasium.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "observation_table.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

constexpr const char* kSeen = "the environment's observation";

/// Turns an observation of Gymnasium's into ours, as a Layout of erelong/_spaces.py says.
class LayoutReader {
 public:
  explicit LayoutReader(nb::handle layout)
      : convert_(nb::getattr(layout, "convert")),
        shape_(nb::cast<std::vector<std::size_t>>(layout.attr("shape"))),
        starts_(nb::cast<std::vector<std::int64_t>>(layout.attr("starts"))),
        counts_(nb::cast<std::vector<std::int64_t>>(layout.attr("counts"))) {}

  void read(nb::handle raw, ObservationTable& table, std::size_t row) const {
    const nb::object seen = convert_.is_none() ? nb::borrow(raw) : convert_(raw);
    if (!counts_.empty()) {
      std::int64_t digit = 0;
      const std::int32_t state = PyLong_Check(seen.ptr()) && nb::try_cast(seen, digit)
                                     ? number({&digit, 1})
                                     : number(Array<std::int64_t>(seen, kSeen).data());
      return table.set(row, std::span(&state, 1));
    }
    const Array<float> values(seen, kSeen);
    bool fits = values.dimensions() == std::ssize(shape_);
    for (int axis = 0; fits && axis < values.dimensions(); ++axis) {
      fits = values.shape(axis) == shape_[axis];
    }
    if (!fits) {
      throw InputError(fmt::format("{} has shape {}, but its space has {}", kSeen,
                                   nb::repr(values.object().attr("shape")).c_str(),
                                   nb::repr(nb::tuple(nb::cast(shape_))).c_str()));
    }
    table.set(row, values.data());
    check_finite(table[row].values, kSeen);
  }

 private:
  [[nodiscard]] std::int32_t number(std::span<const std::int64_t> digits) const {
    if (digits.size() != counts_.size()) {
      throw InputError(fmt::format("{} has {} numbers, but its space has {}", kSeen, digits.size(),
                                   counts_.size()));
    }
    std::int64_t state = 0;
    for (std::size_t i = 0; i < digits.size(); ++i) {
      const std::int64_t digit = digits[i];
      const std::int64_t last = starts_[i] + (counts_[i] - 1);
      if (digit < starts_[i] || digit > last) {
        throw InputError(fmt::format("{} holds {}, outside its space's [{}, {}]", kSeen, digit,
                                     starts_[i], last));
      }
      state = state * counts_[i] + (digit - starts_[i]);
    }
    return static_cast<std::int32_t>(state);
  }

  nb::handle convert_;
  std::vector<std::size_t> shape_;
  std::vector<std::int64_t> starts_;
  std::vector<std::int64_t> counts_;
};

nb::tuple expect_tuple(nb::object result, std::size_t size) {
  if (!nb::isinstance<nb::tuple>(result) || nb::len(result) != size) {
    throw InputError(size == 2 ? "the environment's reset must return (observation, info)"
                               : "the environment's step must return (observation, reward, "
                                 "terminated, truncated, info)");
  }
  return nb::steal<nb::tuple>(result.release());
}

bool is_true(nb::handle flag) { return static_cast<bool>(nb::bool_(flag)); }

/// It holds the Link, and borrows what the Link holds, so that Python's collector sees one edge.
class GymnasiumEnvironment final : public Environment {
 public:
  explicit GymnasiumEnvironment(nb::object link)
      : Environment(nb::cast<Space>(link.attr("space"))),
        link_(std::move(link)),
        envs_(nb::getattr(link_, "envs")),
        phi_(nb::getattr(link_, "phi")),
        step_name_(nb::steal(PyUnicode_InternFromString("step"))),
        reader_(link_.attr("layout")),
        mode_(mode_of(nb::cast<std::string>(link_.attr("mode")))),
        first_action_(nb::cast<std::int64_t>(link_.attr("first_action"))),
        vector_reward_(nb::cast<bool>(link_.attr("vector_reward"))),
        copies_(space().copies),
        current_(space(), copies_),
        left_(current_),
        reached_(current_),
        signals_(Matrix<float>::zeros(copies_, space().signal_count())),
        observations_(current_.all()),
        raw_(copies_),
        restarting_(copies_) {
    steps_.reserve(copies_);
  }

  GymnasiumEnvironment(const GymnasiumEnvironment&) = delete;
  GymnasiumEnvironment& operator=(const GymnasiumEnvironment&) = delete;
  ~GymnasiumEnvironment() override {
    const nb::gil_scoped_acquire interpreter;
    raw_.clear();
    step_name_.reset();
    link_.reset();
  }

  [[nodiscard]] nb::handle link() const { return link_; }

  void reset(std::uint64_t seed) override {
    // Gymnasium seeds copy i with seed + i, and some environments take no more than 31 bits.
    seed %= (std::uint64_t{1} << 31) - (1 << 16);
    const nb::gil_scoped_acquire interpreter;
    ready_ = false;
    restarting_.assign(copies_, false);
    if (mode_ == Mode::single) {
      for (int copy = 0; copy < copies_; ++copy) {
        begin(copy, expect_tuple(envs_[copy].attr("reset")("seed"_a = seed + copy), 2)[0]);
      }
    } else {
      const nb::object rows = rows_of(expect_tuple(envs_[0].attr("reset")("seed"_a = seed), 2)[0]);
      for (int copy = 0; copy < copies_; ++copy) begin(copy, rows[copy]);
    }
    ready_ = true;
  }

  [[nodiscard]] std::span<const Observation> observations() const override {
    expect_ready();
    return observations_;
  }

  std::span<const Step> step(std::span<const Choice> choices) override {
    expect_ready();
    check_choices(space(), choices);
    const nb::gil_scoped_acquire interpreter;
    ready_ = false;
    steps_.clear();
    if (mode_ == Mode::single) {
      for (int copy = 0; copy < copies_; ++copy) step_one(copy, choices[copy]);
    } else {
      step_vector(choices);
    }
    ready_ = true;
    return steps_;
  }

  [[nodiscard]] std::shared_ptr<const FiniteMdp> mdp() const override {
    const nb::gil_scoped_acquire interpreter;
    if (!mdp_) {
      const nb::object table = link_.attr("mdp")();
      mdp_ = table.is_none() ? nullptr : std::make_shared<FiniteMdp>(nb::cast<FiniteMdp>(table));
    }
    return *mdp_;
  }

  [[nodiscard]] Matrix<int> grid() const override {
    const nb::gil_scoped_acquire interpreter;
    const nb::object cells = link_.attr("grid")();
    return cells.is_none() ? Matrix<int>() : to_matrix<int>(cells, "the grid");
  }

 private:
  enum class Mode : std::uint8_t { single, next_step, same_step, disabled };

  static Mode mode_of(const std::string& text) {
    if (text.empty()) return Mode::single;
    if (text == "NextStep") return Mode::next_step;
    return text == "SameStep" ? Mode::same_step : Mode::disabled;
  }

  void expect_ready() const {
    if (!ready_) throw InputError("the environment has no episode under way; call reset");
  }

  /// Keeps an observation for phi. An environment may write the next into the same array.
  void keep(int copy, nb::handle raw) {
    if (phi_.is_none()) return;
    if (PyLong_Check(raw.ptr())) {
      raw_[copy] = nb::borrow(raw);
    } else {
      raw_[copy] =
          is_array(raw) ? raw.attr("copy")() : nb::module_::import_("copy").attr("deepcopy")(raw);
    }
  }

  void begin(int copy, nb::handle raw) {
    reader_.read(raw, current_, copy);
    keep(copy, raw);
  }

  void record(int copy, Choice choice, nb::handle raw, nb::handle reward, Ending ending) {
    left_.set(copy, current_[copy]);
    reader_.read(raw, reached_, copy);
    const std::span<float> signals = signals_.row(copy);
    const std::span<float> phi = signals.subspan(1);
    if (!phi_.is_none()) {
      read_finite(phi_(raw_[copy], first_action_ + choice.action, raw), phi, "phi");
    } else if (vector_reward_) {
      read_finite(reward, phi, "the environment's reward");
    }
    if (space().training_tasks.rows == 0) {
      read_finite(reward, signals.first(1), "the environment's reward");
    } else {
      signals[0] = static_cast<float>(
          std::inner_product(phi.begin(), phi.end(), space().training_tasks.data.begin(), 0.0));
    }
    steps_.push_back(
        {copy, {left_[copy], signals, reached_[copy], ending, choice.action, choice.probability}});
    if (ending != Ending::continues) return;
    current_.set(copy, reached_[copy]);
    keep(copy, raw);
  }

  void step_one(int copy, Choice choice) {
    const nb::handle env = PyTuple_GET_ITEM(envs_.ptr(), copy);
    const nb::tuple result = expect_tuple(env.attr(step_name_)(first_action_ + choice.action), 5);
    const Ending ending = ending_of(is_true(result[2]), is_true(result[3]));
    record(copy, choice, result[0], result[1], ending);
    if (ending != Ending::continues) begin(copy, expect_tuple(env.attr("reset")(), 2)[0]);
  }

  void step_vector(std::span<const Choice> choices) {
    const Array<std::int64_t> actions({choices.size()});
    for (int copy = 0; copy < copies_; ++copy) {
      actions.data()[copy] = first_action_ + choices[copy].action;
    }
    const nb::tuple result = expect_tuple(envs_[0].attr(step_name_)(actions.object()), 5);
    const nb::object rows = rows_of(result[0]);
    const nb::object rewards =
        each_copy(as_array(result[1], "the environment's reward"), "rewards");
    const Array<float> terminated(result[2], "terminated");
    const Array<float> truncated(result[3], "truncated");
    each_copy(terminated.expect_dimensions(1, "terminated").object(), "terminations");
    each_copy(truncated.expect_dimensions(1, "truncated").object(), "truncations");
    for (int copy = 0; copy < copies_; ++copy) {
      const nb::object raw = rows[copy];
      if (restarting_[copy]) {
        restarting_[copy] = false;
        begin(copy, raw);
        continue;
      }
      const Ending ending = ending_of(terminated.data()[copy] != 0, truncated.data()[copy] != 0);
      const bool replaced = ending != Ending::continues && mode_ == Mode::same_step;
      record(copy, choices[copy], replaced ? link_.attr("final")(result[4], copy) : raw,
             rewards[copy], ending);
      if (replaced) begin(copy, raw);
      restarting_[copy] = ending != Ending::continues && !replaced;
    }
    if (mode_ == Mode::disabled) restart_ended();
  }

  void restart_ended() {
    if (std::ranges::count(restarting_, true) == 0) return;
    const nb::object rows = rows_of(expect_tuple(link_.attr("restart")(restarting_), 2)[0]);
    for (int copy = 0; copy < copies_; ++copy) {
      if (restarting_[copy]) begin(copy, rows[copy]);
    }
    restarting_.assign(copies_, false);
  }

  [[nodiscard]] nb::object rows_of(nb::handle batch) const {
    return each_copy(is_array(batch) ? nb::borrow(batch) : link_.attr("rows")(batch),
                     "observations");
  }

  nb::object each_copy(nb::object rows, const char* what) const {
    if (PyObject_Length(rows.ptr()) == copies_) return rows;
    PyErr_Clear();
    throw InputError(
        fmt::format("the environment's {} must have a row for each of {} copies", what, copies_));
  }

  nb::object link_;
  nb::handle envs_;
  nb::handle phi_;
  nb::object step_name_;
  LayoutReader reader_;
  Mode mode_;
  std::int64_t first_action_;
  bool vector_reward_;
  int copies_;
  bool ready_ = false;
  ObservationTable current_;
  ObservationTable left_;
  ObservationTable reached_;
  Matrix<float> signals_;
  std::vector<Observation> observations_;
  std::vector<Step> steps_;
  /// Each copy's current observation as Gymnasium gave it, when there is a phi to call.
  std::vector<nb::object> raw_;
  /// The copies whose episode has ended, and whose next has not yet been seen.
  std::vector<bool> restarting_;
  mutable std::optional<std::shared_ptr<const FiniteMdp>> mdp_;
};

}  // namespace

std::unique_ptr<Environment> adapt(nb::object link) {
  return std::make_unique<GymnasiumEnvironment>(std::move(link));
}

nb::handle link_of(const Environment& environment) {
  const auto* adapter = dynamic_cast<const GymnasiumEnvironment*>(&environment);
  return adapter != nullptr ? adapter->link() : nb::handle();
}

nb::object translate_observation(const Environment& environment, nb::handle raw) {
  const nb::handle link = link_of(environment);
  if (!link.is_valid()) return nb::borrow(raw);
  ObservationTable table(environment.space(), 1);
  LayoutReader(link.attr("layout")).read(raw, table, 0);
  return table.to_array(environment.space())[0];
}

}  // namespace erelong::python
