#include "erelong/agents/option_critic.h"
#include "studies/shelves.h"

namespace erelong {

void add_options(Catalog& catalog) { catalog.agents.emplace_back(OptionCritic{}); }

}  // namespace erelong
