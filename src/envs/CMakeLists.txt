erelong_part(envs
  SOURCES
    axes.cpp
    finite.cpp
    grid_map.cpp
    grid_world.cpp
    hallway_options.cpp
    map_text.cpp
    object_rooms.cpp
    simulation.cpp
    space.cpp
  USES base gvf linear exact)
