#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <unordered_map>

#include "cli/outcome.h"

namespace erelong::cli {

/// The finished runs of a sweep's folder, in a file that only grows (docs/sweeps.md).
class Journal {
 public:
  static constexpr const char* kName = "journal.jsonl";

  /// Holds the file against other sweeps. Throws InputError when one has it, or it is not ours.
  explicit Journal(std::filesystem::path path);

  /// What was there when it was opened; null for a run that was not.
  [[nodiscard]] const Outcome* find(const std::string& key) const;
  /// Once this returns, killing the process cannot lose the run.
  void add(const std::string& key, const Outcome& outcome);

 private:
  void read();
  void append(const std::string& text);

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unordered_map<std::string, Outcome> finished_;
};

}  // namespace erelong::cli
