#include "logs/asking/formula.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "logs/text.h"

namespace erelong::asking {

Formula::Formula(const Gvf& gvf, const std::vector<Signal>& extras, const Channels& channels,
                 Rows& rows)
    : program_(bind(gvf, extras, channels, rows)),
      signals_(1 + 2 * inputs_.size()),
      results_(3 + extras.size()) {}

Program<double> Formula::bind(const Gvf& gvf, const std::vector<Signal>& extras,
                              const Channels& channels, Rows& rows) {
  const Signal policy = gvf.policy.value_or(1);
  std::vector<Signal> all{gvf.cumulant, gvf.continuation, policy};
  std::vector<Gvf> gvfs{{gvf.name, gvf.cumulant, gvf.continuation, policy}};
  for (const Signal& extra : extras) {
    all.push_back(extra);
    gvfs.push_back({fmt::format("{}.{}", gvf.name, gvfs.size()), next(extra), 0});
  }
  Schema schema{.signals = {channels.elapsed()}};
  for (const std::string& name : channels_in(concat(std::move(all)))) {
    const std::optional<Source> source = channels.find(name);
    if (!source) continue;
    inputs_.push_back(
        {source->column, source->label ? rows.label(source->column, *source->label) : -1});
    schema.signals.emplace_back(name);
    schema.signals.emplace_back(name + "_next");
  }
  const Plan plan(std::move(gvfs), std::move(schema));
  if (plan.columns() != std::ssize(plan.gvfs()) || plan.schema().actions > 0) {
    throw InputError(fmt::format("the cumulant and the policy of {} must each be one number",
                                 logs::excerpt(gvf.name)));
  }
  const Plan::Question& asked = plan.questions().front();
  std::vector<TermEntry> outputs{{asked.cumulant}, {asked.continuation}, {asked.probability}};
  for (std::size_t i = 1; i <= extras.size(); ++i)
    outputs.push_back({plan.questions()[i].cumulant});
  return {plan, outputs};
}

void Formula::evaluate(const Rows& rows) {
  signals_[0] = rows.moment().elapsed;
  fresh_ = false;
  oldest_ = 0;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Input& input = inputs_[i];
    const auto read = [&](std::span<const double> row) {
      const double value = row[input.column];
      return input.label < 0 || std::isnan(value) ? value
                                                  : static_cast<double>(value == input.label);
    };
    signals_[1 + 2 * i] = read(rows.before());
    signals_[2 + 2 * i] = read(rows.now());
    const std::int64_t age = rows.age(input.column);
    fresh_ = fresh_ || age == 0;
    oldest_ = std::max(oldest_, age);
  }
  program_.run({{}, signals_, {}, Ending::continues}, {}, {}, results_.data());
}

}  // namespace erelong::asking
