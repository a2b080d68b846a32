#include "studies/successor/transfer.h"

#include <algorithm>

namespace erelong::successor {

Options TransferStudy::options() {
  return {
      {"objects", &objects, {1, 12}, "objects in the rooms"},
      {"sequence_runs", &sequence_runs, {1, 10'000}, "runs through a sequence of tasks"},
      {"tasks", &tasks, {2, 1000}, "tasks in a sequence; the second half are the late ones"},
      {"task_steps", &task_steps, {1}, "steps on each task of a sequence"},
      {"runs", &runs, {1, 10'000}, "runs that are scored on held-out tasks"},
      {"steps", &steps, {64}, "steps of training before the held-out tasks"},
      {"depth", &depth, {3, 30}, "the depth of search with the true model"},
      {"tune", &tune, {0, 1}, "1: search for the settings again, on other seeds"},
  };
}

ObjectRooms TransferStudy::rooms(std::uint64_t seed) const {
  return {.objects = objects, .task_seed = static_cast<int>(seed % INT32_MAX)};
}

Findings TransferStudy::make(const Laboratory& laboratory) const {
  TransferStudy study = *this;
  if (laboratory.quick) {
    study.objects = std::min(objects, 4);
    study.sequence_runs = std::min(sequence_runs, 2);
    study.tasks = std::min(tasks, 12);
    study.task_steps = std::min(task_steps, 8000);
    study.runs = std::min(runs, 2);
    study.steps = std::min(steps, 8000);
    study.depth = std::min(depth, 6);
  }
  Findings findings;
  add_task_sequence(study, laboratory, findings);
  add_held_out_tasks(study, laboratory, findings);
  return findings;
}

}  // namespace erelong::successor
