#pragma once

#include <string>

#include "cli/verb.h"
#include "erelong/base/error.h"

namespace erelong::cli {

/// A resumed run keeps its settings. This throws InputError when the user gave another.
inline void refuse_change(const Context& context, const std::string& key, const std::string& given,
                          const std::string& saved) {
  if (given == saved || !context.given.contains(key)) return;
  if (key == "env.text")
    throw InputError("the saved run has another map or table; name that one, or start anew");
  throw InputError(key + " is " + given + ", but the saved run has " + saved +
                   "; leave it out, or start anew");
}

/// The same for the name and every setting of an agent or an environment.
template <class Kind>
void refuse_changes(const Context& context, const std::string& section, Kind given, Kind saved) {
  if (given.name() != saved.name()) {
    throw InputError("the saved run has the " + section + " " + saved.name() + ", not " +
                     given.name());
  }
  const Options wanted = given.options();
  const Options kept = saved.options();
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    refuse_change(context, section + "." + std::string(wanted[i].name), to_string(wanted[i]),
                  to_string(kept[i]));
  }
}

}  // namespace erelong::cli
