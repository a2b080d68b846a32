#include "cli/outputs.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/csv.h"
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

}  // namespace

void refuse_overwriting(const NamedPath& output, const std::vector<NamedPath>& others) {
  if (output.path.empty() || output.path == "-") return;
  for (const NamedPath& other : others) {
    if (other.path.empty() || other.path == "-" || !same_file(output.path, other.path)) continue;
    throw InputError(fmt::format("{} {} would overwrite {}; choose another path", output.role,
                                 output.path, other.role));
  }
}

Destination::Destination(const NamedPath& file) : path_(file.path) {
  if (path_ == "-") throw InputError(fmt::format("{} needs a file's name, not -", file.role));
  if (!path_.empty() && !direct_.emplace(path_).temporary_path().empty()) direct_.reset();
}

PredictionsFile::PredictionsFile(const std::string& path, std::ostream& stream)
    : destination_({"--out", path == "-" ? "" : path}), stream_(path == "-" ? &stream : nullptr) {}

void PredictionsFile::open(const std::vector<std::string>& names) {
  if (destination_) file_.emplace(destination_.path());
  for (const std::string& name : names) {
    write(csv_name(name) + (&name == &names.back() ? '\n' : ','));
  }
}

void PredictionsFile::write(std::string_view text) {
  if (file_) file_->write(text);
  if (stream_ != nullptr) *stream_ << text;
}

void PredictionsFile::write_row(std::span<const double> numbers) { write_numbers(numbers); }
void PredictionsFile::write_row(std::span<const float> numbers) { write_numbers(numbers); }

template <class T>
void PredictionsFile::write_numbers(std::span<const T> numbers) {
  if (!file_ && stream_ == nullptr) return;
  constexpr std::size_t kLongestCell = sizeof("-1.2345678901234567e-308,");
  line_.resize(kLongestCell * numbers.size());
  char* end = line_.data();
  for (const T number : numbers) {
    // An empty cell would make a lone column's row a blank line, which readers skip.
    end = std::isnan(number) ? std::copy_n("NaN", 3, end)
                             : fmt::format_to(end, FMT_COMPILE("{}"), number);
    *end++ = ',';
  }
  end[-1] = '\n';
  write({line_.data(), end});
}

bool PredictionsFile::flush() {
  if (file_) file_->flush();
  return stream_ == nullptr || stream_->flush();
}

void PredictionsFile::publish() {
  if (file_) file_->publish();
}

void PredictionsFile::commit() {
  if (file_) file_->commit();
}

std::string PredictionsFile::temporary_path() const {
  return file_ ? file_->temporary_path().native() : "";
}

}  // namespace erelong::cli
