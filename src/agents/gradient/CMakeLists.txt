target_sources(erelong_agents PRIVATE feature_reader.cpp)
