cmake_minimum_required(VERSION 3.24)
project(erelong VERSION 0.1.0 LANGUAGES CXX)

option(ERELONG_TESTS "Build the C++ tests" OFF)
option(ERELONG_PYTHON "Build the Python extension" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)

foreach(part base gvf linear exact logs cli)
  add_subdirectory(src/${part})
endforeach()

# What users link: every part of the library. The target `erelong` is the command.
add_library(erelong_library INTERFACE)
add_library(erelong::erelong ALIAS erelong_library)
foreach(part base gvf linear exact logs)
  target_link_libraries(erelong_library INTERFACE $<TARGET_NAME_IF_EXISTS:erelong_${part}>)
endforeach()

if(ERELONG_TESTS)
  enable_testing()
  foreach(part base gvf linear exact logs cli)
    add_subdirectory(tests/${part})
  endforeach()
endif()

if(ERELONG_PYTHON)
  add_subdirectory(python)
endif()
