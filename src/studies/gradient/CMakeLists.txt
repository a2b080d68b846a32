target_sources(erelong_studies PRIVATE arena.cpp shelf.cpp)
