#include "linear/features/box.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "erelong/base/error.h"

namespace erelong {

InputGroups all_groups(int inputs, int size) {
  maps::check_setting("all_groups", "inputs", inputs, 1, FeatureMap::kMostActive);
  maps::check_setting("all_groups", "size", size, 1, inputs);
  double count = 1;
  for (int i = 0; i < std::min(size, inputs - size); ++i) count = count * (inputs - i) / (i + 1);
  maps::checked_count("all_groups", count * size, "members", FeatureMap::kMostActive,
                      "list the groups that matter");

  InputGroups groups;
  std::vector<int> group(size);
  std::iota(group.begin(), group.end(), 0);
  while (true) {
    groups.push_back(group);
    int movable = size - 1;
    while (movable >= 0 && group[movable] == inputs - size + movable) --movable;
    if (movable < 0) return groups;
    std::iota(group.begin() + movable, group.end(), group[movable] + 1);
  }
}

namespace maps {
namespace {

/// In a checkpoint, the groups lie end to end with this after each.
constexpr std::int32_t kEndOfGroup = -1;

}  // namespace

Box::Box(std::string_view owner, std::vector<double> low, std::vector<double> high,
         InputGroups groups, double squash)
    : owner_(owner),
      low_(std::move(low)),
      high_(std::move(high)),
      groups_(std::move(groups)),
      squash_(squash) {
  check_setting(owner_, "squash", squash_, 0, kUnbounded);
  check_ranges();
  if (groups_.empty()) groups_ = all_groups(inputs(), inputs());
  check_groups();
}

double Box::squashed(int input, double value) const {
  // The tail is heavy, so that values a hundred times the scale can still be told apart.
  const auto share = [&](double distance) {
    return 1 - 1 / std::sqrt(1 + 3 * std::max(distance, 0.0) / squash_);
  };
  if (-kUnbounded < low_[input]) return share(value - low_[input]);
  if (high_[input] < kUnbounded) return 1 - share(high_[input] - value);
  return 0.5 + 0.5 * std::copysign(share(std::abs(value)), value);
}

void Box::check_ranges() const {
  if (low_.empty() || low_.size() != high_.size()) {
    throw InputError(fmt::format(
        "{}: low has {} numbers and high has {}; give each of them one number for every input",
        owner_, low_.size(), high_.size()));
  }
  checked_count(owner_, static_cast<double>(low_.size()), "inputs", FeatureMap::kMostActive,
                "give it fewer");
  for (int i = 0; i < inputs(); ++i) {
    if (low_[i] < high_[i] && (bounded(i) || squash_ > 0)) continue;
    throw InputError(
        fmt::format("{}: input {} has the range [{}, {}]; give the bounded range that it really "
                    "takes, with low "
                    "below high",
                    owner_, i, low_[i], high_[i]));
  }
}

void Box::check_groups() const {
  std::vector<std::size_t> last_group(low_.size(), groups_.size());
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    if (groups_[g].empty()) {
      throw InputError(fmt::format("{}.groups[{}] is empty; name at least one input", owner_, g));
    }
    for (const int input : groups_[g]) {
      if (input < 0 || input >= inputs()) {
        throw InputError(fmt::format("{}.groups[{}] names input {}; inputs run from 0 to {}",
                                     owner_, g, input, inputs() - 1));
      }
      if (std::exchange(last_group[input], g) == g) {
        throw InputError(
            fmt::format("{}.groups[{}] names input {} twice; name it once", owner_, g, input));
      }
    }
  }
}

std::vector<int> Box::for_each_input(std::string_view name, std::vector<int> counts, int least,
                                     int most) const {
  if (counts.size() != 1 && counts.size() != low_.size()) {
    throw InputError(fmt::format("{}.{} has {} numbers; give one, or one for each of the {} inputs",
                                 owner_, name, counts.size(), inputs()));
  }
  for (const int count : counts) check_setting(owner_, name, count, least, most);
  counts.resize(low_.size(), counts.front());
  return counts;
}

std::string Box::describe() const {
  std::string text = fmt::format("{} input{}", inputs(), inputs() == 1 ? "" : "s");
  if (groups_.size() > 1) text += fmt::format(" in {} groups", groups_.size());
  return text;
}

void Box::save(Checkpoint& checkpoint, const std::string& prefix) const {
  checkpoint.put_tensor<double>(prefix + "low", low_);
  checkpoint.put_tensor<double>(prefix + "high", high_);
  if (squash_ > 0) checkpoint.put_tensor(prefix + "squash", std::vector{squash_});
  std::vector<std::int32_t> members;
  for (const std::vector<int>& group : groups_) {
    members.insert(members.end(), group.begin(), group.end());
    members.push_back(kEndOfGroup);
  }
  checkpoint.put_tensor(prefix + "groups", std::move(members));
}

InputGroups Box::load_groups(const Checkpoint& checkpoint, const std::string& name) {
  InputGroups groups;
  std::vector<int> group;
  for (const std::int32_t member : checkpoint.tensor<std::int32_t>(name)) {
    if (member == kEndOfGroup) {
      groups.push_back(std::exchange(group, {}));
    } else {
      group.push_back(member);
    }
  }
  if (groups.empty() || !group.empty()) checkpoint.refuse(name, "is not a list of groups");
  return groups;
}

}  // namespace maps
}  // namespace erelong
