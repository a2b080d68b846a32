#include "studies/state_maps.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace erelong {
namespace {

constexpr int kMostStatesInLine = 2'000;
constexpr std::size_t kMostCellsDrawn = 40'000;
constexpr int kMostStatesSolved = 50'000;
constexpr std::size_t kLatticeSide = 40;

bool is_bounded_plane(const Space& space) {
  return space.inputs() == 2 && space.high[0] - space.low[0] < 1e6 &&
         space.high[1] - space.low[1] < 1e6;
}

}  // namespace

StateMaps::StateMaps(const Environment& environment) {
  const Space& space = environment.space();
  if (is_bounded_plane(space)) {
    cells_ = Matrix<int>::zeros(kLatticeSide, kLatticeSide);
    std::iota(cells_.data.begin(), cells_.data.end(), 0);
    const auto share = [](std::size_t i) { return (static_cast<double>(i) + 0.5) / kLatticeSide; };
    for (std::size_t i = 0; i < cells_.data.size(); ++i) {
      inputs_.push_back(
          static_cast<float>(std::lerp(space.low[0], space.high[0], share(i % kLatticeSide))));
      inputs_.push_back(
          static_cast<float>(std::lerp(space.high[1], space.low[1], share(i / kLatticeSide))));
    }
    for (std::size_t i = 0; i < inputs_.size(); i += 2)
      places_.emplace_back(std::span(&inputs_[i], 2));
    x_label_ = fmt::format("input 0, from {:.3g} to {:.3g}", space.low[0], space.high[0]);
    y_label_ = fmt::format("input 1, from {:.3g} to {:.3g}", space.low[1], space.high[1]);
    return;
  }
  if (space.states > 0) cells_ = environment.grid();
  if (cells_.data.size() > kMostCellsDrawn) cells_ = {};
  for (int& cell : cells_.data) {
    if (cell < 0) continue;
    states_.push_back(cell);
    cell = static_cast<int>(states_.size()) - 1;
  }
  if (cells_.data.empty() && space.states <= kMostStatesInLine) {
    states_.resize(space.states);
    std::iota(states_.begin(), states_.end(), 0);
  }
  for (const std::int32_t& state : states_) places_.emplace_back(std::span(&state, 1));
}

std::string StateMaps::arrow(const FiniteMdp& mdp, std::size_t cell,
                             std::span<const double> policy) const {
  const int state = states_[cells_.data[cell]];
  if (mdp.terminal(state)) return "●";
  if (std::ranges::max(policy) == std::ranges::min(policy)) return "";
  const int action = static_cast<int>(std::ranges::max_element(policy) - policy.begin());
  const auto outcomes = mdp.outcomes().begin();
  const int arrival =
      std::ranges::max_element(outcomes + static_cast<std::ptrdiff_t>(mdp.first(state, action)),
                               outcomes + static_cast<std::ptrdiff_t>(mdp.first(state, action + 1)),
                               {}, &Outcome::probability)
          ->state_next;
  const std::array<std::pair<std::size_t, const char*>, 4> neighbours{{{cell - cells_.columns, "↑"},
                                                                       {cell + cells_.columns, "↓"},
                                                                       {cell - 1, "←"},
                                                                       {cell + 1, "→"}}};
  for (const auto& [other, mark] : neighbours) {
    const int place = other < cells_.data.size() ? cells_.data[other] : -1;
    if (place >= 0 && states_[place] == arrival) return mark;
  }
  return "·";
}

document::Block StateMaps::draw(std::string title, const std::vector<double>& values,
                                const FiniteMdp* mdp, const Matrix<double>& policy) const {
  if (cells_.data.empty()) {
    return document::Plot{.title = std::move(title),
                          .x_label = "state",
                          .y_label = "",
                          .curves = {{"", {states_.begin(), states_.end()}, values}}};
  }
  document::Map map = document::map_of(std::move(title), cells_, values);
  map.x_label = x_label_;
  map.y_label = y_label_;
  if (mdp == nullptr || policy.rows == 0 || states_.empty()) return map;
  for (std::size_t cell = 0; cell < cells_.data.size(); ++cell) {
    const int place = cells_.data[cell];
    map.marks.push_back(place < 0 ? "" : arrow(*mdp, cell, policy.row(states_[place])));
  }
  return map;
}

std::shared_ptr<const FiniteMdp> small_mdp(const Environment& environment) {
  return environment.space().states <= kMostStatesSolved ? environment.mdp() : nullptr;
}

}  // namespace erelong
