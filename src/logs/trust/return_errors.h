#pragma once

#include <array>
#include <cstddef>

#include "logs/archive.h"

namespace erelong::logs {

/// Sums the squared errors of three answers against their returns, without keeping the rows.
///
/// Until a return is known, the latest prediction stands in for its tail. A transition with TD
/// error δ then moves a past row's error e by d δ, where d is the discount since that row. So
/// Σ e² follows exactly from Σ e d and Σ d², whatever the number of rows.
class ReturnErrors {
 public:
  static constexpr std::size_t kAnswers = 3;
  using Numbers = std::array<double, kAnswers>;

  /// Starts on a row, given the prediction minus each answer.
  void open(const Numbers& errors) {
    for (std::size_t i = 0; i < kAnswers; ++i) {
      young_.squares[i] += errors[i] * errors[i];
      young_.leverage[i] += errors[i];
    }
    young_.openness += 1;
    young_.rows += 1;
  }

  void follow(double td_error, double continuation) {
    for (Cohort* cohort : {&young_, &waiting_, &scored_}) cohort->follow(td_error, continuation);
    waited_ *= continuation;
    if (waited_ > kMature) return;
    promote();
    if (continuation == 0) promote();
  }

  /// Drops the rows whose future is still open.
  void cut() {
    young_ = waiting_ = {};
    scored_.follow(0, 0);
    waited_ = 1;
  }

  [[nodiscard]] double rows() const { return scored_.rows; }
  [[nodiscard]] const Numbers& squares() const { return scored_.squares; }

  void transfer(Archive& archive) { archive(young_, waiting_, scored_, waited_); }

 private:
  /// e^-3. Rows count once the youngest of their cohort has this little of its return to come.
  static constexpr double kMature = 0.05;

  struct Cohort {
    /// Σ e², Σ e d and Σ d².
    Numbers squares{};
    Numbers leverage{};
    double openness = 0;
    double rows = 0;

    void follow(double td_error, double continuation) {
      const double shift = td_error * openness;
      for (std::size_t i = 0; i < kAnswers; ++i) {
        squares[i] += td_error * (2 * leverage[i] + shift);
        leverage[i] = continuation * (leverage[i] + shift);
      }
      openness *= continuation * continuation;
    }

    void transfer(Archive& archive) {
      for (std::size_t i = 0; i < kAnswers; ++i) archive(squares[i], leverage[i]);
      archive(openness, rows);
      Archive::expect(rows >= 0 && rows <= 0x1p53);
    }
  };

  void promote() {
    for (std::size_t i = 0; i < kAnswers; ++i) {
      scored_.squares[i] += waiting_.squares[i];
      scored_.leverage[i] += waiting_.leverage[i];
    }
    scored_.openness += waiting_.openness;
    scored_.rows += waiting_.rows;
    // With nothing new to add, the sums would fade into slow subnormal numbers.
    if (waiting_.rows == 0 && scored_.openness < 1e-30) scored_.follow(0, 0);
    waiting_ = young_;
    young_ = {};
    waited_ = 1;
  }

  Cohort young_;
  Cohort waiting_;
  Cohort scored_;
  /// The discount since the waiting cohort was closed.
  double waited_ = 1;
};

}  // namespace erelong::logs
