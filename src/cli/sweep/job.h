#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/outcome.h"
#include "cli/verb.h"
#include "cli/workers.h"

namespace erelong::cli {

/// One run of a sweep: a command line, taken apart.
struct Job {
  /// "train" or "learn".
  std::string verb;
  std::vector<std::string> arguments{};
  std::map<std::string, std::vector<std::string>> settings{};
  /// Which of "model", "report" and "predictions" to send back.
  std::vector<std::string> keep{};
};

/// The job's verb with its arguments looked up, and none of its settings set.
std::unique_ptr<JobVerb> prepared_verb(Catalog& catalog, const Job& job);

/// A run that throws has failed, with that message as its reason.
Outcome perform(Catalog& catalog, const Job& job, const Check& check);

std::string_view to_string(Outcome::Status status);

std::string to_bytes(const Job& job);
std::string to_bytes(const Outcome& outcome);
Job job_from(std::string_view bytes);
Outcome outcome_from(std::string_view bytes);

/// An outcome without its files, under a key, as one line of JSON.
std::string to_line(const std::string& key, const Outcome& outcome);
/// Nothing for a line that was cut short or damaged.
std::optional<std::pair<std::string, Outcome>> outcome_in_line(std::string_view line);

}  // namespace erelong::cli
