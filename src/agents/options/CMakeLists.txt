target_sources(erelong_agents PRIVATE
  option_critic.cpp option_learner.cpp option_models.cpp option_planner.cpp option_planning.cpp)
