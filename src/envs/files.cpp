#include "erelong/envs/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "envs/map_text.h"
#include "envs/table_text.h"
#include "erelong/base/error.h"
#include "erelong/logs/source.h"
#include "logs/encoding.h"
#include "logs/lines.h"
#include "logs/text.h"

namespace erelong {
namespace {

/// With line feeds and no byte-order mark, so that it reads well among a run's settings.
std::string plain_text_of(const std::filesystem::path& path) {
  logs::Lines lines(LogSource::file(path));
  std::string text;
  while (const std::optional<std::string_view> line = lines.next_of_all()) {
    if (line->find('\0') != std::string_view::npos || !logs::is_utf8(*line)) {
      throw InputError(fmt::format("{}: line {} is not UTF-8 text; save the file as UTF-8",
                                   path.native(), lines.number()));
    }
    text.append(*line) += '\n';
    if (text.size() > kMostEnvironmentBytes) {
      throw InputError(fmt::format("{} is larger than {} MiB, the limit for a map or a table",
                                   path.native(), kMostEnvironmentBytes >> 20));
    }
  }
  return text;
}

}  // namespace

Options TypedMap::options() {
  Options all = GridWorld::options();
  all.push_back({"text", &map, {}, "the map, with a line for each row"});
  return all;
}

bool is_file_name(std::string_view name) {
  const std::filesystem::path path(name);
  std::error_code ignored;
  return (exists(path, ignored) && !is_directory(path, ignored)) ||
         logs::is_among(path.extension().native(), ".csv .tsv .txt .map");
}

EnvironmentRecipe read_environment(const std::filesystem::path& path) {
  std::string text = plain_text_of(path);
  if (text.find_first_not_of(" \t\n") == std::string::npos) {
    throw InputError(fmt::format("{} is empty; it needs a map or a table", path.native()));
  }
  try {
    if (path.extension() == ".map" || looks_like_map(text)) {
      read_map(text);
      TypedMap world;
      world.map = std::move(text);
      return world;
    }
    read_table(text);
    return TransitionTable{.text = std::move(text)};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.native(), error.what()));
  }
}

}  // namespace erelong
