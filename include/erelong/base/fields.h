#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/base/matrix.h"
#include "erelong/base/random.h"

namespace erelong {

/// Carries named fields into a checkpoint or out of it, so that a class lists its state once, in
/// `void carry(Fields)`. Writing changes no field. Reading throws CheckpointError for an entry that
/// is missing or of the wrong size, and may then leave the object half read.
class Fields {
 public:
  static Fields writing(Checkpoint& checkpoint, std::string prefix = "") {
    return {&checkpoint, &checkpoint, std::move(prefix)};
  }
  static Fields reading(const Checkpoint& checkpoint, std::string prefix = "") {
    return {nullptr, &checkpoint, std::move(prefix)};
  }

  [[nodiscard]] bool is_reading() const { return target_ == nullptr; }
  /// The fields whose names start with "name.".
  [[nodiscard]] Fields under(const std::string& name) const {
    return {target_, source_, prefix_ + name + "."};
  }

  /// Numbers whose count is fixed.
  template <TensorElement T>
  void operator()(const std::string& name, std::span<T> numbers,
                  std::vector<std::size_t> shape = {}) const {
    if (!is_reading()) return target_->put_tensor<T>(prefix_ + name, numbers, std::move(shape));
    const std::span<const T> saved = source_->tensor<T>(prefix_ + name, numbers.size());
    std::copy(saved.begin(), saved.end(), numbers.begin());
  }
  template <TensorElement T>
  void operator()(const std::string& name, std::vector<T>& numbers) const {
    (*this)(name, std::span<T>(numbers));
  }
  template <TensorElement T>
  void operator()(const std::string& name, Matrix<T>& matrix) const {
    (*this)(name, std::span<T>(matrix.data), {matrix.rows, matrix.columns});
  }
  /// Numbers whose count is read too.
  template <TensorElement T>
  void resizable(const std::string& name, std::vector<T>& numbers) const {
    if (is_reading()) numbers.resize(source_->tensor<T>(prefix_ + name).size());
    (*this)(name, numbers);
  }

  void operator()(const std::string& name, double& number) const {
    (*this)(name, std::span<double>(&number, 1));
  }
  /// A whole number, flag or enumerator in [low, high].
  template <class T>
  void bounded(const std::string& name, T& field, std::int64_t low = 0,
               std::int64_t high = std::int64_t{1} << 62) const {
    if (!is_reading())
      return target_->put_integer(prefix_ + name, static_cast<std::int64_t>(field));
    field = static_cast<T>(source_->integer(prefix_ + name, low, high));
  }
  void operator()(const std::string& name, std::string& text) const {
    if (!is_reading()) return target_->put_text(prefix_ + name, text);
    text = source_->text(prefix_ + name);
  }
  /// A class with `save` and `load`, such as Random, FeatureMap or Horde.
  template <class T>
  requires requires(const Checkpoint& checkpoint) { T::load(checkpoint, std::string()); }
  void operator()(const std::string& name, T& object) const {
    if (!is_reading()) return object.save(*target_, prefix_ + name + ".");
    object = T::load(*source_, prefix_ + name + ".");
  }

  /// While reading, throws CheckpointError unless `sound`: for indexes, and whatever else could
  /// take the code out of bounds.
  void expect(bool sound, const std::string& name) const {
    if (is_reading() && !sound) source_->refuse(prefix_ + name, "is not what erelong wrote");
  }

 private:
  Fields(Checkpoint* target, const Checkpoint* source, std::string prefix)
      : target_(target), source_(source), prefix_(std::move(prefix)) {}

  Checkpoint* target_;
  const Checkpoint* source_;
  std::string prefix_;
};

}  // namespace erelong
