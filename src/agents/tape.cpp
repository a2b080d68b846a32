#include "erelong/agents/tape.h"

#include <algorithm>

#include "erelong/base/error.h"

namespace erelong {
namespace {

/// Writes a row of a table, which grows when the row is the next one.
template <class T>
void put_row(std::vector<T>& table, std::size_t row, std::span<const T> entries) {
  if (row * entries.size() == table.size()) {
    table.insert(table.end(), entries.begin(), entries.end());
  } else {
    std::ranges::copy(entries, table.begin() + static_cast<std::ptrdiff_t>(row * entries.size()));
  }
}

template <class T>
void put_entry(std::vector<T>& table, std::size_t row, T entry) {
  if (row == table.size()) {
    table.push_back(entry);
  } else {
    table[row] = entry;
  }
}

bool all_below(const std::vector<std::int32_t>& indexes, int count) {
  return std::ranges::all_of(indexes, [count](int index) { return index >= 0 && index < count; });
}

}  // namespace

Tape::Tape(const Space& space, std::size_t capacity)
    : state_count_(space.states),
      action_count_(space.actions),
      inputs_(space.inputs()),
      signal_count_(space.signal_count()),
      capacity_(capacity) {
  if (capacity == 0) throw InputError("a tape needs room for at least one transition");
}

void Tape::push(const Transition& transition) {
  std::size_t row = size();
  if (row == capacity_) {
    row = oldest_;
    oldest_ = (oldest_ + 1) % capacity_;
  }
  if (inputs_ == 0) {
    put_entry(indexes_, 2 * row, transition.x.indexes[0]);
    put_entry(indexes_, 2 * row + 1, transition.x_next.indexes[0]);
  } else {
    put_row(values_, 2 * row, transition.x.values);
    put_row(values_, 2 * row + 1, transition.x_next.values);
  }
  put_row(signals_, row, transition.signals);
  put_entry(actions_, row, transition.action);
  put_entry(endings_, row, static_cast<std::int32_t>(transition.ending));
  put_entry(behaviour_, row, transition.behaviour);
}

void Tape::clear() {
  oldest_ = 0;
  for (auto* table : {&indexes_, &actions_, &endings_}) table->clear();
  for (auto* table : {&values_, &signals_, &behaviour_}) table->clear();
}

void Tape::carry(const Fields& fields) {
  fields.resizable("actions", actions_);
  fields.resizable("indexes", indexes_);
  fields.resizable("values", values_);
  fields.resizable("signals", signals_);
  fields.resizable("endings", endings_);
  fields.resizable("behaviour", behaviour_);
  const std::size_t rows = size();
  fields.bounded("oldest", oldest_, 0, rows == capacity_ ? static_cast<std::int64_t>(rows) - 1 : 0);
  fields.expect(rows <= capacity_ && all_below(actions_, action_count_), "actions");
  fields.expect(
      indexes_.size() == (inputs_ == 0 ? 2 * rows : 0) && all_below(indexes_, state_count_),
      "indexes");
  fields.expect(values_.size() == 2 * rows * inputs_, "values");
  fields.expect(signals_.size() == rows * signal_count_, "signals");
  fields.expect(endings_.size() == rows && all_below(endings_, 3), "endings");
  fields.expect(behaviour_.size() == rows, "behaviour");
}

}  // namespace erelong
