target_sources(erelong_studies PRIVATE
  deliberation.cpp models_against_values.cpp parts.cpp planning.cpp recovery.cpp shelf.cpp)
