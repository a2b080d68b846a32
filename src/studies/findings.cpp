#include <fmt/format.h>

#include <cctype>
#include <type_traits>

#include "base/csv.h"
#include "erelong/studies/study.h"
#include "studies/files.h"

namespace erelong {
namespace {

/// Letters and digits, with one dash for whatever stood between them.
std::string file_word(std::string_view title) {
  std::string word;
  for (const unsigned char letter : title.substr(0, 60)) {
    if (letter < 0x80 && std::isalnum(letter) != 0) {
      word += static_cast<char>(std::tolower(letter));
    } else if (!word.ends_with('-')) {
      word += '-';
    }
  }
  return word.substr(0, word.find_last_not_of('-') + 1);
}

std::vector<document::Block> page_of(StudyRecipe study, const Laboratory& laboratory,
                                     const Findings& findings) {
  std::string command =
      fmt::format("erelong reproduce {} --seed {}", study.name(), laboratory.seed);
  if (laboratory.quick) command += " --quick";
  if (!study.options().empty()) command += ", with " + study.settings();
  std::vector<document::Block> page{document::Paragraph{
      fmt::format("From {}. Bands and brackets are 95% intervals.{}", command,
                  laboratory.quick ? " A quick run only checks that the study works." : "")}};
  document::Table claims{{"source", "claim", "measured", "verdict"}};
  for (const Claim& claim : findings.claims) {
    claims.rows.push_back({claim.source, claim.claim, claim.measured, claim.verdict});
  }
  document::Table figures{{"figure", "value"}};
  for (const Metric& figure : findings.figures) {
    figures.rows.push_back({figure.name, fmt::format("{:.4g}", figure.value)});
  }
  for (const document::Table& table : {claims, figures}) {
    if (!table.rows.empty()) page.emplace_back(table);
  }
  page.insert(page.end(), findings.page.begin(), findings.page.end());
  return page;
}

}  // namespace

std::filesystem::path write_findings(const std::filesystem::path& folder, const StudyRecipe& study,
                                     const Laboratory& laboratory, const Findings& findings) {
  make_folder(folder);
  const std::string name = file_word(study.name());
  int pictures = 0;
  for (const document::Block& block : findings.page) {
    std::visit(
        [&]<class Held>(const Held& held) {
          if constexpr (std::is_constructible_v<document::Picture, Held>) {
            write_whole(
                folder / fmt::format("{}-{:02}-{}.svg", name, ++pictures, file_word(held.title)),
                document::to_svg(held));
          }
        },
        block);
  }
  std::string claims = "source,claim,measured,verdict\n";
  for (const Claim& claim : findings.claims) {
    claims += fmt::format("{},{},{},{}\n", csv_name(claim.source), csv_name(claim.claim),
                          csv_name(claim.measured), csv_name(claim.verdict));
  }
  write_whole(folder / (name + ".csv"), claims);
  std::filesystem::path page = folder / (name + ".html");
  write_whole(page, document::to_html(study.name() + ": " + study.help(),
                                      page_of(study, laboratory, findings)));
  return page;
}

}  // namespace erelong
