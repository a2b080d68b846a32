#pragma once

#include <map>
#include <string>
#include <vector>

#include "erelong/studies/statistics.h"
#include "studies/deep/trials.h"

namespace erelong::trials {

using Measure = double Outcome::*;
using Names = std::vector<std::string>;

/// The name of a point on a curve.
std::string at(std::string_view name, double x);

/// "yes" when an interval lies above 0, "no" when below, and else "no clear difference".
std::string verdict_on(const Estimate& gain);

/// The outcomes of trials on one course, for each seed.
class Sheet {
 public:
  Sheet(const Laboratory& laboratory, Course taken);
  Sheet(const Sheet&) = delete;
  Sheet& operator=(const Sheet&) = delete;

  /// Queues a trial, unless all its names are known.
  void add(Trial trial);
  void add(const Learner& learner, std::vector<Sitting> sittings);
  /// Runs what is queued.
  void run();

  [[nodiscard]] int seeds() const { return laboratory_.quick ? 2 : 5; }
  [[nodiscard]] std::vector<double> samples(const std::string& name,
                                            Measure measure = &Outcome::score) const;
  [[nodiscard]] Estimate mean(const std::string& name, Measure measure = &Outcome::score) const;
  /// The mean over seeds of one name's measure less another's.
  [[nodiscard]] Estimate gain(const std::string& name, const std::string& over,
                              Measure measure = &Outcome::score) const;
  /// Such as "dense 0.91 (40%), convolutional 0.95 (62%)": scores and success rates.
  [[nodiscard]] std::string summary(const Names& names) const;

  /// Through a name's points `at` each x.
  [[nodiscard]] document::Curve curve(const std::string& name, const std::vector<double>& xs,
                                      Measure measure = &Outcome::score) const;
  [[nodiscard]] document::Plot plot(std::string title, std::string x_label, const Names& names,
                                    const std::vector<double>& xs,
                                    Measure measure = &Outcome::score) const;
  [[nodiscard]] document::Bars bars(std::string title, const Names& names,
                                    Measure measure = &Outcome::score) const;
  /// Score, success, size and times.
  [[nodiscard]] document::Table table(const Names& names) const;

  Course course;

 private:
  const Laboratory& laboratory_;
  std::vector<Trial> queue_;
  std::map<std::string, std::vector<Outcome>> outcomes_;
};

}  // namespace erelong::trials
