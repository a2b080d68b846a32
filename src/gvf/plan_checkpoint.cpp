// A Plan's saved state: a line of quoted texts for each GVF, and one for each channel.

#include <iomanip>
#include <limits>
#include <sstream>

#include "erelong/base/error.h"
#include "erelong/gvf/plan.h"

namespace erelong {

void Plan::save(Checkpoint& checkpoint, const std::string& prefix) const {
  std::ostringstream gvfs;
  for (const Gvf& gvf : gvfs_) {
    for (const std::string& text : {gvf.name, to_string(gvf.cumulant), to_string(gvf.continuation),
                                    gvf.policy ? to_string(*gvf.policy) : ""}) {
      gvfs << std::quoted(text) << ' ';
    }
    gvfs << gvf.action_values << '\n';
  }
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
  std::vector<Gvf> gvfs;
  each_line("gvfs", [&](std::istream& line) {
    Gvf& gvf = gvfs.emplace_back();
    std::string cumulant;
    std::string continuation;
    std::string policy;
    line >> std::quoted(gvf.name) >> std::quoted(cumulant) >> std::quoted(continuation) >>
        std::quoted(policy) >> gvf.action_values;
    if (line.fail()) return false;
    gvf.cumulant = Signal::parse(cumulant);
    gvf.continuation = Signal::parse(continuation);
    if (!policy.empty()) gvf.policy = Signal::parse(policy);
    return true;
  });
  return {std::move(gvfs), std::move(schema)};
}

}  // namespace erelong
