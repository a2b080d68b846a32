#include "erelong/linear/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "erelong/base/error.h"

namespace erelong {
namespace {

std::size_t length(const Observation& data) {
  return data.sparse ? data.indexes.size() : data.values.size();
}

template <class T>
std::span<const T> part(std::span<const T> all, std::size_t start, std::size_t count) {
  return all.empty() ? all : all.subspan(start, count);
}

bool divides(std::size_t rows, std::size_t numbers) {
  return rows == 0 ? numbers == 0 : numbers % rows == 0;
}

}  // namespace

void Observations::check(const char* name) const {
  const std::size_t size = length(data);
  if (!data.values.empty() && data.values.size() != size) {
    throw InputError(fmt::format("{} has {} indexes and {} values; they must pair up", name, size,
                                 data.values.size()));
  }
  const bool fits = offsets.empty()
                        ? divides(rows, size)
                        : offsets.size() == rows + 1 && std::ranges::is_sorted(offsets) &&
                              offsets.front() >= 0 && std::cmp_less_equal(offsets.back(), size);
  if (!fits) {
    throw InputError(
        fmt::format("{} has {} numbers, which do not make its {} rows", name, size, rows));
  }
}

Observation Observations::operator[](std::size_t row) const {
  const std::size_t count = offsets.empty() ? length(data) / rows : offsets[row + 1] - offsets[row];
  const std::size_t start = offsets.empty() ? row * count : offsets[row];
  Observation result = data;
  result.values = part(data.values, start, count);
  result.indexes = part(data.indexes, start, count);
  return result;
}

std::size_t Recording::size() const { return xs_next || xs.rows == 0 ? xs.rows : xs.rows - 1; }

void Recording::check() const {
  xs.check("xs");
  if (xs_next) xs_next->check("xs_next");
  const std::size_t steps = size();
  const auto expect = [&](const char* name, std::size_t count, bool fits) {
    if (fits) return;
    throw InputError(fmt::format("{} has length {}, but the {} rows of xs make {} transitions",
                                 name, count, xs.rows, steps));
  };
  if (xs_next) expect("xs_next", xs_next->rows, xs_next->rows == steps);
  expect("signals", signals.size(), divides(steps, signals.size()));
  expect("endings", endings.size(), endings.empty() || endings.size() == steps);
  expect("actions", actions.size(), actions.empty() || actions.size() == steps);
  expect("behaviour", behaviour.size(), behaviour.empty() || behaviour.size() == steps);
}

Transition Recording::operator[](std::size_t step) const {
  const std::size_t width = signals.size() / size();
  return {xs[step],
          signals.subspan(step * width, width),
          xs_next ? (*xs_next)[step] : xs[step + 1],
          endings.empty() ? Ending::continues : endings[step],
          actions.empty() ? kNoAction : actions[step],
          behaviour.empty() ? 0 : behaviour[step]};
}

}  // namespace erelong
