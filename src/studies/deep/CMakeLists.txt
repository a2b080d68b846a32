# These files include no libtorch, and so compile quickly.
erelong_part(deep_studies
  SOURCES
    baselines.cpp
    shelf.cpp
    trials.cpp
  USES deep studies)
add_library(erelong::deep ALIAS erelong_deep_studies)
