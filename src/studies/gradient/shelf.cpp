#include "erelong/agents/policy_gradient.h"
#include "studies/gradient/studies.h"
#include "studies/shelves.h"

namespace erelong {

void add_gradient(Catalog& catalog) {
  catalog.agents.insert(
      catalog.agents.end(),
      {AgentRecipe("default", "the agent to try first: adaptive-actor-critic",
                   AdaptiveActorCritic{}),
       AdaptiveActorCritic{}, ActorCritic{}, AcLambda{}, Algorithm1{}, BatchGradient{},
       AdamActorCritic{}, NaturalActorCritic{}, CountedModel{}, CountedLstd{}});
  catalog.studies.insert(catalog.studies.end(),
                         {gradient::PolicyGradientStudy{}, gradient::ActorCriticStudy{}});
}

}  // namespace erelong
