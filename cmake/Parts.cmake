# Fusing a multiply and an add only where the code says so keeps results the same in every build.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off)

if(ERELONG_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # A fixed address, since a kernel that randomises widely can load us over ASan's own memory.
  add_link_options(-fsanitize=address,undefined $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()

# Most of a small file's compile time goes on the headers that all share, so a target is one file.
function(erelong_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ERELONG_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# erelong_part(NAME SOURCES ... [USES parts...] [HEADERS header-only targets...])
function(erelong_part name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;HEADERS")
  add_library(erelong_${name} STATIC ${ARG_SOURCES})
  erelong_unite(erelong_${name})
  target_compile_features(erelong_${name} PUBLIC cxx_std_20)
  target_include_directories(erelong_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM ARG_USES PREPEND erelong_)
  target_link_libraries(erelong_${name} PUBLIC ${ARG_USES})
  foreach(library fmt::fmt-header-only ${ARG_HEADERS})
    target_link_libraries(erelong_${name} PRIVATE $<BUILD_INTERFACE:${library}>)
  endforeach()
endfunction()

# erelong_test(NAME SOURCES ... USES parts... [HEADERS header-only targets...])
function(erelong_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;HEADERS")
  add_executable(${name}_test ${ARG_SOURCES})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  list(TRANSFORM ARG_USES PREPEND erelong_)
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} ${ARG_HEADERS} GTest::gmock_main)
  # Optimising GoogleTest's macros fully takes far longer than it saves.
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O1>)
  add_dependencies(erelong_tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()
