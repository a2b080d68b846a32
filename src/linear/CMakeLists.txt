erelong_part(linear
  SOURCES
    features/box.cpp
    features/feature_map.cpp
    features/fourier.cpp
    features/memory_traces.cpp
    features/part.cpp
    features/radial_basis.cpp
    features/states.cpp
    features/tile_coding.cpp
  USES base gvf)
