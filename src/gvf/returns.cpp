#include "erelong/gvf/returns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "erelong/base/error.h"

namespace erelong {
namespace {

void check(const ReturnOptions& options) {
  if (!(options.trace_decay >= 0 && options.trace_decay <= 1)) {
    throw InputError(fmt::format("trace_decay is {}; it must lie in [0, 1]", options.trace_decay));
  }
  if (options.steps && *options.steps < 1) {
    throw InputError(fmt::format("steps is {}; it must be at least 1", *options.steps));
  }
  if (!(options.max_ratio >= 0)) {
    throw InputError(fmt::format("max_ratio is {}; it must be at least 0", options.max_ratio));
  }
}

/// The terms of A[t] = error[t] + link[t] A[t+1], where A is the return less the value. They are
/// in double precision, so that taking the value away and adding it back costs a float nothing.
template <class T>
class Recurrence {
 public:
  Recurrence(const Trajectory<T>& trajectory, const ReturnOptions& options)
      : in_(trajectory), options_(options) {
    if (in_.width == 0 || in_.cumulants.size() % in_.width != 0) {
      throw InputError(fmt::format("cumulants has {} numbers, which do not make rows of {}",
                                   in_.cumulants.size(), in_.width));
    }
    size_ = in_.cumulants.size() / in_.width;
    check_lengths();
    for (std::size_t t = 0; t < size_; ++t) check_step(t);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] double value(std::size_t t, std::size_t entry) const {
    return in_.values.empty() ? 0 : in_.values[t * in_.width + entry];
  }

  [[nodiscard]] double error(std::size_t t, std::size_t entry) const {
    const double gamma = continuation(t);
    const double rest = gamma == 0 ? 0 : gamma * value_next(t, entry);
    const double cumulant = in_.cumulants[t * in_.width + entry];
    const double delta = cumulant + rest - value(t, entry);
    if (!std::isfinite(delta)) {
      throw InputError(
          fmt::format("step {} has cumulant {}, value {} and next value {}; they must be finite", t,
                      cumulant, value(t, entry), value_next(t, entry)));
    }
    return delta;
  }

  [[nodiscard]] double link(std::size_t t) const {
    if (t + 1 == size_ || ending(t) != Ending::continues) return 0;
    const double ratio =
        in_.ratios.empty() ? 1 : std::min<double>(options_.max_ratio, in_.ratios[t + 1]);
    return continuation(t) * options_.trace_decay * ratio;
  }

 private:
  [[nodiscard]] Ending ending(std::size_t t) const {
    return in_.endings.empty() ? Ending::continues : in_.endings[t];
  }

  [[nodiscard]] double continuation(std::size_t t) const {
    if (ending(t) == Ending::terminates) return 0;
    return in_.continuations[in_.continuations.size() == 1 ? 0 : t];
  }

  [[nodiscard]] double value_next(std::size_t t, std::size_t entry) const {
    return in_.values_next.empty() ? value(t + 1, entry) : in_.values_next[t * in_.width + entry];
  }

  void check_lengths() const {
    const auto expect = [&](const char* name, std::size_t found, std::size_t wanted,
                            const char* hint = "") {
      if (found == wanted) return;
      throw InputError(fmt::format("{} has {} numbers; {} rows of cumulants need {}{}", name, found,
                                   size_, wanted, hint));
    };
    if (in_.continuations.size() != 1) {
      expect("continuations", in_.continuations.size(), size_, ", or one for all");
    }
    if (!in_.endings.empty()) expect("endings", in_.endings.size(), size_);
    if (!in_.ratios.empty()) expect("ratios", in_.ratios.size(), size_);
    if (!in_.values_next.empty()) {
      expect("values_next", in_.values_next.size(), size_ * in_.width);
      expect("values", in_.values.size(), size_ * in_.width, " when values_next is given");
    } else if (!in_.values.empty()) {
      expect("values", in_.values.size(), (size_ + 1) * in_.width,
             "; add the value of the last state, or give values_next");
    }
  }

  void check_step(std::size_t t) const {
    if (!(continuation(t) >= 0 && continuation(t) <= 1)) {
      throw InputError(
          fmt::format("continuations[{}] is {}; it must lie in [0, 1]", t, continuation(t)));
    }
    if (!in_.ratios.empty() && !(in_.ratios[t] >= 0 && std::isfinite(in_.ratios[t]))) {
      throw InputError(
          fmt::format("ratios[{}] is {}; it must be finite and at least 0", t, in_.ratios[t]));
    }
    if (ending(t) == Ending::truncated && t + 1 < size_ && !in_.values.empty() &&
        in_.values_next.empty()) {
      throw InputError(
          fmt::format("step {} is truncated, so values[{}] belongs to the next episode; give "
                      "values_next to bootstrap from",
                      t, t + 1));
    }
  }

  const Trajectory<T>& in_;
  const ReturnOptions& options_;
  std::size_t size_ = 0;
};

/// A weight of zero cuts off even a sum that has overflowed.
double weigh(double weight, double sum) { return weight == 0 ? 0 : weight * sum; }

/// Row k of `sums` becomes the part of A[begin] that comes from its first k transitions.
template <class T>
void sum_heads(const Recurrence<T>& terms, std::size_t begin, Matrix<double>& sums) {
  double weight = 1;
  for (std::size_t k = 1; k < sums.rows; ++k) {
    const std::size_t t = std::min(begin + k, terms.size()) - 1;
    for (std::size_t entry = 0; entry < sums.columns; ++entry) {
      sums(k, entry) = sums(k - 1, entry) + weight * terms.error(t, entry);
    }
    weight = weigh(terms.link(t), weight);
  }
}

}  // namespace

// Time is cut into blocks of n steps, so a window of n is the tail of one block and the head of the
// next. Nothing that leaves a window is subtracted, which would need division by the links.
template <class T>
Matrix<T> returns(const Trajectory<T>& trajectory, const ReturnOptions& options) {
  check(options);
  const Recurrence<T> terms(trajectory, options);
  const std::size_t size = terms.size();
  const std::size_t width = trajectory.width;
  const std::size_t block = options.steps ? std::min<std::size_t>(*options.steps, size) : size;

  auto result = Matrix<T>::zeros(size, width);
  auto heads = Matrix<double>::zeros(block < size ? block : 0, width);
  std::vector<double> tail(width);
  for (std::size_t end = size; end > 0;) {
    const std::size_t begin = (end - 1) / block * block;
    if (end < size) sum_heads(terms, end, heads);
    std::ranges::fill(tail, 0);
    double reach = 1;
    for (std::size_t t = end; t-- > begin;) {
      const double link = terms.link(t);
      reach = weigh(link, reach);
      for (std::size_t entry = 0; entry < width; ++entry) {
        tail[entry] = terms.error(t, entry) + weigh(link, tail[entry]);
        const double head = end < size ? weigh(reach, heads(t - begin, entry)) : 0;
        const double base = options.advantages ? 0 : terms.value(t, entry);
        result(t, entry) = static_cast<T>(base + tail[entry] + head);
      }
    }
    end = begin;
  }
  return result;
}

template Matrix<float> returns(const Trajectory<float>&, const ReturnOptions&);
template Matrix<double> returns(const Trajectory<double>&, const ReturnOptions&);

}  // namespace erelong
