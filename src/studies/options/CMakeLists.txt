target_sources(erelong_studies PRIVATE shelf.cpp)
