#include "cli/outputs.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <csignal>
#include <filesystem>

#include "cli/csv.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

namespace fs = std::filesystem;

bool same_file(const fs::path& first, const fs::path& second) {
  std::error_code error;
  if (fs::exists(first, error)) {
    return fs::is_regular_file(first, error) && fs::equivalent(first, second, error);
  }
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, error), error);
  };
  return resolved(first) == resolved(second) && !error;
}

/// The temporary files to remove if a signal ends the process.
std::array<std::atomic<const char*>, 2> unfinished;

void remove_unfinished(int number) {
  for (const auto& entry : unfinished) {
    if (const char* path = entry.load()) ::unlink(path);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void forget_unfinished() {
  for (auto& entry : unfinished) entry = nullptr;
}

}  // namespace

void refuse_overwriting(const NamedPath& output, const std::vector<NamedPath>& others) {
  if (output.path.empty() || output.path == "-") return;
  for (const NamedPath& other : others) {
    if (other.path.empty() || other.path == "-" || !same_file(output.path, other.path)) continue;
    throw InputError(fmt::format("{} {} would overwrite {}; choose another path", output.role,
                                 output.path, other.role));
  }
}

Outputs::Outputs(const std::string& predictions, const std::string& model, std::ostream& stream) {
  if (model == "-") throw InputError("--save needs a file's name, not -");
  if (predictions == "-") {
    stream_ = &stream;
  } else if (!predictions.empty()) {
    predictions_.emplace(predictions);
  }
  if (!model.empty()) model_.emplace(model);

  if (predictions_) unfinished[0] = predictions_->temporary_path().c_str();
  if (model_) unfinished[1] = model_->temporary_path().c_str();
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that the caller ignores or handles stays theirs.
    struct sigaction old {};
    if (::sigaction(number, nullptr, &old) != 0 || old.sa_handler != SIG_DFL) continue;
    std::signal(number, remove_unfinished);
    handled_.push_back(number);
  }
}

Outputs::~Outputs() {
  forget_unfinished();
  for (const int number : handled_) std::signal(number, SIG_DFL);
}

void Outputs::write(std::string_view text) {
  if (predictions_) predictions_->write(text);
  if (stream_ != nullptr) *stream_ << text;
}

void Outputs::write_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    write(csv_name(name) + (&name == &names.back() ? '\n' : ','));
  }
}

void Outputs::write_row(std::span<const double> predictions) {
  if (!predictions_ && stream_ == nullptr) return;
  constexpr std::size_t kLongestCell = sizeof("-1.2345678901234567e-308,");
  line_.resize(kLongestCell * predictions.size());
  char* end = line_.data();
  for (const double prediction : predictions) {
    // An empty cell would make a lone column's row a blank line, which readers skip.
    end = std::isnan(prediction) ? std::copy_n("NaN", 3, end)
                                 : fmt::format_to(end, FMT_COMPILE("{}"), prediction);
    *end++ = ',';
  }
  end[-1] = '\n';
  write({line_.data(), end});
}

void Outputs::flush() {
  if (predictions_) predictions_->flush();
  if (stream_ != nullptr && !stream_->flush()) throw Error("cannot write to standard output");
}

void Outputs::write_model(const Checkpoint& checkpoint) {
  model_.value().write(checkpoint.to_bytes());
}

void Outputs::commit() {
  // A full disk shows here, before either old file is replaced.
  flush();
  if (model_) model_->flush();
  if (predictions_) predictions_->commit();
  if (model_) model_->commit();
}

}  // namespace erelong::cli
