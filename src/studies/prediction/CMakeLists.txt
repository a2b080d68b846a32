target_sources(erelong_studies PRIVATE collision.cpp comparison.cpp horde.cpp shelf.cpp)
