#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "erelong/envs/object_rooms.h"
#include "erelong/studies/study.h"

namespace erelong::successor {

struct TransferStudy {
  static constexpr std::string_view kName = "transfer";
  static constexpr std::string_view kHelp =
      "GPI against Q-learning, and stored, dynamic and hybrid successor features, in four rooms";

  int objects = 12;
  int sequence_runs = 20;
  int tasks = 40;
  int task_steps = 20'000;
  int runs = 10;
  int steps = 256'000;
  int depth = 15;
  int tune = 0;

  Options options();
  [[nodiscard]] Findings make(const Laboratory& laboratory) const;

  /// The rooms of one run, whose seed draws the tasks.
  [[nodiscard]] ObjectRooms rooms(std::uint64_t seed) const;
};

/// Its two parts: one task after another, and tasks that were never trained on.
void add_task_sequence(const TransferStudy& study, const Laboratory& laboratory,
                       Findings& findings);
void add_held_out_tasks(const TransferStudy& study, const Laboratory& laboratory,
                        Findings& findings);

inline std::string verdict_of(bool holds) { return holds ? "holds" : "does not hold"; }

}  // namespace erelong::successor
