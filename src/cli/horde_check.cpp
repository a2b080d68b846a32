#include "cli/horde_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "erelong/base/error.h"
#include "studies/state_maps.h"

namespace erelong::cli {
namespace {

int columns_in(const Plan::Question& question) { return question.heads * question.width; }

}  // namespace

HordeCheck::HordeCheck(Horde& horde, const Environment& environment)
    : horde_(&horde), environment_(&environment), sums_(horde.plan().columns()) {
  for (const Gvf& gvf : horde.plan().gvfs()) curves_.push_back({gvf.name});
  const std::shared_ptr<const FiniteMdp> mdp = small_mdp(environment);
  if (!mdp) return;
  try {
    exact_ = solve(*mdp, horde.plan().gvfs());
    visits_.resize(mdp->states());
  } catch (const NoAnswerError& error) {
    why_not_exact_ = error.what();
  }
}

void HordeCheck::count(const Observation& x, std::span<const float> predictions) {
  if (!exact_.empty()) visits_[x.indexes[0]] += 1;
  for (std::size_t column = 0; column < sums_.size(); ++column)
    sums_[column] += predictions[column];
  ++counted_;
}

double HordeCheck::truth(std::size_t gvf, int state, int column) const {
  const Plan::Question& question = horde_->plan().questions()[gvf];
  const Matrix<double>& table = question.action_values ? exact_[gvf].q : exact_[gvf].v;
  return table.data[static_cast<std::size_t>(state) * columns_in(question) + column];
}

void HordeCheck::measure_errors() {
  errors_.assign(exact_.size(), 0);
  sizes_.assign(exact_.size(), 0);
  const double total = std::accumulate(visits_.begin(), visits_.end(), 0.0);
  for (std::int32_t state = 0; state < std::ssize(visits_); ++state) {
    if (visits_[state] == 0) continue;
    const std::span<const float> predictions = horde_->predict(std::span(&state, 1));
    for (std::size_t gvf = 0; gvf < exact_.size(); ++gvf) {
      const Plan::Question& question = horde_->plan().questions()[gvf];
      const double weight = visits_[state] / total / columns_in(question);
      for (int column = 0; column < columns_in(question); ++column) {
        const double answer = truth(gvf, state, column);
        errors_[gvf] += weight * std::pow(predictions[question.column + column] - answer, 2);
        sizes_[gvf] += weight * answer * answer;
      }
    }
  }
  for (std::vector<double>* squares : {&errors_, &sizes_}) {
    for (double& square : *squares) square = std::sqrt(square);
  }
}

void HordeCheck::record() {
  measure_errors();
  for (std::size_t gvf = 0; counted_ > 0 && gvf < curves_.size(); ++gvf) {
    const Plan::Question& question = horde_->plan().questions()[gvf];
    const auto first = sums_.begin() + question.column;
    const double mean = std::accumulate(first, first + columns_in(question), 0.0) /
                        columns_in(question) / static_cast<double>(counted_);
    curves_[gvf].x.push_back(static_cast<double>(horde_->steps()));
    curves_[gvf].y.push_back(exact_.empty() ? mean : errors_[gvf]);
  }
}

double HordeCheck::relative_error() const {
  double sum = 0;
  for (std::size_t gvf = 0; gvf < errors_.size(); ++gvf) {
    sum += errors_[gvf] / (sizes_[gvf] > 0 ? sizes_[gvf] : 1);
  }
  return errors_.empty() ? std::nan("") : sum / static_cast<double>(errors_.size());
}

void HordeCheck::add_to(Report& report) const {
  Report::Table table{{"question", "rule", "mean_prediction"}};
  if (!exact_.empty()) table.columns = {"question", "rule", "rms_error", "rms_exact_answer"};
  for (std::size_t gvf = 0; counted_ > 0 && gvf < curves_.size(); ++gvf) {
    const document::Curve& curve = curves_[gvf];
    table.rows.push_back({curve.name, std::string(name(horde_->rule(curve.name))), curve.y.back()});
    if (!exact_.empty()) table.rows.back().emplace_back(sizes_[gvf]);
  }
  report.add_table("questions", std::move(table));
  if (!why_not_exact_.empty()) report.add("no_exact_answers", why_not_exact_);
}

std::vector<document::Block> HordeCheck::page() const {
  const Plan& plan = horde_->plan();
  const StateMaps maps(*environment_);
  const std::vector<std::string> names = plan.column_names();
  std::vector<document::Block> blocks;
  std::size_t drawn = 0;
  for (std::size_t gvf = 0; gvf < std::min(curves_.size(), StateMaps::kMostDrawn); ++gvf) {
    blocks.emplace_back(document::Heading{curves_[gvf].name});
    blocks.emplace_back(document::Paragraph{to_string(plan.gvfs()[gvf])});
    blocks.emplace_back(document::Plot{
        .title = exact_.empty() ? "mean prediction so far" : "RMS error, weighted by visits",
        .x_label = "steps",
        .y_label = "",
        .curves = {curves_[gvf]}});
    const Plan::Question& question = plan.questions()[gvf];
    for (int column = 0; column < columns_in(question); ++column) {
      if (maps.places().empty() || drawn++ >= StateMaps::kMostDrawn) break;
      std::vector<double> learned;
      std::vector<double> exact;
      for (const Observation& x : maps.places()) {
        learned.push_back(horde_->predict(x)[question.column + column]);
        if (!exact_.empty()) exact.push_back(truth(gvf, x.indexes[0], column));
      }
      const std::string& name = names[question.column + column];
      blocks.push_back(maps.draw(name + ", learned", learned));
      if (exact.empty()) continue;
      blocks.push_back(maps.draw(name + ", exact", exact));
      for (document::Block& block : std::span(blocks).last(2)) {
        auto* map = std::get_if<document::Map>(&block);
        if (map != nullptr)
          std::tie(map->low, map->high) =
              std::pair(std::ranges::min(exact), std::ranges::max(exact));
      }
    }
  }
  return blocks;
}

}  // namespace erelong::cli
