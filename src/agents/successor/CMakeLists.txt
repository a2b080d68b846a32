target_sources(erelong_agents PRIVATE
  curriculum.cpp
  evaluator.cpp
  library.cpp
  model.cpp
  planner.cpp
  reward_fit.cpp)
