# A project of its own, which uses an installed erelong as yours would:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.24)
project(erelong_examples LANGUAGES CXX)

find_package(erelong 0.1 REQUIRED)

enable_testing()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE erelong::erelong)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
