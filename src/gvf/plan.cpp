#include "erelong/gvf/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/gvf/program.h"
#include "gvf/terms.h"

namespace erelong {
namespace {

constexpr std::int64_t kMaxColumns = std::int64_t{1} << 28;

void check(const Schema& schema) {
  if (schema.actions < 0) {
    throw InputError(fmt::format("actions is {}; it cannot be negative", schema.actions));
  }
  std::unordered_set<std::string_view> names;
  std::int64_t total = 0;
  for (const Channel& channel : schema.signals) {
    total += channel.width;
    if (channel.width < 1 || total > kMaxColumns) {
      throw InputError(fmt::format("signals.{} has width {}; each needs 1 to {} in all",
                                   channel.name, channel.width, kMaxColumns));
    }
    if (!names.insert(channel.name).second) {
      throw InputError(fmt::format("two signals are named {}; rename one", quote(channel.name)));
    }
  }
}

void collect_reads(const Plan& plan, int gvf, const Signal& signal, std::set<int>& reads) {
  const Signal::Node& node = signal.node();
  if (node.reads_itself) reads.insert(gvf);
  if (!node.reads_others) return;
  if (!node.name.empty()) reads.insert(plan.index(node.name));
  for (const Signal& argument : node.arguments) collect_reads(plan, gvf, argument, reads);
}

Plan::Question outline(const Plan& plan, int index) {
  const Gvf& gvf = plan.gvfs()[index];
  std::set<int> reads;
  try {
    collect_reads(plan, index, gvf.cumulant, reads);
    collect_reads(plan, index, gvf.continuation, reads);
    if (gvf.policy) collect_reads(plan, index, *gvf.policy, reads);
  } catch (const InputError& error) {
    throw InputError(fmt::format("gvfs.{} reads another GVF, but {}", gvf.name, error.what()));
  }
  Plan::Question question;
  question.reads.assign(reads.begin(), reads.end());
  const bool reads_itself = gvf.policy && gvf.policy->node().reads_itself;
  question.action_values = gvf.action_values || reads_itself;
  question.greedy = reads_itself && gvf.policy->node().arguments.empty();
  return question;
}

}  // namespace

Plan::Plan(std::vector<Gvf> gvfs, Schema schema)
    : gvfs_(std::move(gvfs)), schema_(std::move(schema)) {
  check(schema_);
  const auto count = static_cast<int>(gvfs_.size());
  for (int i = 0; i < count; ++i) {
    check(gvfs_[i]);
    if (!indexes_.try_emplace(gvfs_[i].name, i).second) {
      throw InputError(fmt::format("two GVFs are named {}; rename one", quote(gvfs_[i].name)));
    }
  }
  for (int i = 0; i < count; ++i) questions_.push_back(outline(*this, i));
  terms_ = std::make_shared<const Terms>(bind_terms(*this, schema_, questions_));

  std::map<std::tuple<TermId, TermId, bool>, int> banks;
  for (int i = 0; i < count; ++i) {
    Question& question = questions_[i];
    reads_arrival_ |= terms()[question.cumulant].reads_arrival;
    if (question.action_values) question.heads = schema_.actions;
    if (question.heads == 0) {
      throw InputError(
          fmt::format("gvfs.{} has action values, which need the number of actions; give `actions`",
                      gvfs_[i].name));
    }
    const std::int64_t end = columns_ + std::int64_t{question.heads} * question.width;
    if (end > kMaxColumns) {
      throw InputError(fmt::format("the GVFs make over {} predictions, the limit", kMaxColumns));
    }
    question.column = std::exchange(columns_, static_cast<int>(end));
    const std::tuple key(question.continuation, question.probability, question.action_values);
    question.bank = banks.try_emplace(key, banks.size()).first->second;
  }
  banks_ = static_cast<int>(banks.size());

  // Making a program evaluates its constant parts, so a bad constant is refused here.
  Program<double>::guard(*this);
}

std::optional<int> Plan::find(std::string_view name) const {
  const auto found = indexes_.find(std::string(name));
  return found == indexes_.end() ? std::nullopt : std::optional(found->second);
}

int Plan::index(std::string_view name) const {
  if (const std::optional<int> found = find(name)) return *found;
  std::vector<std::string> names;
  names.reserve(gvfs_.size());
  for (const Gvf& gvf : gvfs_) names.push_back(gvf.name);
  throw InputError(
      fmt::format("no GVF is named {}; {}", quote(std::string(name)), suggest(name, names)));
}

std::vector<std::string> Plan::column_names() const {
  std::vector<std::string> names;
  names.reserve(columns_);
  for (std::size_t i = 0; i < gvfs_.size(); ++i) {
    const Question& question = questions_[i];
    for (int head = 0; head < question.heads; ++head) {
      for (int entry = 0; entry < question.width; ++entry) {
        std::string& name = names.emplace_back(gvfs_[i].name);
        if (question.action_values) name += fmt::format("[{}]", head);
        if (question.width > 1) name += fmt::format("[{}]", entry);
      }
    }
  }
  return names;
}

int Plan::signals() const {
  int declared = 0;
  for (const Channel& channel : schema_.signals) declared += channel.width;
  return std::max(declared, terms_->signals);
}

// Tarjan's algorithm, with its own stack because a chain of GVFs may be very long.
std::vector<std::vector<int>> Plan::stages() const {
  constexpr int kUnseen = -1;
  constexpr int kPlaced = std::numeric_limits<int>::max();
  struct Visit {
    int gvf;
    int position;
    std::size_t read = 0;
  };
  std::vector<std::vector<int>> stages;
  std::vector<int> lowest(questions_.size(), kUnseen);
  std::vector<int> open;
  std::vector<Visit> path;
  const auto enter = [&](int gvf) {
    lowest[gvf] = static_cast<int>(open.size());
    path.push_back({gvf, lowest[gvf]});
    open.push_back(gvf);
  };
  for (int root = 0; root < std::ssize(questions_); ++root) {
    if (lowest[root] == kUnseen) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      const std::vector<int>& reads = questions_[visit.gvf].reads;
      if (visit.read < reads.size()) {
        const int other = reads[visit.read];
        if (lowest[other] == kUnseen) {
          enter(other);
        } else {
          lowest[visit.gvf] = std::min(lowest[visit.gvf], lowest[other]);
          ++visit.read;
        }
        continue;
      }
      if (lowest[visit.gvf] == visit.position) {
        std::vector<int>& stage = stages.emplace_back(open.begin() + visit.position, open.end());
        open.resize(visit.position);
        for (const int gvf : stage) lowest[gvf] = kPlaced;
        std::ranges::sort(stage);
      }
      path.pop_back();
    }
  }
  return stages;
}

}  // namespace erelong
