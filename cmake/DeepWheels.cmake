# Defines erelong::torch and erelong::mujoco from the wheels of Python_EXECUTABLE. An installed
# erelong uses this file too.
#
# find_package(Torch) fails on the CUDA wheel unless a CUDA toolkit is installed. We compile no CUDA,
# so we link the CPU library alone, and the CUDA operators register themselves when they are loaded.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

# Sets ${package}_folder, without the seconds that importing the package would take.
function(erelong_find_wheel package)
  execute_process(COMMAND ${Python_EXECUTABLE} -c
    "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT folder)
    message(FATAL_ERROR "The deep part needs the wheel of ${package}. Install the version that "
      "deep/pyproject.toml names into ${Python_EXECUTABLE}, or set Python_EXECUTABLE.")
  endif()
  set(${package}_folder ${folder} PARENT_SCOPE)
endfunction()

if(NOT TARGET erelong::torch)
  erelong_find_wheel(torch)
  add_library(erelong::torch INTERFACE IMPORTED GLOBAL)
  target_include_directories(erelong::torch INTERFACE ${torch_folder}/include)
  # The wheel has fmt's headers too, of a newer release, and no library for them.
  target_compile_options(erelong::torch INTERFACE -DFMT_HEADER_ONLY=1)
  # By flags, since CMake warns of the wheel's own libgomp when given paths. A program is told where
  # the libraries are; in Python, `import torch` has loaded them.
  target_link_libraries(erelong::torch
    INTERFACE -L${torch_folder}/lib -ltorch_cpu -lc10 ${CMAKE_DL_LIBS})
  target_link_options(erelong::torch INTERFACE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:-rpath=${torch_folder}/lib>")

  erelong_find_wheel(mujoco)
  file(GLOB mujoco_library ${mujoco_folder}/libmujoco.so*)
  add_library(erelong::mujoco INTERFACE IMPORTED GLOBAL)
  target_include_directories(erelong::mujoco INTERFACE ${mujoco_folder}/include)
  target_link_libraries(erelong::mujoco INTERFACE ${mujoco_library})
endif()
