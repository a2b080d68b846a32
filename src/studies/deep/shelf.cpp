#include "erelong/deep/catalog.h"
#include "erelong/deep/dynamic_sf.h"
#include "erelong/deep/reacher.h"
#include "erelong/deep/sfdqn.h"
#include "studies/deep/studies.h"

namespace erelong {

// Each name here also stands in entries.h, so that the core can say what to install.
void add_deep(Catalog& catalog) {
  catalog.environments.emplace_back(Reacher{});
  catalog.agents.emplace_back(Sfdqn{});
  catalog.agents.emplace_back(RelabelledDqn{});
  catalog.agents.emplace_back(DynamicSf{});
  catalog.studies.insert(catalog.studies.end(),
                         {trials::AxesStudy{}, trials::ReacherStudy{}, trials::AblationStudy{}});
}

}  // namespace erelong
