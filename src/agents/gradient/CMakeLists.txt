target_sources(erelong_agents PRIVATE
  actor_critic.cpp adam.cpp adaptive.cpp batch.cpp counted.cpp feature_reader.cpp
  gradient_ascent.cpp natural.cpp rollout.cpp second_order.cpp softmax_agent.cpp)
