#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>

#include "erelong/studies/training.h"
#include "origin.h"
#include "threads.h"
#include "turns.h"

namespace erelong::python {

/// What an agent's Python objects share: its own, its policies and its Training.
struct AgentState {
  explicit AgentState(std::shared_ptr<const NamedAgent> held)
      : named(std::move(held)), turns(named->agent->space(), false) {}

  [[nodiscard]] Agent& agent() const { return *named->agent; }

  std::shared_ptr<const NamedAgent> named;
  Turns turns;
  /// Goes up whenever the agent may have changed.
  std::uint64_t version = 0;
  bool busy = false;
};

/// Python's Agent.
struct SharedAgent {
  [[nodiscard]] std::array<nb::handle, 2> references() const { return {owner, world}; }

  /// The Training that holds the agent, or null.
  nb::object owner;
  /// The arguments of an Origin, where the space has a true model, which no checkpoint holds.
  nb::object world;
  std::shared_ptr<AgentState> state;
};

using EpisodeArrays = Typed<nb::detail::const_name("erelong.results.Episodes")>;

EpisodeArrays evaluate_in(AgentState& state, const Origin& origin, int episodes, nb::handle task,
                          std::uint64_t seed, std::optional<int> labels);

/// A checkpoint's file, or the folder of a run.
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace erelong::python
