#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/agents/agent.h"
#include "erelong/envs/environment.h"
#include "erelong/studies/study.h"

namespace erelong {

/// Every environment, agent and study that can be asked for by name.
struct Catalog {
  enum class Shelf : std::uint8_t { environments, agents, studies };

  /// All that is compiled into the core.
  static Catalog built_in();

  /// A recipe with default settings. Case, and dashes against underscores, do not matter. Throws
  /// InputError with near names, or with the command that installs what is missing.
  ///
  /// An environment may also be named by the path of a map or of a transition table.
  EnvironmentRecipe environment(std::string_view name);
  AgentRecipe agent(std::string_view name);
  StudyRecipe study(std::string_view name);

  /// Asks `extend` for everything that it can list.
  void complete();

  std::vector<EnvironmentRecipe> environments{};
  std::vector<AgentRecipe> agents{};
  std::vector<StudyRecipe> studies{};
  /// Called when a name is not found, or with an empty name by `complete`. It may add entries.
  /// Python brings in Gymnasium and the deep part this way, only when they are needed.
  std::function<void(Catalog&, Shelf, std::string_view name)> extend{};
};

}  // namespace erelong
