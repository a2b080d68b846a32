# Installs the command, and the library for find_package(erelong).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/erelong)
get_target_property(part_targets erelong_library INTERFACE_LINK_LIBRARIES)
set_target_properties(erelong_library PROPERTIES EXPORT_NAME erelong)

if(TARGET erelong)
  set_target_properties(erelong PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS erelong)
endif()
install(TARGETS erelong_library ${part_targets} EXPORT erelong
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/erelong TYPE INCLUDE PATTERN cli EXCLUDE)
install(EXPORT erelong NAMESPACE erelong:: FILE erelongTargets.cmake DESTINATION ${config_folder})

if(ERELONG_DEEP)
  set_target_properties(erelong_deep_studies PROPERTIES EXPORT_NAME deep)
  install(TARGETS erelong_deep erelong_deep_studies EXPORT erelong_deep
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT erelong_deep NAMESPACE erelong:: FILE erelongDeepTargets.cmake
    DESTINATION ${config_folder})
  install(FILES cmake/DeepWheels.cmake DESTINATION ${config_folder})
endif()

write_basic_package_version_file(erelongConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/erelongConfig.cmake ${PROJECT_BINARY_DIR}/erelongConfigVersion.cmake
  DESTINATION ${config_folder})
install(FILES LICENSE TYPE DOC)
