// A Plan's saved state: a line of quoted texts for each GVF, and one for each channel. A large
// constant, or an expression that several use, is saved once and written `$k` in the others.

#include <iomanip>
#include <limits>
#include <sstream>
#include <unordered_map>

#include "erelong/base/error.h"
#include "erelong/gvf/plan.h"
#include "gvf/node.h"

namespace erelong {
namespace {

class SharedParts {
 public:
  void count_uses(const Signal& signal) {
    if (++uses_[&signal.node()] > 1) return;
    for (const Signal& argument : signal.node().arguments) count_uses(argument);
  }

  /// The text of a signal whose uses have been counted.
  std::string text_of(const Signal& signal) {
    define_parts(signal);
    return to_string(signal, numbered_);
  }

  /// A line for each part: its text, or for a constant `#` and its length.
  std::ostringstream lines;
  std::vector<double> constants;

 private:
  void define_parts(const Signal& signal) {
    constexpr int kSmall = 8;
    const Signal::Node& node = signal.node();
    if (numbered_.contains(&node)) return;
    for (const Signal& argument : node.arguments) define_parts(argument);
    if (node.numbers.size() > kSmall) {
      lines << '#' << std::to_string(node.numbers.size()) << '\n';
      constants.insert(constants.end(), node.numbers.begin(), node.numbers.end());
    } else if (node.operations > kSmall && uses_[&node] > 1) {
      lines << std::quoted(to_string(signal, numbered_)) << '\n';
    } else {
      return;
    }
    numbered_.emplace(&node, numbered_.size());
  }

  std::unordered_map<const Signal::Node*, int> uses_;
  std::unordered_map<const Signal::Node*, int> numbered_;
};

}  // namespace

void Plan::save(Checkpoint& checkpoint, const std::string& prefix) const {
  SharedParts parts;
  for (const Gvf& gvf : gvfs_) {
    parts.count_uses(gvf.cumulant);
    parts.count_uses(gvf.continuation);
    if (gvf.policy) parts.count_uses(*gvf.policy);
  }
  std::ostringstream gvfs;
  for (const Gvf& gvf : gvfs_) {
    for (const std::string& text :
         {gvf.name, parts.text_of(gvf.cumulant), parts.text_of(gvf.continuation),
          gvf.policy ? parts.text_of(*gvf.policy) : ""}) {
      gvfs << std::quoted(text) << ' ';
    }
    gvfs << gvf.action_values << '\n';
  }
  checkpoint.put_text(prefix + "parts", parts.lines.str());
  checkpoint.put_tensor(prefix + "constants", std::move(parts.constants));
  std::ostringstream channels;
  for (const Channel& channel : schema_.signals) {
    channels << std::quoted(channel.name) << ' ' << std::to_string(channel.width) << '\n';
  }
  checkpoint.put_text(prefix + "gvfs", gvfs.str());
  checkpoint.put_text(prefix + "signals", channels.str());
  checkpoint.put_integer(prefix + "observation", schema_.observation);
  checkpoint.put_integer(prefix + "features", schema_.features);
  checkpoint.put_integer(prefix + "actions", schema_.actions);
}

Plan Plan::load(const Checkpoint& checkpoint, const std::string& prefix) {
  const auto each_line = [&](const char* name, auto read) {
    std::istringstream lines(checkpoint.text(prefix + name));
    while (!(lines >> std::ws).eof()) {
      if (!read(lines)) throw CheckpointError(std::string("the saved ") + name + " cannot be read");
    }
  };
  const auto count = [&](const char* name) {
    return static_cast<int>(checkpoint.integer(prefix + name, 0, std::numeric_limits<int>::max()));
  };
  Schema schema{{}, count("observation"), count("features"), count("actions")};
  each_line("signals", [&](std::istream& line) {
    Channel& channel = schema.signals.emplace_back("");
    return !(line >> std::quoted(channel.name) >> channel.width).fail();
  });
  std::vector<Signal> parts;
  std::span<const double> constants = checkpoint.tensor<double>(prefix + "constants");
  each_line("parts", [&](std::istream& line) {
    if (line.peek() != '#') {
      std::string text;
      line >> std::quoted(text);
      parts.push_back(parse_signal(text, parts));
      return !line.fail();
    }
    std::size_t size = 0;
    if (!(line.ignore() >> size) || size > constants.size()) return false;
    const std::span<const double> numbers = constants.first(size);
    parts.push_back(constant({numbers.begin(), numbers.end()}));
    constants = constants.subspan(size);
    return true;
  });
  std::vector<Gvf> gvfs;
  each_line("gvfs", [&](std::istream& line) {
    Gvf& gvf = gvfs.emplace_back();
    std::string cumulant;
    std::string continuation;
    std::string policy;
    line >> std::quoted(gvf.name) >> std::quoted(cumulant) >> std::quoted(continuation) >>
        std::quoted(policy) >> gvf.action_values;
    if (line.fail()) return false;
    gvf.cumulant = parse_signal(cumulant, parts);
    gvf.continuation = parse_signal(continuation, parts);
    if (!policy.empty()) gvf.policy = parse_signal(policy, parts);
    return true;
  });
  return {std::move(gvfs), std::move(schema)};
}

}  // namespace erelong
