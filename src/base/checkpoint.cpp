// A checkpoint's entries. Its file is in checkpoint_file.cpp.

#include "erelong/base/checkpoint.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <functional>
#include <numeric>

#include "erelong/base/error.h"

namespace erelong {
namespace {

void check_name(const std::string& name) {
  if (name.starts_with("erelong.") || name == "__metadata__") {
    throw InputError(
        fmt::format(R"("{}" belongs to the checkpoint format; give the entry another name)", name));
  }
}

}  // namespace

Checkpoint::Checkpoint(std::string kind) : kind_(std::move(kind)) {}

void Checkpoint::expect_kind(std::string_view kind) const {
  if (kind_ != kind) {
    throw CheckpointError(fmt::format("{} holds a {}, not a {}", source_, kind_, kind));
  }
}

void Checkpoint::refuse(std::string_view name, std::string_view problem) const {
  throw CheckpointError(
      fmt::format(R"({} cannot be used: its entry "{}" {})", source_, name, problem));
}

void Checkpoint::put_text(const std::string& name, std::string text) {
  check_name(name);
  texts_.insert_or_assign(name, std::move(text));
}

void Checkpoint::put_integer(const std::string& name, std::int64_t value) {
  put_text(name, std::to_string(value));
}

void Checkpoint::put(const std::string& name, Tensor tensor) {
  check_name(name);
  const std::size_t size = std::visit([](const auto& data) { return data.size(); }, tensor.data);
  if (tensor.shape.empty()) tensor.shape = {size};
  if (std::reduce(tensor.shape.begin(), tensor.shape.end(), std::size_t{1}, std::multiplies()) !=
      size) {
    throw InputError(
        fmt::format(R"(the tensor "{}" has {} numbers, which do not fill a shape of {})", name,
                    size, fmt::join(tensor.shape, " by ")));
  }
  tensors_.insert_or_assign(name, std::move(tensor));
}

bool Checkpoint::has(const std::string& name) const {
  return texts_.contains(name) || tensors_.contains(name);
}

const std::string& Checkpoint::text(const std::string& name) const {
  const auto entry = texts_.find(name);
  if (entry == texts_.end()) refuse(name, has(name) ? "is not a text" : "is missing");
  return entry->second;
}

std::int64_t Checkpoint::integer(const std::string& name, std::int64_t low,
                                 std::int64_t high) const {
  const std::string& digits = text(name);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || value < low || value > high) {
    refuse(name, fmt::format("is not a whole number in [{}, {}]", low, high));
  }
  return value;
}

template <TensorElement T>
std::span<const T> Checkpoint::tensor(const std::string& name) const {
  const auto entry = tensors_.find(name);
  if (entry == tensors_.end()) refuse(name, has(name) ? "is not a tensor" : "is missing");
  const auto* data = std::get_if<std::vector<T>>(&entry->second.data);
  if (data == nullptr) refuse(name, "holds another type of number");
  return *data;
}

template <TensorElement T>
std::span<const T> Checkpoint::tensor(const std::string& name, std::size_t size) const {
  const std::span<const T> data = tensor<T>(name);
  if (data.size() != size) refuse(name, fmt::format("has {} numbers, not {}", data.size(), size));
  return data;
}

template std::span<const float> Checkpoint::tensor(const std::string&) const;
template std::span<const double> Checkpoint::tensor(const std::string&) const;
template std::span<const std::int32_t> Checkpoint::tensor(const std::string&) const;
template std::span<const std::int64_t> Checkpoint::tensor(const std::string&) const;
template std::span<const float> Checkpoint::tensor(const std::string&, std::size_t) const;
template std::span<const double> Checkpoint::tensor(const std::string&, std::size_t) const;
template std::span<const std::int32_t> Checkpoint::tensor(const std::string&, std::size_t) const;
template std::span<const std::int64_t> Checkpoint::tensor(const std::string&, std::size_t) const;

}  // namespace erelong
