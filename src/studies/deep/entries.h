#pragma once

#include <string_view>

#include "erelong/studies/catalog.h"

namespace erelong {

struct DeepEntry {
  Catalog::Shelf shelf;
  std::string_view name;
};

/// All that `add_deep` adds. The core knows these names only to say what to install.
inline constexpr DeepEntry kDeepEntries[] = {
    {Catalog::Shelf::environments, "reacher"},  {Catalog::Shelf::agents, "sfdqn"},
    {Catalog::Shelf::agents, "relabelled-dqn"}, {Catalog::Shelf::studies, "axes"},
    {Catalog::Shelf::studies, "reacher"},       {Catalog::Shelf::studies, "successor-ablations"},
    {Catalog::Shelf::agents, "dynamic-sf"},
};

}  // namespace erelong
