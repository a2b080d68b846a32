// A Horde's saved state. docs/horde.md lists the entries.

#include <array>
#include <bit>
#include <limits>
#include <map>
#include <sstream>

#include "erelong/base/error.h"
#include "linear/engine.h"
#include "linear/schedule.h"

namespace erelong {
namespace {

constexpr std::int64_t kMostSteps = std::numeric_limits<std::int64_t>::max() / 2;

/// Each distinct rule is saved once, as a line of text.
void save_members(Checkpoint& checkpoint, const std::string& prefix,
                  std::span<const Member> members) {
  std::map<std::string, std::int64_t> numbers;
  std::string rules;
  std::vector<std::int64_t> table;
  for (const Member& member : members) {
    const auto [entry, is_new] = numbers.try_emplace(to_string(member.rule), numbers.size());
    if (is_new) rules += entry->first + '\n';
    table.insert(table.end(), {entry->second, member.joined});
  }
  checkpoint.put_text(prefix + "rules", std::move(rules));
  checkpoint.put_tensor<std::int64_t>(prefix + "members", table, {members.size(), 2});
}

std::vector<Member> load_members(const Checkpoint& checkpoint, const std::string& prefix,
                                 std::size_t count) {
  std::vector<Rule> rules;
  std::istringstream lines(checkpoint.text(prefix + "rules"));
  for (std::string line; std::getline(lines, line);) rules.push_back(parse_rule(line));
  const auto table = checkpoint.tensor<std::int64_t>(prefix + "members", 2 * count);
  std::vector<Member> members;
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t rule = table[2 * i];
    if (rule < 0 || rule >= std::ssize(rules)) throw CheckpointError("a saved GVF has no rule");
    members.push_back({rules[rule], table[2 * i + 1]});
  }
  return members;
}

}  // namespace

void Horde::save(Checkpoint& checkpoint, const std::string& prefix) const {
  const Engine& engine = *engine_;
  plan().save(checkpoint, prefix + "plan.");
  features().save(checkpoint, prefix + "features.");
  save_members(checkpoint, prefix, engine.roster->members);
  if (engine.default_rule) checkpoint.put_text(prefix + "rule", to_string(*engine.default_rule));
  if (engine.off_policy_rule) {
    checkpoint.put_text(prefix + "off_policy_rule", to_string(*engine.off_policy_rule));
  }
  if (engine.settling > 0) checkpoint.put_tensor(prefix + "settling", std::vector{engine.settling});
  checkpoint.put_integer(prefix + "steps", engine.steps);
  engine.roster->panels.save(checkpoint, prefix + "panels.");
  if (engine.steps == 0) return;

  checkpoint.put_integer(prefix + "stale", engine.stale ? 1 : 0);
  const Scales& scales = engine.scales;
  checkpoint.put_tensor<double>(prefix + "scales", std::array{scales.usual, scales.recent});
  engine.encoder.save(checkpoint, prefix + "last.");
  checkpoint.put_integer(prefix + "stream.now", engine.stream->now());
  checkpoint.put_integer(prefix + "stream.block", engine.stream->view().block);
  checkpoint.put_integer(prefix + "stream.sparse", engine.stream->view().sparse ? 1 : 0);
  engine.stream->save(checkpoint, prefix + "stream.");
}

Horde Horde::load(const Checkpoint& checkpoint, const std::string& prefix) try {
  FeatureMap features = FeatureMap::load(checkpoint, prefix + "features.");
  Plan plan = Plan::load(checkpoint, prefix + "plan.");
  if (plan.schema().features != features.size() || plan.schema().observation != features.inputs()) {
    throw CheckpointError("the saved GVFs do not match the saved features");
  }
  std::vector<Member> members = load_members(checkpoint, prefix, plan.gvfs().size());
  check_members(plan, members);
  std::optional<Rule> rule;
  if (checkpoint.has(prefix + "rule")) rule = parse_rule(checkpoint.text(prefix + "rule"));

  const std::int64_t steps = checkpoint.integer(prefix + "steps", 0, kMostSteps);
  const std::int64_t now = steps > 0 ? checkpoint.integer(prefix + "stream.now", 1, kMostSteps) : 0;
  const auto block = static_cast<int>(
      steps > 0 ? checkpoint.integer(prefix + "stream.block", 1, kernels::kLongestBlock) : 1);
  if (!std::has_single_bit<unsigned>(block)) throw CheckpointError("the saved block is not valid");
  Panels panels = Panels::load(checkpoint, prefix + "panels.", plan, members, now, block);
  auto engine = std::make_unique<Engine>(
      features, rule, Roster(std::move(plan), std::move(members), std::move(panels)));
  if (checkpoint.has(prefix + "off_policy_rule")) {
    engine->off_policy_rule = parse_rule(checkpoint.text(prefix + "off_policy_rule"));
  }
  if (checkpoint.has(prefix + "settling")) {
    engine->settling = checkpoint.tensor<double>(prefix + "settling", 1)[0];
  }
  engine->list_diverged();
  if (steps == 0) return Horde(std::move(engine));

  engine->steps = steps;
  engine->stale = checkpoint.integer(prefix + "stale", 0, 1) == 1;
  const auto scales = checkpoint.tensor<double>(prefix + "scales", 2);
  engine->scales = {scales[0], scales[1]};
  engine->encoder.restore(checkpoint, prefix + "last.");
  const bool sparse = checkpoint.integer(prefix + "stream.sparse", 0, 1) == 1;
  const std::size_t entries = checkpoint.tensor<float>(prefix + "stream.values").size();
  FeatureStream::Shape shape =
      choose_shape(engine->roster->panels, features.size(), sparse,
                   sparse ? static_cast<int>(entries / (block + 1)) : features.size());
  shape.block = block;
  engine->start(shape, now - block - 1);
  engine->stream->restore(checkpoint, prefix + "stream.");
  return Horde(std::move(engine));
} catch (const InputError& error) {
  throw CheckpointError(std::string("the checkpoint holds no usable Horde: ") + error.what());
}

void Horde::save(const std::filesystem::path& path) const {
  Checkpoint checkpoint{std::string(kKind)};
  save(checkpoint, "");
  checkpoint.save(path);
}

Horde Horde::load(const std::filesystem::path& path) {
  const Checkpoint checkpoint = Checkpoint::load(path);
  checkpoint.expect_kind(kKind);
  return load(checkpoint, "");
}

}  // namespace erelong
