#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "erelong/agents/evaluate.h"
#include "erelong/agents/run.h"
#include "erelong/studies/catalog.h"

namespace erelong {

/// An agent with the recipe that made it, which is what it takes to save and load one.
struct NamedAgent {
  static constexpr std::string_view kKind = "agent";

  NamedAgent(AgentRecipe made_by, const Space& space, std::uint64_t made_from);

  /// Kind "agent" and kind "run" both hold one, under "agent.".
  void save(Checkpoint& checkpoint) const;
  /// `dynamics` is for an agent that plans with the true model.
  static NamedAgent load(const Checkpoint& checkpoint, Catalog& catalog,
                         std::shared_ptr<const Dynamics> dynamics = nullptr);

  AgentRecipe recipe;
  std::uint64_t seed;
  std::unique_ptr<Agent> agent;
};

/// The course of a run, in at most `kMostRows` rows of equal spacing. A row has the columns "step",
/// "episodes", "return", "discounted_return" and "length", which are means over the episodes that
/// ended since the last row (NaN if none did), and then the agent's metrics.
struct History {
  static constexpr std::size_t kMostRows = 1000;

  std::vector<std::string> columns;
  Matrix<double> rows;
};

/// One agent trained in one environment: what `erelong train` and Python's `train` do.
class Training {
 public:
  static constexpr std::string_view kKind = "run";

  Training(AgentRecipe agent, EnvironmentRecipe environment, int copies, std::uint64_t seed);
  /// In an environment that no recipe of the catalog makes. `name` is for reports.
  Training(AgentRecipe agent, std::shared_ptr<Environment> environment, std::string name,
           std::uint64_t seed);
  Training(Training&&) noexcept;
  Training& operator=(Training&&) noexcept;
  ~Training();

  /// Trains until the run has `total` steps in all, the agent diverges, or `poll` returns true.
  /// `poll` is called some tens of times a second. If anything throws, what was learned stays.
  void until(std::int64_t total, const std::function<bool()>& poll = {});

  /// Notes how many steps the run is meant to take in all, as `until` does.
  void plan(std::int64_t total);

  /// Its `on_steps` is free for the caller, such as for a HordeFeed.
  [[nodiscard]] Run& run() const;
  [[nodiscard]] const NamedAgent& agent() const;
  [[nodiscard]] Environment& environment() const;
  [[nodiscard]] const std::string& environment_name() const;
  [[nodiscard]] const std::optional<EnvironmentRecipe>& environment_recipe() const;
  [[nodiscard]] std::uint64_t seed() const;
  [[nodiscard]] std::int64_t planned_steps() const;
  [[nodiscard]] History history() const;
  /// The mean return of the last 100 episodes; NaN before the first.
  [[nodiscard]] double recent_return() const;

  /// Scores the policy in a fresh environment from the recipe. Without a recipe it uses the run's
  /// own, whose episodes under way are abandoned if their state is out of reach.
  std::vector<Episode> evaluate(const EvaluationOptions& options = {});

  [[nodiscard]] Checkpoint checkpoint() const;
  /// A run that had no recipe needs its `environment` again.
  static Training load(const Checkpoint& checkpoint, Catalog& catalog,
                       std::shared_ptr<Environment> environment = nullptr);
  static std::optional<EnvironmentRecipe> saved_environment(const Checkpoint& checkpoint,
                                                            Catalog& catalog);

 private:
  struct Parts;
  explicit Training(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

/// A run's folder: config.toml, metrics.csv, checkpoint.safetensors and report.html.
class RunFolder {
 public:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] std::filesystem::path checkpoint_path() const;
  /// Makes the folder. Throws InputError when it holds a run, or other files of a run's names.
  void create() const;
  /// Replaces each file atomically, the checkpoint first.
  void write(const Training& training) const;

 private:
  std::filesystem::path path_;
};

/// The checkpoint of a run's folder. Any other path is returned as it is.
std::filesystem::path checkpoint_in(const std::filesystem::path& path);

}  // namespace erelong
