#include "cli/sweep/inputs.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <map>

#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> names_matching(const fs::path& folder, const std::string& pattern) {
  std::error_code ignored;
  if (fs::exists(folder / pattern, ignored)) return {pattern};
  if (pattern.find("**") != std::string::npos) {
    throw InputError(pattern + ": ** is not understood; list a pattern for each depth");
  }
  const std::string start =
      pattern.starts_with('/') || pattern.starts_with('~') ? "" : (folder / "").string();
  std::string escaped;
  for (const char letter : start) escaped += letter == '/' ? "/" : std::string{'\\', letter};
  glob_t found{};
  ::glob((escaped + pattern).c_str(), GLOB_BRACE | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < found.gl_pathc; ++i) {
    names.push_back(std::string(found.gl_pathv[i]).substr(start.size()));
  }
  ::globfree(&found);
  return names;
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

Input input_at(const fs::path& folder, const std::string& name) {
  const fs::path path = fs::absolute(folder / name);
  std::error_code ignored;
  return {fs::path(name).lexically_normal().string(), path.string(),
          fmt::format("{} {}", fs::file_size(path, ignored),
                      fs::last_write_time(path, ignored).time_since_epoch().count())};
}

std::vector<Input> matching_files(const fs::path& folder, const Texts& patterns,
                                  const std::vector<fs::path>& outputs) {
  std::map<std::string, Input> files;
  for (const std::string& pattern : patterns) {
    bool matched = false;
    for (const std::string& name : names_matching(folder, pattern)) {
      std::error_code ignored;
      const fs::path path = fs::weakly_canonical(folder / name, ignored);
      const auto holds_it = [&](const fs::path& output) {
        return lies_in(path, fs::weakly_canonical(fs::absolute(output), ignored));
      };
      if (fs::is_directory(path, ignored) || std::ranges::any_of(outputs, holds_it)) continue;
      const Input input = input_at(folder, name);
      files.emplace(input.name, input);
      matched = true;
    }
    if (!matched) throw InputError(fmt::format("no file matches {}", (folder / pattern).string()));
  }
  std::vector<Input> sorted;
  for (auto& [name, input] : files) sorted.push_back(std::move(input));
  return sorted;
}

}  // namespace erelong::cli
