#pragma once

#include <string>
#include <vector>

#include "erelong/envs/environment.h"
#include "erelong/report/document.h"

namespace erelong {

/// The observations of an environment at which a report shows a number, and how it draws them: on
/// the grid; over a lattice where there are two bounded inputs; or along the numbers of a few
/// states. It is empty for any other environment.
class StateMaps {
 public:
  /// A page shows no more maps than this.
  static constexpr std::size_t kMostDrawn = 24;

  explicit StateMaps(const Environment& environment);
  StateMaps(const StateMaps&) = delete;
  StateMaps& operator=(const StateMaps&) = delete;

  [[nodiscard]] const std::vector<Observation>& places() const { return places_; }
  /// `values` has a number for each place. On a grid, arrows show the likeliest move of `policy`,
  /// which has a row for each state of `mdp`.
  [[nodiscard]] document::Block draw(std::string title, const std::vector<double>& values,
                                     const FiniteMdp* mdp = nullptr,
                                     const Matrix<double>& policy = {}) const;

 private:
  [[nodiscard]] std::string arrow(const FiniteMdp& mdp, std::size_t cell,
                                  std::span<const double> policy) const;

  /// The place in each cell, or -1.
  Matrix<int> cells_;
  std::vector<std::int32_t> states_;
  std::vector<float> inputs_;
  std::vector<Observation> places_;
  std::string x_label_;
  std::string y_label_;
};

/// The environment's tables, unless it has so many states that a report would wait for them.
std::shared_ptr<const FiniteMdp> small_mdp(const Environment& environment);

}  // namespace erelong
