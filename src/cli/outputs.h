#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/atomic_file.h"
#include "erelong/base/checkpoint.h"

namespace erelong::cli {

/// A path, and what the user would call it.
struct NamedPath {
  std::string_view role;
  std::string path;
};

/// Throws InputError when `output` would replace one of `others`.
void refuse_overwriting(const NamedPath& output, const std::vector<NamedPath>& others);

/// The files of --out and --save. They are opened at once, so that a bad path stops a run before
/// its work, and they replace the old ones only in `commit`. An empty path means no file.
class Outputs {
 public:
  /// With `predictions` as "-", they go to `stream`.
  Outputs(const std::string& predictions, const std::string& model, std::ostream& stream);
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  [[nodiscard]] bool uses_stream() const { return stream_ != nullptr; }
  [[nodiscard]] bool saves() const { return model_.has_value(); }

  void write_names(const std::vector<std::string>& names);
  /// Each number in the fewest digits that read back exactly.
  void write_row(std::span<const double> predictions);
  /// Passes on the rows so far, for a reader at the other end of a pipe.
  void flush();
  void write_model(const Checkpoint& checkpoint);
  void commit();

 private:
  void write(std::string_view text);

  std::ostream* stream_ = nullptr;
  std::optional<AtomicFile> predictions_;
  std::optional<AtomicFile> model_;
  std::string line_;
  /// The signals whose handler is ours for now.
  std::vector<int> handled_;
};

}  // namespace erelong::cli
