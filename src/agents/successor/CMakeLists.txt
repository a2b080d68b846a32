target_sources(erelong_agents PRIVATE
  counted_agent.cpp
  counted_model.cpp
  curriculum.cpp
  evaluator.cpp
  library.cpp
  model.cpp
  model_values.cpp
  planner.cpp
  q_learning.cpp
  reward_fit.cpp
  sfql.cpp
  td_agent.cpp
  visited_features.cpp)
