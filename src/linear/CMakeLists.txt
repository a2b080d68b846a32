erelong_part(linear
  SOURCES
    dispatch.cpp
    encoder.cpp
    engine.cpp
    feature_stream.cpp
    horde.cpp
    horde_checkpoint.cpp
    packing.cpp
    panels.cpp
    recording.cpp
    rules.cpp
    schedule.cpp
    features/box.cpp
    features/feature_map.cpp
    features/fourier.cpp
    features/memory_traces.cpp
    features/part.cpp
    features/radial_basis.cpp
    features/states.cpp
    features/tile_coding.cpp
  USES base gvf)
target_link_libraries(erelong_linear PRIVATE OpenMP::OpenMP_CXX)

erelong_kernels(linear
  kernels/deferred.cpp kernels/kernel_set.cpp kernels/least_squares.cpp kernels/lstd.cpp
  kernels/swift.cpp)
if(ERELONG_SANITIZE)
  # Optimising this file with its instrumentation takes minutes for each instruction set.
  set_source_files_properties(kernels/deferred.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
