erelong_part(agents
  SOURCES agent.cpp behaviour.cpp evaluate.cpp horde_feed.cpp run.cpp tape.cpp
  USES base gvf linear exact envs
  HEADERS Eigen3::Eigen)
foreach(topic gradient options successor)
  add_subdirectory(${topic})
endforeach()
erelong_allow_own_types(erelong_agents)
