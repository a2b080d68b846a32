erelong_part(deep
  SOURCES
    batch.cpp
    convolution.cpp
    dispatch.cpp
    mlp.cpp
    parameters.cpp
    reacher.cpp
    relabelled_dqn.cpp
    replay_learner.cpp
    sfdqn.cpp
    tensors.cpp
    value_network.cpp
  USES base gvf linear envs agents)
target_link_libraries(erelong_deep PRIVATE erelong::torch erelong::mujoco OpenMP::OpenMP_CXX)
erelong_allow_own_types(erelong_deep)
# libtorch's headers take many seconds to read. A unity build reads them once anyway.
if(NOT ERELONG_UNITY)
  target_precompile_headers(erelong_deep PRIVATE torch.h)
endif()

erelong_kernels(deep kernels/dense.cpp)
# With no errno to set, a square root can be a vector instruction.
set_source_files_properties(kernels/dense.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)

add_subdirectory(models)
