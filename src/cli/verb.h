#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "cli/report.h"
#include "erelong/base/options.h"

namespace erelong::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kDiverged = 3;

/// What every verb is run with.
struct Context {
  std::ostream& out;
  std::ostream& err;
  bool json = false;
  /// The file given to --config, which no output may replace.
  std::string config;
};

/// A required word of the command line.
struct Argument {
  std::string_view name;
  std::string* field;
  std::string_view help;
};

/// An option that may be given many times. A TOML file gives it a list.
struct ListOption {
  std::string_view name;
  std::vector<std::string>* field;
  std::string_view help;
};

/// One verb and its settings. Each option is a flag, a key for --set and a key in a TOML file.
class Verb {
 public:
  Verb() = default;
  Verb(const Verb&) = delete;
  Verb& operator=(const Verb&) = delete;
  virtual ~Verb() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual std::string_view help() const = 0;
  virtual std::vector<Argument> arguments() { return {}; }
  virtual Options options() { return {}; }
  virtual std::vector<ListOption> lists() { return {}; }
  /// Returns the exit status.
  virtual int run(const Context& context) = 0;
};

inline Option seed_option(int& seed) {
  return {"seed", &seed, kNotNegative, "seeds whatever is simulated"};
}

inline Option threads_option(int& threads) {
  return {"threads", &threads, {.low = 0, .high = 1024}, "threads to use; 0 is one for each core"};
}

std::unique_ptr<Verb> learn_verb();
std::unique_ptr<Verb> predict_verb();
std::unique_ptr<Verb> inspect_verb();
std::unique_ptr<Verb> list_verb();
std::unique_ptr<Verb> bench_verb();

}  // namespace erelong::cli
