#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace erelong {

/// A stateless expression over one transition, whose value is a vector of numbers. Copies share
/// an immutable tree. Elementwise operations broadcast a single number, and comparisons give 0
/// or 1. docs/questions.md has the text form.
class Signal {
 public:
  static constexpr int kMaxDepth = 2'000;
  static constexpr std::int64_t kMaxOperations = 10'000'000;

  struct Node;

  Signal(double number = 0);
  explicit Signal(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  /// Reads what `to_string` prints. Throws InputError with the position of the fault.
  static Signal parse(std::string_view text);

  /// One entry, or `count` entries from `start`.
  Signal operator[](int index) const { return slice(index, 1); }
  [[nodiscard]] Signal slice(int start, int count) const;

  [[nodiscard]] const Node& node() const { return *node_; }

 private:
  std::shared_ptr<const Node> node_;
};

std::string to_string(const Signal& signal);

Signal constant(std::vector<double> numbers);

/// `count` entries of the transition's signals, from `index`.
Signal signal(int index, int count = 1);
/// A named channel of the transition's signals. Under `next` it reads the channel NAME_next, and so
/// does a continuation if there is one.
Signal signal(std::string name);
/// The observation in S, as it was given.
Signal observation();
/// The features in S: the observation after the feature map.
Signal features();
/// The number of a discrete state S.
Signal state();
/// The number of the action taken in S.
Signal action();
/// The answer of another GVF, or of this one, in S. For action values it is q(S, A); where no
/// action is taken (under `next`, in a continuation or a policy) it is their mean under that GVF's
/// policy. Every value in a terminal state is zero.
Signal value(std::string gvf);
/// q(S, a) for every action a, one action after another.
Signal action_values(std::string gvf);
/// The same expression, read in S' instead of S.
Signal next(const Signal& of);

/// Row `index` of a row-major table whose rows hold `width` numbers.
Signal lookup(const Signal& table, const Signal& index, int width = 1);
Signal one_hot(const Signal& index, int size);
Signal concat(std::vector<Signal> parts);
/// The inner product. When one side is a multiple of the other in length, it is a row-major matrix.
Signal dot(const Signal& left, const Signal& right);
Signal softmax(const Signal& preferences);
/// The policy that shares its probability equally among the largest preferences.
Signal greedy(const Signal& preferences);
/// The policy that is greedy in the action values of the GVF that it belongs to.
Signal greedy();

Signal abs(const Signal& of);
Signal exp(const Signal& of);
Signal log(const Signal& of);
Signal minimum(const Signal& left, const Signal& right);
Signal maximum(const Signal& left, const Signal& right);

Signal operator-(const Signal& of);
Signal operator+(const Signal& left, const Signal& right);
Signal operator-(const Signal& left, const Signal& right);
Signal operator*(const Signal& left, const Signal& right);
Signal operator/(const Signal& left, const Signal& right);
Signal operator<(const Signal& left, const Signal& right);
Signal operator<=(const Signal& left, const Signal& right);
Signal operator>(const Signal& left, const Signal& right);
Signal operator>=(const Signal& left, const Signal& right);
Signal operator==(const Signal& left, const Signal& right);
Signal operator!=(const Signal& left, const Signal& right);

}  // namespace erelong
