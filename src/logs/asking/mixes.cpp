#include "logs/asking/mixes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "erelong/base/error.h"
#include "gvf/node.h"
#include "logs/text.h"

namespace erelong::asking {
namespace {

using Kind = Question::Kind;

/// The weight of each part that is not itself a linear mix, by its text.
using Weights = std::map<std::string, double>;
/// The part that is always 1.
constexpr const char* kOne = "";

template <class Key>
void add_multiple(std::map<Key, double>& sum, double factor, const std::map<Key, double>& terms) {
  constexpr double kRounding = 1e-12;
  for (const auto& [key, weight] : terms) {
    const double total = sum[key] += factor * weight;
    if (std::abs(total) <= kRounding * std::abs(factor * weight)) sum.erase(key);
  }
}

Weights times(double factor, const Weights& weights) {
  Weights product;
  add_multiple(product, factor, weights);
  return product;
}

std::optional<double> constant_in(const Weights& weights) {
  if (weights.empty()) return 0;
  if (weights.size() == 1 && weights.contains(kOne)) return weights.at(kOne);
  return std::nullopt;
}

/// `mark` tells the parts of one row from those of another.
Weights weights_of(const Signal& signal, const std::string& mark) {
  const Signal::Node& node = signal.node();
  if (node.op == Op::constant) return times(node.numbers.front(), {{kOne, 1}});
  if (node.op == Op::next) return weights_of(node.arguments[0], "next " + mark);
  if (node.op >= Op::add && node.op <= Op::divide) {
    Weights left = weights_of(node.arguments[0], mark);
    const Weights right = weights_of(node.arguments[1], mark);
    if (node.op <= Op::subtract) {
      add_multiple(left, node.op == Op::add ? 1 : -1, right);
      return left;
    }
    const bool divides = node.op == Op::divide;
    if (const auto factor = constant_in(right); factor && (*factor != 0 || !divides)) {
      return times(divides ? 1 / *factor : *factor, left);
    }
    if (const auto factor = constant_in(left); factor && !divides) return times(*factor, right);
  }
  return {{mark + to_string(signal), 1}};
}

/// A question's cumulant, less a constant part whose answer is known to be `offset`.
struct Form {
  Weights weights;
  double offset = 0;
};

bool reads_sparse(const Question& question, const Sampling& sampling) {
  return std::ranges::any_of(channels_in(question.subject), [&](const std::string& channel) {
    return std::ranges::any_of(sampling.sparse, [&](const std::string& column) {
      return channel == column || channel.starts_with(column + "=");
    });
  });
}

Form form_of(const Question& question, const Sampling& sampling) {
  const bool timed = question.kind <= Kind::total && question.horizon->timed;
  const double period = sampling.period;
  // An average is blind to how often its values came, so such a total mixes only with totals.
  if (question.kind == Kind::total &&
      ((timed && std::isnan(period)) || reads_sparse(question, sampling))) {
    Weights amounts;
    for (const auto& [part, weight] : weights_of(question.subject, ""))
      amounts["amount " + part] = weight;
    return {amounts};
  }
  // In time units, the factor that all these cumulants share is left out.
  Form form{timed ? times(question.kind == Kind::total ? question.horizon->length / period : 1,
                          weights_of(question.subject, "timed "))
                  : weights_of(question.gvf.cumulant, "")};
  const std::vector<double>& continuation = question.gvf.continuation.node().numbers;
  if (form.weights.contains(kOne) && (timed || !continuation.empty())) {
    form.offset = form.weights.extract(kOne).mapped() / (timed ? 1 : 1 - continuation.front());
  }
  return form;
}

/// What questions must share to be mixed. An event's answer is fixed while it holds, so an event
/// mixes only with itself.
std::string family_of(const Question& question) {
  const bool has_event = question.kind == Kind::time_until || question.kind == Kind::chance;
  return fmt::format("{}\n{}\n{}", to_string(question.gvf.continuation),
                     to_string(question.gvf.policy.value_or(1)),
                     has_event ? to_string(question.kind) : "");
}

/// The learned forms of one family, in echelon form.
class Span {
 public:
  void add(int learned, Form form) {
    if (rows_.empty()) first_ = learned;
    Row row{std::move(form), {{learned, 1}}};
    reduce(row);
    if (!row.form.weights.empty()) rows_[row.form.weights.begin()->first] = row;
  }

