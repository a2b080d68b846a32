#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/workers.h"
#include "erelong/studies/study.h"

// A study's jobs are closures, which cannot be sent. So a worker runs the study itself, is given
// the results of the stages that are over, and does its share of the next.

namespace erelong::cli {

struct Stage {
  std::string study;
  std::string settings;
  bool quick = false;
  std::uint64_t seed = 0;
  std::vector<std::vector<Laboratory::Result>> earlier{};
};

/// The jobs first, first + stride, and so on.
struct Share {
  int first = 0;
  int stride = 1;
};

struct ShareResults {
  std::vector<Laboratory::Result> results{};
  /// Empty unless the study threw.
  std::string error{};
};

/// The same findings as `study.make(laboratory)`, with every job done by the workers.
Findings make_remotely(const StudyRecipe& study, Laboratory laboratory, const Workers& workers);

ShareResults perform(Catalog& catalog, const Stage& stage, const Share& share);

std::string to_bytes(const Stage& stage);
std::string to_bytes(const Share& share);
std::string to_bytes(const ShareResults& results);
Stage stage_from(std::string_view bytes);
Share share_from(std::string_view bytes);
ShareResults share_results_from(std::string_view bytes);

}  // namespace erelong::cli
