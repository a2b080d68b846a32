#include "erelong/studies/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "erelong/base/random.h"

namespace erelong {
namespace {

/// A place in the unit cube, with an axis for each knob.
struct TuningPoint {
  std::vector<double> at;
  double cost = 0;
};

std::string settings_at(const std::vector<Knob>& knobs, const TuningPoint& point) {
  std::string text;
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    const Knob& knob = knobs[i];
    const double value = knob.logarithmic ? knob.low * std::pow(knob.high / knob.low, point.at[i])
                                          : std::lerp(knob.low, knob.high, point.at[i]);
    text += fmt::format("{}{}=", i == 0 ? "" : ", ", knob.name);
    text += knob.whole ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
  }
  return text;
}

std::vector<TuningPoint> latin_hypercube(std::size_t axes, int count, Random& random) {
  std::vector<TuningPoint> points(count, {std::vector<double>(axes)});
  for (std::size_t axis = 0; axis < axes; ++axis) {
    for (int i = 0; i < count; ++i) {
      points[i].at[axis] = (i + random.uniform()) / count;
      std::swap(points[i].at[axis], points[random.below(i + 1)].at[axis]);
    }
  }
  return points;
}

}  // namespace

std::string tune(const Laboratory& laboratory, std::string_view stage,
                 const std::vector<Knob>& knobs, const Cost& cost, const Effort& effort) {
  std::vector<TuningPoint> ranked;
  const auto rank = [&](std::vector<TuningPoint> points, int first_seed, int seeds) {
    const auto costs = laboratory.map(stage, static_cast<int>(points.size()) * seeds, [&](int job) {
      return Laboratory::Result{cost(settings_at(knobs, points[job / seeds]),
                                     laboratory.tuning_seed(first_seed + job % seeds))};
    });
    for (std::size_t i = 0; i < points.size(); ++i) {
      double sum = 0;
      for (int seed = 0; seed < seeds; ++seed) sum += costs[i * seeds + seed][0];
      points[i].cost = std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum / seeds;
      ranked.push_back(points[i]);
    }
    std::ranges::stable_sort(ranked, {}, &TuningPoint::cost);
  };

  Random random(laboratory.tuning_seed(0));
  rank(latin_hypercube(knobs.size(), effort.points, random), 0, effort.seeds);
  for (const double spread : {0.12, 0.08, 0.05}) {
    std::vector<TuningPoint> near;
    for (int i = 0; i < effort.local_points / 3; ++i) {
      TuningPoint& point = near.emplace_back(ranked[i % std::min<std::size_t>(4, ranked.size())]);
      for (double& at : point.at) at = std::clamp(at + spread * random.normal(), 0.0, 1.0);
    }
    rank(std::move(near), 0, effort.seeds);
  }
  ranked.resize(std::min<std::size_t>(effort.finalists, ranked.size()));
  rank(std::exchange(ranked, {}), effort.seeds, effort.final_seeds);
  return settings_at(knobs, ranked.front());
}

}  // namespace erelong
