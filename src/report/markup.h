#pragma once

#include <string>
#include <string_view>

namespace erelong::document {

/// A text that stays text inside HTML or SVG.
inline std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&' || letter == '"') {
      safe += "&#" + std::to_string(int{letter}) + ";";
    } else {
      // XML has no way to write a control character.
      safe += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return safe;
}

}  // namespace erelong::document
