#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/sweep/points.h"

namespace erelong::cli {

/// `name` starts from `folder`.
Input input_at(const std::filesystem::path& folder, const std::string& name);

/// The files that the patterns match, each once and by name, apart from those in `outputs`. Throws
/// InputError for a pattern that matches none.
std::vector<Input> matching_files(const std::filesystem::path& folder, const Texts& patterns,
                                  const std::vector<std::filesystem::path>& outputs);

}  // namespace erelong::cli