  [[nodiscard]] std::optional<Mix> mix(Form form) const {
    Row row{std::move(form), {}};
    reduce(row);
    if (!row.form.weights.empty()) return std::nullopt;
    Mix mix{{}, row.form.offset};
    for (const auto& [learned, weight] : row.makeup) mix.terms.push_back({learned, -weight});
    if (mix.terms.empty()) mix.terms.push_back({first_, 0});
    return mix;
  }

 private:
  struct Row {
    Form form;
    /// The learned questions that have been added to it.
    std::map<int, double> makeup;
  };

  void reduce(Row& row) const {
    Weights& weights = row.form.weights;
    while (!weights.empty()) {
      const auto pivot = rows_.find(weights.begin()->first);
      if (pivot == rows_.end()) return;
      const Row& other = pivot->second;
      const double factor = -weights.begin()->second / other.form.weights.begin()->second;
      add_multiple(weights, factor, other.form.weights);
      weights.erase(pivot->first);
      add_multiple(row.makeup, factor, other.makeup);
      row.form.offset += factor * other.form.offset;
    }
  }

  /// By the first part that each has.
  std::map<std::string, Row> rows_;
  int first_ = 0;
};

[[noreturn]] void refuse(const Question& question, const std::vector<Question>& learned) {
  std::vector<std::string> names;
  for (const Question& each : learned) names.push_back(each.name());
  throw InputError(fmt::format(
      "the model cannot answer {}, which is no linear mix of learned questions with the same "
      "horizon and condition. It learned {}. Ask it when learning",
      logs::excerpt(question.words), logs::excerpts(names)));
}

}  // namespace

Forecast Mix::of(std::span<const Forecast> learned) const {
  const double continuation = learned[terms.front().learned].continuation;
  Forecast sum{(1 - continuation) * offset, continuation, offset, offset, offset, offset, offset};
  for (const auto& [index, weight] : terms) {
    const Forecast& part = learned[index];
    sum.cumulant += weight * part.cumulant;
    sum.prediction += weight * part.prediction;
    sum.persistence += weight * part.persistence;
    sum.baseline += weight * part.baseline;
    sum.cut = sum.cut || part.cut;
    if (weight == 0) continue;
    sum.lowest += weight * (weight > 0 ? part.lowest : part.highest);
    sum.highest += weight * (weight > 0 ? part.highest : part.lowest);
  }
  return sum;
}

std::vector<Mix> find_mixes(const std::vector<Question>& asked,
                            const std::vector<Question>& learned, const Sampling& sampling) {
  std::map<std::string, int> by_words;
  std::map<std::string, Span> spans;
  // Plain averages go first, so that a mix is made of them wherever it can be.
  for (const bool plain : {true, false}) {
    for (int i = 0; i < std::ssize(learned); ++i) {
      const Question& question = learned[i];
      if (plain != (question.kind == Kind::average && question.signal)) continue;
      by_words.try_emplace(question.words, i);
      spans[family_of(question)].add(i, form_of(question, sampling));
    }
  }
  std::vector<Mix> mixes;
  for (const Question& question : asked) {
    if (const auto same = by_words.find(question.words); same != by_words.end()) {
      mixes.push_back({{{same->second, 1}}});
      continue;
    }
    const auto span = spans.find(family_of(question));
    const auto mix =
        span == spans.end() ? std::nullopt : span->second.mix(form_of(question, sampling));
    if (!mix) refuse(question, learned);
    mixes.push_back(*mix);
  }
  return mixes;
}

}  // namespace erelong::asking
