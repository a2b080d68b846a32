#include "cli/sweep/design.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/csv.h"
#include "cli/config_text.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

enum class Part : std::uint8_t { fixed, grid, random };

/// "agent.name" is how a table gives "agent".
std::string plain_key(std::string key) {
  std::ranges::replace(key, '-', '_');
  return key.ends_with(".name") ? key.substr(0, key.rfind('.')) : key;
}

/// A key may leave out its section.
bool same_key(const std::string& a, const std::string& b) {
  return a == b || a.ends_with("." + b) || b.ends_with("." + a);
}

bool is_draw(const toml::node& node) {
  const toml::table* table = node.as_table();
  return table != nullptr && table->size() == 1 && table->cbegin()->second.is_array();
}

Axis::Draw draw_of(const std::string& key, const toml::node& node) {
  const std::string advice =
      key + " must be { uniform = [LOW, HIGH] } or { log_uniform = [LOW, HIGH] }";
  if (!is_draw(node)) throw InputError(advice);
  const auto entry = node.as_table()->cbegin();
  const std::string kind = plain_key(std::string(entry->first.str()));
  const toml::array& ends = *entry->second.as_array();
  const bool logarithmic = kind == "log_uniform" || kind == "loguniform";
  if ((!logarithmic && kind != "uniform") || ends.size() != 2) throw InputError(advice);
  const Axis::Draw draw{ends[0].value_or(std::nan("")), ends[1].value_or(std::nan("")),
                        logarithmic};
  if (!(draw.low < draw.high) || !std::isfinite(draw.high - draw.low)) {
    throw InputError(key + " needs two finite numbers, the lower one first");
  }
  if (logarithmic && draw.low <= 0) throw InputError(key + " is log-uniform, so must be above 0");
  return draw;
}

Axis grid_axis(const std::string& key, const toml::node& node) {
  Axis axis{.key = key, .swept = true};
  if (!node.is_array()) return {key, {texts_of(node)}, {}, true};
  for (const toml::node& value : *node.as_array()) axis.values.push_back(texts_of(value));
  if (axis.values.empty()) throw InputError(key + " has no values");
  return axis;
}

struct Entry {
  Part part;
  std::string key;
  const toml::node* node;
};

void gather(const toml::table& table, Part part, const std::string& prefix,
            std::vector<Entry>& entries) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table() && part == Part::fixed && (key == "grid" || key == "random")) {
      gather(*node.as_table(), key == "grid" ? Part::grid : Part::random, "", entries);
    } else if (node.is_table() && prefix.empty() &&
               (key == "agent" || key == "env" || key == "rule")) {
      gather(*node.as_table(), part, key + ".", entries);
    } else {
      entries.push_back({part, plain_key(key), &node});
    }
  }
}

}  // namespace

Options Design::options() {
  constexpr Range kCount{.low = 1, .high = 1e6};
  return {{"seed", &seed, kNotNegative, "decides the random search, and the seed of every run"},
          {"seeds", &seeds, kCount, "the runs of each setting"},
          {"samples", &samples, kCount, "the draws of a random search"},
          {"reruns", &reruns, kCount, "the fresh seeds on which the best setting is run again"},
          {"score", &score, {}, "the figure that ranks settings; each kind of job has its default"},
          {"threshold", &threshold, {}, "the score at which a setting counts as working"},
          {"files", &files, {}, "what to keep of each run: model, report, predictions"},
          {"gpu", &gpu, kUnitInterval, "1 if each run needs a GPU; device=cuda implies it"}};
}

void Design::read_file(const std::string& path) {
  read(read_small_file(path), path);
  for (Axis& axis : axes) axis.folder = std::filesystem::absolute(path).parent_path();
}

void Design::read(std::string_view toml, const std::string& name) {
  const toml::table file = parse_toml(toml, name);
  std::vector<Entry> entries;
  gather(file, Part::fixed, "", entries);
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return a.node->source().begin < b.node->source().begin;
  });
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const auto& [part, key, node] = *entry;
    try {
      if (std::any_of(entries.begin(), entry,
                      [&](const Entry& other) { return same_key(other.key, entry->key); })) {
        throw InputError(key + " is given twice");
      }
      if (same_key(key, "arguments") && node->is_table()) {
        throw InputError("arguments is one text, such as \"is_slippery=False, map_name='8x8'\"");
      }
      if (part == Part::fixed && node->is_table()) {
        const std::array<std::string, 5> tables{"grid", "random", "agent", "env", "rule"};
        throw InputError("[" + key + "] is not a table of a sweep; " + suggest(key, tables));
      }
      if (part == Part::fixed) fix(key, texts_of(*node));
      if (part == Part::grid) put(grid_axis(key, *node));
      if (part == Part::random) put({.key = key, .draw = draw_of(key, *node), .swept = true});
    } catch (const InputError& error) {
      throw InputError(located(name, node->source(), error.what()));
    }
  }
}

void Design::fix(const std::string& key, const Texts& values) {
  const Options own = options();
  if (std::ranges::count(own, key, &Option::name) > 0) {
    return set_option("sweep", own, key, csv_list(values));
  }
  put({.key = plain_key(key), .values = {values}});
}

void Design::put(Axis axis) {
  if (axis.key == "logs") axis.key = "log";
  if (axis.key == "seed" || axis.key == "seeds")
    throw InputError("seeds are not listed; write seeds = COUNT at the top");
  for (const char* own :
       {"out", "save", "report", "resume", "save_every", "threads", "scheduler"}) {
    if (axis.key != own) continue;
    throw InputError(axis.key +
                     " is not a setting of a run in a sweep; see `erelong sweep --help`");
  }
  const auto old =
      std::ranges::find_if(axes, [&](const Axis& other) { return same_key(other.key, axis.key); });
  (old != axes.end() ? *old : axes.emplace_back()) = std::move(axis);
}

}  // namespace erelong::cli
