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

# GCC takes a source in a unity build for a header, and so warns of a private class that holds a
# type of that source's own.
function(erelong_allow_own_types target)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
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

# Compiles the further arguments into a part once for each instruction set. The part's dispatch.cpp
# picks one at run time.
function(erelong_kernels part)
  set(isas baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND isas avx2 avx512)
  endif()
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags -mavx512f -mavx512vl -mavx512dq -mfma)
  foreach(isa ${isas})
    set(target ${part}_kernels_${isa})
    add_library(${target} OBJECT ${ARGN})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(${target} PRIVATE ERELONG_ISA=${isa})
    target_compile_options(${target} PRIVATE -O2 -fopenmp-simd ${${isa}_flags})
    if(ERELONG_SANITIZE)
      # Clang cannot vectorise a loop that a sanitizer has instrumented, and says so.
      target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
    endif()
    target_sources(erelong_${part} PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
endfunction()

# The target that builds a folder's tests.
set(test_group erelong_tests)

# erelong_test(NAME SOURCES ... USES parts... [HEADERS header-only targets...])
function(erelong_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;HEADERS")
  add_executable(${name}_test ${ARG_SOURCES})
  erelong_unite(${name}_test)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  list(TRANSFORM ARG_USES PREPEND erelong_)
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} ${ARG_HEADERS} GTest::gmock_main)
  # Optimising GoogleTest's macros fully takes far longer than it saves.
  target_compile_options(${name}_test PRIVATE
    $<$<CONFIG:Release>:-O1> $<$<BOOL:${ERELONG_SANITIZE}>:-O0>)
  add_dependencies(${test_group} ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

# The two Python packages hand each other C++ objects, so they must be built from the same headers.
# Each keeps a hash of them in its folder.
function(erelong_write_fingerprint folder)
  file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/include/*.h)
  set(fingerprint ${PROJECT_VERSION})
  foreach(header ${headers})
    file(SHA256 ${header} hash)
    string(SHA256 fingerprint ${fingerprint}${hash})
  endforeach()
  file(WRITE ${folder}/headers.sha256 "${fingerprint}\n")
endfunction()
