#pragma once

#include <string>
#include <string_view>

#include "erelong/logs/source.h"

namespace erelong::logs {

/// The same source as UTF-8. Throws InputError for an unknown encoding, and later for bytes that
/// do not belong to it.
LogSource decoded(LogSource source, const std::string& encoding);

bool is_utf8(std::string_view text);

}  // namespace erelong::logs
