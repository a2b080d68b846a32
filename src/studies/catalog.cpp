#include "erelong/studies/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "erelong/base/error.h"
#include "erelong/envs/files.h"
#include "studies/deep/entries.h"
#include "studies/shelves.h"

namespace erelong {
namespace {

bool same_name(std::string_view left, std::string_view right) {
  const auto plain = [](unsigned char letter) {
    return letter == '_' ? '-' : std::tolower(letter);
  };
  return std::ranges::equal(left, right, {}, plain, plain);
}

template <class Entry>
Entry find_entry(Catalog& catalog, std::vector<Entry>& entries, Catalog::Shelf shelf,
                 std::string_view kind, std::string_view name) {
  const auto find = [&] {
    return std::ranges::find_if(entries,
                                [&](const Entry& entry) { return same_name(entry.name(), name); });
  };
  if (find() == entries.end() && catalog.extend && !name.empty())
    catalog.extend(catalog, shelf, name);
  if (find() != entries.end()) return *find();
  for (const DeepEntry& deep : kDeepEntries) {
    if (deep.shelf != shelf || !same_name(deep.name, name)) continue;
    throw InputError(fmt::format(
        "\"{}\" is {} of erelong-deep, which is not loaded. In a checkout of erelong, run "
        "`pip install . ./deep`, and use the erelong command that pip installs",
        deep.name, kind));
  }
  std::vector<std::string> names;
  for (const Entry& entry : entries) names.push_back(entry.name());
  throw InputError(fmt::format("\"{}\" is not {}; {}", name, kind, suggest(name, names)));
}

}  // namespace

Catalog Catalog::built_in() {
  Catalog catalog;
  for (const auto add :
       {add_environments, add_prediction, add_gradient, add_options, add_successor})
    add(catalog);
  return catalog;
}

EnvironmentRecipe Catalog::environment(std::string_view name) {
  const auto is_named = [&](const EnvironmentRecipe& entry) {
    return same_name(entry.name(), name);
  };
  if (std::ranges::none_of(environments, is_named) && is_file_name(name)) {
    return read_environment(name);
  }
  return find_entry(*this, environments, Shelf::environments, "an environment", name);
}

AgentRecipe Catalog::agent(std::string_view name) {
  return find_entry(*this, agents, Shelf::agents, "an agent", name);
}

StudyRecipe Catalog::study(std::string_view name) {
  return find_entry(*this, studies, Shelf::studies, "a study", name);
}

void Catalog::complete() {
  if (extend) extend(*this, Shelf::agents, "");
}

}  // namespace erelong
