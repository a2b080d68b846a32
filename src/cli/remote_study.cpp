#include "cli/remote_study.h"

#include <fmt/core.h>

#include <algorithm>

#include "erelong/base/error.h"

namespace erelong::cli {

Findings make_remotely(const StudyRecipe& study, Laboratory laboratory, const Workers& workers) {
  // Each share repeats the study's set-up, so there are only enough of them to even out the load.
  constexpr int kSharesOfSlot = 4;
  constexpr int kFewestSlots = 2;
  Stage stage{study.name(), study.settings(), laboratory.quick, laboratory.seed};
  laboratory.delegate = [&](std::string_view name, int count, const Laboratory::Job& /*job*/) {
    const int stride = std::min(count, kSharesOfSlot * std::max(workers.slots, kFewestSlots));
    Batch batch{.shared = to_bytes(stage)};
    for (int first = 0; first < stride; ++first)
      batch.jobs.push_back(to_bytes(Share{first, stride}));
    std::vector<Laboratory::Result> results(count);
    int done = 0;
    workers.run(batch, [&](std::size_t first, std::string_view reply) {
      if (reply.empty()) throw Error(fmt::format("a job of \"{}\" killed its workers", name));
      ShareResults share = share_results_from(reply);
      if (!share.error.empty()) throw Error("on a worker: " + share.error);
      for (std::size_t i = 0; i < share.results.size(); ++i, ++done) {
        results.at(first + i * stride) = std::move(share.results[i]);
      }
      if (laboratory.progress) laboratory.progress(name, done, count);
    });
    if (done != count) throw Error(fmt::format("the workers disagree on the jobs of \"{}\"", name));
    return stage.earlier.emplace_back(std::move(results));
  };
  return study.make(laboratory);
}

ShareResults perform(Catalog& catalog, const Stage& stage, const Share& share) {
  struct Finished {};
  ShareResults done;
  std::size_t reached = 0;
  Laboratory laboratory{.quick = stage.quick, .seed = stage.seed, .threads = 1};
  laboratory.delegate = [&](std::string_view name, int count, const Laboratory::Job& job) {
    const std::size_t number = reached++;
    if (number < stage.earlier.size()) return stage.earlier[number];
    // A job may have stages of its own.
    if (number > stage.earlier.size()) return Laboratory{.threads = 1}.map(name, count, job);
    for (int i = share.first; i < count; i += share.stride) done.results.push_back(job(i));
    throw Finished();
  };
  try {
    catalog.study(stage.study).parse(stage.settings).make(laboratory);
  } catch (const Finished&) {
    return done;
  } catch (const std::exception& error) {
    return {.error = error.what()};
  }
  return {.error = "the study ended before the stage that was asked for"};
}

}  // namespace erelong::cli
