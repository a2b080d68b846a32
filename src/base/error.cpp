#include "erelong/base/error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <system_error>
#include <vector>

namespace erelong {
namespace {

constexpr std::size_t kMostEdits = 3;
constexpr std::size_t kLongestCompared = 200;
constexpr std::size_t kMostListed = 10;

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

/// The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
std::size_t edits(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = same_letter(a[i - 1], b[j - 1]) ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

const std::string* nearest(std::string_view name, std::span<const std::string> known) {
  if (name.size() > kLongestCompared) return nullptr;
  const std::string* best = nullptr;
  std::size_t to_beat = std::min((name.size() + 1) / 3, kMostEdits) + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() >= name.size() + to_beat) continue;
    if (const std::size_t distance = edits(name, candidate); distance < to_beat) {
      to_beat = distance;
      best = &candidate;
    }
  }
  return best;
}

}  // namespace

FileError FileError::from_errno(std::string_view verb, std::string_view path, int error_number) {
  return {
      fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(error_number)),
      error_number};
}

std::string suggest(std::string_view name, std::span<const std::string> known) {
  if (known.empty()) return "there are none";
  if (const std::string* near = nearest(name, known)) {
    return fmt::format("did you mean \"{}\"?", *near);
  }
  const auto listed = known.first(std::min(known.size(), kMostListed));
  std::string text = fmt::format("choose from \"{}\"", fmt::join(listed, "\", \""));
  if (listed.size() < known.size()) text += fmt::format(" and {} more", known.size() - kMostListed);
  return text;
}

}  // namespace erelong
