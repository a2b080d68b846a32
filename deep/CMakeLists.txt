# The build folder holds a whole package, next to the core's when that is built too.
set(package ${PROJECT_BINARY_DIR}/python/erelong_deep)

add_library(erelong_deep_python MODULE extension.cpp)
target_link_libraries(erelong_deep_python PRIVATE erelong::deep)
target_link_options(erelong_deep_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(erelong_deep_python PROPERTIES
  OUTPUT_NAME erelong_deep LIBRARY_OUTPUT_DIRECTORY ${package})

erelong_write_fingerprint(${package})
file(STRINGS ${torch_folder}/version.py torch_version REGEX "^__version__")
string(REGEX REPLACE "^[^']*'([^'+]*).*" "\\1" torch_version "${torch_version}")
file(WRITE ${package}/torch.version "${torch_version}\n")
foreach(name __init__.py py.typed)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/erelong_deep/${name} ${package}/${name}
    SYMBOLIC COPY_ON_ERROR)
endforeach()

install(TARGETS erelong_deep_python
  LIBRARY DESTINATION erelong_deep COMPONENT deep_python EXCLUDE_FROM_ALL)
install(FILES ${package}/headers.sha256 ${package}/torch.version
  DESTINATION erelong_deep COMPONENT deep_python EXCLUDE_FROM_ALL)
