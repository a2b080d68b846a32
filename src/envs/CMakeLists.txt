erelong_part(envs
  SOURCES
    finite.cpp
    grid_map.cpp
    grid_world.cpp
    hallway_options.cpp
    map_text.cpp
    simulation.cpp
    space.cpp
  USES base gvf linear exact)
