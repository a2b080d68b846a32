# Uses an erelong that was installed with ERELONG_DEEP, and the wheels that it was built on:
#   cmake -S examples/deep -B build/example -DCMAKE_PREFIX_PATH=PREFIX -DPython_EXECUTABLE=PYTHON
cmake_minimum_required(VERSION 3.24)
project(erelong_deep_example LANGUAGES CXX)

find_package(erelong 0.1 REQUIRED COMPONENTS deep)

add_executable(reach reach.cpp)
target_link_libraries(reach PRIVATE erelong::deep)

enable_testing()
add_test(NAME reach COMMAND reach)
