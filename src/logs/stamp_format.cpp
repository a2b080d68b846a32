#include <date/date.h>

#include <chrono>
#include <locale>
#include <sstream>

#include "logs/numbers.h"
#include "logs/stamps.h"

namespace erelong::logs {

double parse_formatted(std::string_view text, const std::string& format) {
  std::istringstream stream{std::string(text)};
  stream.imbue(std::locale::classic());
  date::fields<std::chrono::microseconds> fields;
  // The parser fills in only the fields that the format has.
  fields.has_tod = true;
  std::chrono::minutes offset{0};
  date::from_stream(stream, format.c_str(), fields, static_cast<std::string*>(nullptr), &offset);
  if (stream.fail() || stream.rdbuf()->in_avail() > 0) return kMissing;

  std::chrono::duration<double> time = fields.tod.to_duration() - offset;
  if (fields.ymd.ok()) time += date::sys_days(fields.ymd).time_since_epoch();
  return time.count();
}

}  // namespace erelong::logs
