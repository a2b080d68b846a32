#pragma once

#include <memory>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/outcome.h"
#include "cli/report.h"
#include "cli/workers.h"
#include "erelong/base/options.h"
#include "erelong/studies/catalog.h"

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
  std::string config{};
  Catalog& catalog;
  /// The keys that the user set, each with its section and a dot before it if it has one.
  std::set<std::string> given;
  /// Null in a run of a sweep.
  const Host* host = nullptr;
};

/// A word of the command line.
struct Argument {
  std::string_view name;
  std::string* field;
  std::string_view help;
  bool required = true;
};

/// An option that may be given many times. A TOML file gives it a list.
struct ListOption {
  std::string_view name;
  std::vector<std::string>* field;
  std::string_view help;
};

/// A flag with no value.
struct Switch {
  std::string_view name;
  bool* field;
  std::string_view help;
};

/// The settings of an agent, an environment or a study that the arguments name.
struct Section {
  /// "agent", "env" or "study".
  std::string_view key;
  std::string name;
  Options options;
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
  virtual std::vector<Switch> switches() { return {}; }
  /// Looks up what the arguments name, before any option is set.
  virtual void prepare(Catalog& /*catalog*/) {}
  virtual std::vector<Section> sections() { return {}; }
  /// Is offered a key that none of those has. Returns whether it took it.
  virtual bool take(const std::string& /*key*/, const std::vector<std::string>& /*values*/) {
    return false;
  }
  /// Returns the exit status.
  virtual int run(const Context& context) = 0;
};

/// A verb that a sweep can run.
class JobVerb : public Verb {
 public:
  /// Does the same work as `run`, prints nothing, and writes only the files that were named.
  virtual Outcome measure(const Context& context, const Check& check) = 0;
};

inline constexpr const char* kEnvironmentHelp =
    "an environment from `erelong list`, a file with a map or a table, or a Gymnasium id";

/// Whether a key says how an agent sees its environment, and not what happens there.
inline bool chooses_features(std::string_view key) {
  return key == "env.features" || key == "env.tilings" || key == "env.tiles" ||
         key == "env.tabular";
}

inline Option seed_option(int& seed) {
  return {"seed", &seed, kNotNegative, "seeds whatever is simulated"};
}

inline Option threads_option(int& threads) {
  return {"threads", &threads, {.low = 0, .high = 1024}, "threads to use; 0 is one for each core"};
}

/// For a verb whose work is one sequence of steps.
inline Option one_thread_option(int& threads) {
  Option option = threads_option(threads);
  option.help = "the most threads to use; a run needs only one";
  return option;
}

inline Option scheduler_option(std::string& address) {
  return {"scheduler", &address, {}, "a Dask scheduler's address; without it, this machine"};
}

std::unique_ptr<JobVerb> learn_job();
std::unique_ptr<JobVerb> train_job();

std::unique_ptr<Verb> learn_verb();
std::unique_ptr<Verb> predict_verb();
std::unique_ptr<Verb> solve_verb();
std::unique_ptr<Verb> train_verb();
std::unique_ptr<Verb> eval_verb();
std::unique_ptr<Verb> reproduce_verb();
std::unique_ptr<Verb> sweep_verb();
std::unique_ptr<Verb> inspect_verb();
std::unique_ptr<Verb> list_verb();
std::unique_ptr<Verb> bench_verb();

}  // namespace erelong::cli
