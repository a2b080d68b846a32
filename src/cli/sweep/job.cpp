#include "cli/sweep/job.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "cli/settings.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

/// Where a run writes the files that it sends back.
class Scratch {
 public:
  Scratch() : path_((std::filesystem::temp_directory_path() / "erelong-XXXXXX").string()) {
    if (::mkdtemp(path_.data()) == nullptr) throw FileError::from_errno("make", path_, errno);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  void direct(Settings& settings, const Job& job) const {
    if (job.verb == "train") return settings.set("out", {path_});
    for (const std::string& kept : job.keep) {
      if (kept == "model") settings.set("save", {path_ + "/model.safetensors"});
      if (kept == "report") settings.set("report", {path_ + "/report.html"});
      if (kept == "predictions") settings.set("out", {path_ + "/predictions.csv"});
    }
  }

  [[nodiscard]] std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> all;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
      std::string& bytes = all[entry.path().filename().string()];
      bytes.resize(entry.file_size());
      std::ifstream file(entry.path(), std::ios::binary);
      if (!file.read(bytes.data(), std::ssize(bytes))) throw Error("cannot read a file of the run");
    }
    return all;
  }

 private:
  std::string path_;
};

/// Python's message is a traceback, whose paths differ from machine to machine.
std::string reason_of(const std::exception& error) {
  std::string_view text = error.what();
  if (!text.starts_with("Traceback")) return std::string(text);
  do {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  } while (text.starts_with(' '));
  return std::string(text);
}

}  // namespace

std::unique_ptr<JobVerb> prepared_verb(Catalog& catalog, const Job& job) {
  std::unique_ptr<JobVerb> verb = job.verb == "train" ? train_job() : learn_job();
  const std::vector<Argument> arguments = verb->arguments();
  for (std::size_t i = 0; i < arguments.size(); ++i) *arguments[i].field = job.arguments.at(i);
  verb->prepare(catalog);
  return verb;
}

Outcome perform(Catalog& catalog, const Job& job, const Check& check) {
  try {
    const std::unique_ptr<JobVerb> verb = prepared_verb(catalog, job);
    Settings settings(*verb);
    for (const auto& [key, values] : job.settings) settings.set(key, values);
    settings.set("save_every", {"0"});
    std::optional<Scratch> scratch;
    if (!job.keep.empty()) scratch.emplace().direct(settings, job);
    std::ostringstream unused;
    Outcome outcome = verb->measure(
        {.out = unused, .err = unused, .catalog = catalog, .given = settings.given()}, check);
    if (scratch) outcome.files = scratch->files();
    return outcome;
  } catch (const std::exception& error) {
    return {.status = Outcome::Status::failed, .reason = reason_of(error)};
  }
}

}  // namespace erelong::cli
