target_sources(erelong_deep PRIVATE
  agent.cpp
  basis.cpp
  design.cpp
  imagination.cpp
  memory.cpp
  networks.cpp
  sketch.cpp)
target_link_libraries(erelong_deep PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
# These include no libtorch, so its precompiled header would only slow them.
set_source_files_properties(agent.cpp basis.cpp design.cpp imagination.cpp memory.cpp
  TARGET_DIRECTORY erelong_deep PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(basis.cpp
  TARGET_DIRECTORY erelong_deep PROPERTIES COMPILE_OPTIONS -fno-math-errno)
