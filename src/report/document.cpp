#include "erelong/report/document.h"

#include "erelong/base/version.h"
#include "report/markup.h"

namespace erelong::document {
namespace {

constexpr std::string_view kDocumentStyle = R"(
body { max-width: 1240px; margin: 0 auto; padding: 16px 20px; font: 15px/1.5 system-ui, sans-serif;
       background: #f6f7f9; color: #1b2230; }
h2 { margin: 1.6em 0 .4em; }
p { max-width: 52em; }
body > svg { max-width: 100%; height: auto; margin: 0 10px 10px 0; vertical-align: top;
             border: 1px solid #e3e7ed; border-radius: 6px; }
div { overflow-x: auto; margin: 12px 0; }
table { border-collapse: collapse; background: #fff; font-size: 14px; }
th, td { padding: 4px 12px; border: 1px solid #e3e7ed; text-align: left; vertical-align: top;
         font-variant-numeric: tabular-nums; }
footer { margin-top: 2em; color: #5f6b7c; font-size: 13px; }
)";

std::string element(const std::string& tag, std::string_view text) {
  return "<" + tag + ">" + escaped(text) + "</" + tag + ">";
}

std::string markup_of(const Heading& heading) { return element("h2", heading.text); }
std::string markup_of(const Paragraph& paragraph) { return element("p", paragraph.text); }
std::string markup_of(const Picture& picture) { return to_svg(picture); }

std::string markup_of(const Table& table) {
  std::string html = "<div><table><tr>";
  for (const std::string& column : table.columns) html += element("th", column);
  for (const std::vector<std::string>& row : table.rows) {
    html += "</tr>\n<tr>";
    for (const std::string& cell : row) html += element("td", cell);
  }
  return html + "</tr></table></div>";
}

}  // namespace

std::string to_html(const std::string& title, const std::vector<Block>& blocks) {
  std::string html =
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
      R"(<meta name="viewport" content="width=device-width, initial-scale=1">)" +
      element("title", title) + "<style>" + std::string(kDocumentStyle) +
      "</style></head><body>\n" + element("h1", title) + "\n";
  for (const Block& block : blocks) {
    html += std::visit([](const auto& held) { return markup_of(held); }, block) + "\n";
  }
  return html + element("footer", "erelong " + std::string(version())) + "</body></html>\n";
}

}  // namespace erelong::document
