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

# The kernels are compiled once for each instruction set, and dispatch.cpp picks one at run time.
function(erelong_kernels isa)
  add_library(kernels_${isa} OBJECT
    kernels/deferred.cpp kernels/kernel_set.cpp kernels/least_squares.cpp kernels/lstd.cpp
    kernels/swift.cpp)
  target_include_directories(kernels_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(kernels_${isa} PRIVATE ERELONG_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE -O2 -fopenmp-simd ${ARGN})
  if(ERELONG_SANITIZE)
    # Clang cannot vectorise a loop that a sanitizer has instrumented, and says so.
    target_compile_options(kernels_${isa} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  endif()
  target_sources(erelong_linear PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

erelong_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  erelong_kernels(avx2 -mavx2 -mfma)
  erelong_kernels(avx512 -mavx512f -mavx512vl -mavx512dq -mfma)
endif()
