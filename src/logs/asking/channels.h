#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "erelong/logs/question.h"

namespace erelong::asking {

/// What a Signal's named channel reads from a row.
struct Source {
  /// Its place in a row, where the categories follow the signals.
  int column = 0;
  /// For a category: the channel is 1 in the rows with this label, and else 0.
  std::optional<std::string> label{};
};

/// The names under which Signals read a stream's rows.
class Channels {
 public:
  /// Throws InputError for a repeated or empty name.
  explicit Channels(Columns columns);

  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] int signals() const { return static_cast<int>(columns_.signals.size()); }
  /// The length of a row.
  [[nodiscard]] int width() const { return static_cast<int>(names_.size()); }
  /// The name of each place in a row.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// Places in a row.
  [[nodiscard]] std::optional<int> find_signal(const std::string& name) const;
  [[nodiscard]] std::optional<int> find_category(const std::string& name) const;
  /// Reads NAME and COLUMN=LABEL.
  [[nodiscard]] std::optional<Source> find(const std::string& channel) const;
  /// The seconds since the row before: "elapsed", with underscores after it if that name is taken.
  [[nodiscard]] const std::string& elapsed() const { return elapsed_; }

 private:
  Columns columns_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> signals_;
  std::unordered_map<std::string, int> categories_;
  std::string elapsed_ = "elapsed";
};

/// Calls `visit` for every part of a Signal, the whole first.
void each_part(const Signal& whole, const std::function<void(const Signal&)>& visit);
/// The channels that a Signal reads, in order, each once.
std::vector<std::string> channels_in(const Signal& signal);
std::vector<std::string> channels_in(const Gvf& gvf);
/// Whether any part stands under `next`.
bool looks_at_next(const Signal& signal);

}  // namespace erelong::asking
