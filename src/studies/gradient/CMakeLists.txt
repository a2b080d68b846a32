target_sources(erelong_studies PRIVATE
  actor_critic.cpp arena.cpp contest.cpp defaults.cpp faster.cpp policy_gradient.cpp shelf.cpp)
