#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/base/matrix.h"
#include "erelong/gvf/program.h"
#include "linear/packing.h"

namespace erelong {

/// A Horde's panels, and all of their memory.
class Panels {
 public:
  /// A lane's panel, and its number there.
  struct Place {
    int panel = 0;
    int lane = 0;
  };

  static constexpr std::int64_t kNotFrozen = -1;

  /// Zero weights, at slot `now`. Throws InputError when they would not fit in memory.
  Panels(const Plan& plan, std::span<const Member> members, std::vector<Blueprint> blueprints,
         std::int64_t now);

  [[nodiscard]] int size() const { return static_cast<int>(panels_.size()); }
  [[nodiscard]] std::span<kernels::Panel> all() { return panels_; }
  [[nodiscard]] std::span<const kernels::Panel> all() const { return panels_; }
  [[nodiscard]] const kernels::Kernel& kernel(int panel) const { return kernels_[panel]; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// What each tick's row of inputs holds.
  [[nodiscard]] const std::vector<TermEntry>& inputs() const { return inputs_; }

  // Lanes are known by their column: that of the first action, for action values.
  [[nodiscard]] Place place(int column) const { return places_[column]; }
  [[nodiscard]] std::int64_t frozen_at(int column) const { return frozen_at_[column]; }
  void set_frozen_at(int column, std::int64_t step);
  /// Takes over all that a lane of `other` has learned. Both must be settled.
  void adopt(int column, const Panels& other, int other_column);

  /// Spreads the ends of the panels' blocks evenly.
  void stagger(int block);
  void settle(int panel, const kernels::Stream& stream);

  /// One GVF's weights, with the deferred updates. `stream` is null before the first step.
  [[nodiscard]] Matrix<float> weights(const Plan::Question& question,
                                      const kernels::Stream* stream) const;
  void set_weights(const Plan::Question& question, const kernels::Stream* stream,
                   const Matrix<float>& weights);

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  /// `block` is that of the stream, or 1 without one.
  static Panels load(const Checkpoint& checkpoint, const std::string& prefix, const Plan& plan,
                     std::span<const Member> members, std::int64_t now, int block);

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  void allocate();
  void connect(const Plan& plan, int index);
  void choose_inputs(const Plan& plan);

  std::vector<Blueprint> blueprints_;
  std::vector<kernels::Panel> panels_;
  std::vector<kernels::Kernel> kernels_;
  std::vector<std::vector<std::int32_t>> columns_;
  std::vector<TermEntry> inputs_;
  std::vector<Place> places_;
  std::vector<std::int64_t> frozen_at_;
  std::unique_ptr<void, Free> memory_;
  std::size_t bytes_ = 0;
};

}  // namespace erelong
