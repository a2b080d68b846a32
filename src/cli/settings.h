#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/verb.h"

namespace erelong::cli {

/// Sets one of a verb's options. A key may have dashes for its underscores, and the verb's name
/// and a dot before it. The values replace those of a list; any other option takes the last. Throws
/// InputError, with near names for an unknown key.
void set(Verb& verb, std::string key, const std::vector<std::string>& values);

/// Sets the keys at the top of a TOML file, and then those in the table named after the verb. The
/// tables of the other `verbs` are left alone.
void read_config(const std::string& path, Verb& verb, const std::vector<std::string>& verbs);

}  // namespace erelong::cli
