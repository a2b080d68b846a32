#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "studies/deep/sheet.h"

/// The study `successor-ablations`. Each part takes one section of the paper.
namespace erelong::trials {

struct Reply {
  std::string question;
  /// It follows from the measurement.
  std::string verdict;
  std::string measured;
  std::string method;
  std::vector<document::Block> plots;
};

/// A name, and changes to some settings.
using Variants = std::vector<std::pair<std::string, std::string>>;

/// The sheets that the parts share, so that no agent is trained twice.
struct Inquiry {
  /// Of the tape that an agent learns from, unless an answer says otherwise.
  static constexpr int kSteps = 2000;
  static constexpr int kStarts = 4;

  explicit Inquiry(const Laboratory& given);

  void answer(Reply given);
  /// Steps of online learning, of which a quick run takes few.
  [[nodiscard]] std::vector<double> online_steps() const;

  const Laboratory& laboratory;
  Sheet axes;
  Sheet arm;
  /// The paper's section under way.
  std::string section{};
  Findings findings{};
};

void ask_of_training(Inquiry& inquiry);
void ask_of_scope(Inquiry& inquiry);
void ask_of_equivalence(Inquiry& inquiry);
void ask_of_benefits(Inquiry& inquiry);
void ask_of_sizes(Inquiry& inquiry);

/// The paper's agent with its own loss, as a variant of Method::paper.
inline constexpr const char* kPaperLoss = "the paper's loss";

/// Trains and examines each variant of a method.
Names try_variants(Sheet& sheet, Method method, const Variants& variants);
/// The same online, with a point `at` each of `steps`.
Names try_online(Sheet& sheet, const Variants& variants, const std::vector<double>& steps);
/// A sitting `at` each x, which `shape` completes.
std::vector<Sitting> along(const std::string& name, const std::vector<double>& xs,
                           const std::function<void(Sitting&, double x)>& shape);
/// The names of a curve's points.
Names points_of(const std::string& name, const std::vector<double>& xs);
/// The name with the highest mean score.
std::string best_of(const Sheet& sheet, const Names& names);

/// Greedy rollouts and beams of each of `kDepths` on the arm, in a learned model and the true one.
inline const std::vector<double> kDepths = {1, 2, 4, 6, 10, 16};
Names try_depths(Inquiry& inquiry);

/// A row for each cell of a grid over Axes, from the top left, and a picture of one column of such.
Matrix<float> features_over_axes(const DynamicSfAgent& agent);
document::Map map_over_axes(
    std::string title, const std::function<double(std::size_t cell, double x, double y)>& value);

}  // namespace erelong::trials
