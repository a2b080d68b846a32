erelong_part(envs
  SOURCES
    axes.cpp
    classic.cpp
    default_features.cpp
    files.cpp
    finite.cpp
    grid_map.cpp
    grid_world.cpp
    hallway_options.cpp
    map_text.cpp
    object_rooms.cpp
    mountain_car.cpp
    simulation.cpp
    space.cpp
    table_text.cpp
    transition_table.cpp
  USES base gvf linear exact logs)
