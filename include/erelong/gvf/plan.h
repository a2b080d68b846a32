#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/gvf/gvf.h"

namespace erelong {

/// A named run of entries in a transition's signals.
struct Channel {
  Channel(std::string called, int entries = 1) : name(std::move(called)), width(entries) {}
  Channel(const char* called, int entries = 1) : Channel(std::string(called), entries) {}

  std::string name;
  int width;
};

/// What the transitions of a stream hold.
struct Schema {
  /// The signals, in order. Leave it empty to read them by position only.
  std::vector<Channel> signals{};
  /// The length of an observation; for discrete states, their number.
  int observation = 0;
  int features = 0;
  /// The number of actions; 0 when there are none or only their probabilities are known.
  int actions = 0;
};

/// An expression whose names are resolved and whose width is known. Equal expressions of one Plan
/// have equal ids.
using TermId = int;
inline constexpr TermId kNoTerm = -1;

class Terms;

/// A list of GVFs, checked against a schema and ready to be answered.
class Plan {
 public:
  /// What the plan found out about one GVF.
  struct Question {
    /// The length of the cumulant.
    int width = 1;
    /// 1 for state values, and the number of actions for action values.
    int heads = 1;
    /// Its answer is `heads * width` columns from here, one action after another.
    int column = 0;
    /// GVFs in one bank have the same continuation, policy and heads, and so the same trace.
    int bank = 0;
    bool action_values = false;
    /// The policy is exactly `greedy()`.
    bool greedy = false;
    /// The GVFs whose answers it reads, in rising order. It may read itself.
    std::vector<int> reads;

    TermId cumulant = kNoTerm;
    TermId continuation = kNoTerm;
    /// π(A | S); none for the behaviour.
    TermId probability = kNoTerm;
    /// π(· | S); none for the behaviour, or when only π(A | S) is given.
    TermId policy = kNoTerm;
    /// π(· | S'); only for action values with a policy.
    TermId policy_next = kNoTerm;
  };

  /// Throws InputError, naming the GVF and the field.
  Plan(std::vector<Gvf> gvfs, Schema schema);

  [[nodiscard]] const std::vector<Gvf>& gvfs() const { return gvfs_; }
  [[nodiscard]] const std::vector<Question>& questions() const { return questions_; }
  [[nodiscard]] const Schema& schema() const { return schema_; }

  [[nodiscard]] std::optional<int> find(std::string_view name) const;
  /// Throws InputError for an unknown name.
  [[nodiscard]] int index(std::string_view name) const;
  [[nodiscard]] int columns() const { return columns_; }
  [[nodiscard]] int banks() const { return banks_; }
  /// NAME for a single number, else with `[action]`, `[entry]` or both.
  [[nodiscard]] std::vector<std::string> column_names() const;

  /// How many signals a transition must carry: exactly so many when the schema names them.
  [[nodiscard]] int signals() const;

  /// Whether some cumulant reads the observation in S'.
  [[nodiscard]] bool reads_arrival() const { return reads_arrival_; }

  /// The GVFs in groups that read each other in a cycle, each group after those that it reads.
  [[nodiscard]] std::vector<std::vector<int>> stages() const;

  [[nodiscard]] const Terms& terms() const { return *terms_; }

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  static Plan load(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  std::vector<Gvf> gvfs_;
  Schema schema_;
  std::vector<Question> questions_;
  std::unordered_map<std::string, int> indexes_;
  std::shared_ptr<const Terms> terms_;
  int columns_ = 0;
  int banks_ = 0;
  bool reads_arrival_ = false;
};

}  // namespace erelong
