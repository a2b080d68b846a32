erelong_part(envs
  SOURCES
    simulation.cpp
    space.cpp
  USES base gvf linear exact)
