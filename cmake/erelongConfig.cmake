include(CMakeFindDependencyMacro)
find_dependency(OpenMP COMPONENTS CXX)

include(${CMAKE_CURRENT_LIST_DIR}/erelongTargets.cmake)

if(deep IN_LIST erelong_FIND_COMPONENTS)
  if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/erelongDeepTargets.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/DeepWheels.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/erelongDeepTargets.cmake)
  elseif(erelong_FIND_REQUIRED_deep)
    set(erelong_FOUND FALSE)
    set(erelong_NOT_FOUND_MESSAGE "This erelong has no deep part. Build it with -DERELONG_DEEP=ON.")
  endif()
endif()
