#include "logs/asking/channels.h"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "erelong/base/error.h"
#include "gvf/node.h"
#include "logs/text.h"

namespace erelong::asking {
namespace {

std::optional<int> place_in(const std::unordered_map<std::string, int>& places,
                            const std::string& name) {
  const auto found = places.find(name);
  return found == places.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

Channels::Channels(Columns columns) : columns_(std::move(columns)) {
  const auto enter = [&](const std::vector<std::string>& names, auto& places) {
    for (const std::string& name : names) {
      if (name.empty()) throw InputError("a column has an empty name; give it one");
      if (!places.try_emplace(name, width()).second) {
        throw InputError(fmt::format("two columns are named {}; rename one", logs::excerpt(name)));
      }
      names_.push_back(name);
    }
  };
  enter(columns_.signals, signals_);
  enter(columns_.categories, categories_);
  while (signals_.contains(elapsed_)) elapsed_ += '_';
}

std::optional<int> Channels::find_signal(const std::string& name) const {
  return place_in(signals_, name);
}

std::optional<int> Channels::find_category(const std::string& name) const {
  return place_in(categories_, name);
}

std::optional<Source> Channels::find(const std::string& channel) const {
  if (const std::optional<int> column = find_signal(channel)) return Source{*column};
  for (auto at = channel.find('='); at != std::string::npos; at = channel.find('=', at + 1)) {
    if (const std::optional<int> column = find_category(channel.substr(0, at))) {
      return Source{*column, channel.substr(at + 1)};
    }
  }
  return std::nullopt;
}

void each_part(const Signal& whole, const std::function<void(const Signal&)>& visit) {
  visit(whole);
  for (const Signal& part : whole.node().arguments) each_part(part, visit);
}

std::vector<std::string> channels_in(const Signal& signal) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  each_part(signal, [&](const Signal& part) {
    const Signal::Node& node = part.node();
    if (node.op == Op::signal && seen.insert(node.name).second) names.push_back(node.name);
  });
  return names;
}

std::vector<std::string> channels_in(const Gvf& gvf) {
  return channels_in(concat({gvf.cumulant, gvf.continuation, gvf.policy.value_or(1)}));
}

bool looks_at_next(const Signal& signal) {
  bool found = false;
  each_part(signal, [&](const Signal& part) { found = found || part.node().op == Op::next; });
  return found;
}

}  // namespace erelong::asking
