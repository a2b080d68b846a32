#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/verb.h"

namespace erelong::cli {

/// Sets a verb's options by name, and remembers which.
class Settings {
 public:
  explicit Settings(Verb& verb) : verb_(&verb) {}

  /// A key may have dashes for its underscores, and the verb's name and a dot before it. A key of a
  /// section needs "agent.", "env." or "study." before it only where it would be ambiguous. The
  /// values replace those of a list; any other option takes the last. Throws InputError, with near
  /// names for an unknown key.
  void set(std::string key, const std::vector<std::string>& values);

  /// Sets the keys at the top of a TOML file, and then those in the table named after the verb. The
  /// tables of the other `verbs`, and of sections that this verb lacks, are left alone.
  void read(const std::string& path, const std::vector<std::string>& verbs);

  [[nodiscard]] const std::set<std::string>& given() const { return given_; }

 private:
  /// Returns the key, with its section.
  std::string set_one(const std::string& key, const std::string& value);

  Verb* verb_;
  std::set<std::string> given_;
};

}  // namespace erelong::cli
