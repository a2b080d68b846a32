find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  src/agent.cpp
  src/arrays.cpp
  src/catalog.cpp
  src/command.cpp
  src/environment.cpp
  src/errors.cpp
  src/exact.cpp
  src/features.cpp
  src/finite_mdp.cpp
  src/forecaster.cpp
  src/gradient.cpp
  src/gymnasium.cpp
  src/horde.cpp
  src/module.cpp
  src/observation_table.cpp
  src/observations.cpp
  src/options.cpp
  src/origin.cpp
  src/questions.cpp
  src/returns.cpp
  src/rules.cpp
  src/signals.cpp
  src/space.cpp
  src/successor.cpp
  src/sweep.cpp
  src/training.cpp
  src/turns.cpp
  src/workers.cpp
)
# nanobind's own sources are not held to our warnings.
get_target_property(nanobind_library _core LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w)
erelong_unite(_core)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(_core PRIVATE
  erelong::erelong $<TARGET_NAME_IF_EXISTS:erelong_cli> fmt::fmt-header-only Python::NumPy)

# The build folder holds a whole package, so PYTHONPATH=BUILD/python tries it without installing.
set(package ${CMAKE_CURRENT_BINARY_DIR}/erelong)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB python_files CONFIGURE_DEPENDS erelong/*.py erelong/py.typed)
foreach(file ${python_files})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC COPY_ON_ERROR)
endforeach()

nanobind_add_stub(questions_stub
  MODULE erelong.questions OUTPUT ${package}/questions.pyi PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR}
  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stubs.pattern DEPENDS _core)
nanobind_add_stub(erelong_python
  MODULE erelong._core OUTPUT ${package}/_core.pyi PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR}
  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stubs.pattern DEPENDS _core questions_stub)

install(TARGETS _core LIBRARY DESTINATION erelong COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package}/_core.pyi ${package}/questions.pyi
  DESTINATION erelong COMPONENT python EXCLUDE_FROM_ALL)

erelong_write_fingerprint(${package})
install(FILES ${package}/headers.sha256 DESTINATION erelong COMPONENT python EXCLUDE_FROM_ALL)
