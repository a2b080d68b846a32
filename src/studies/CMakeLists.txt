erelong_part(studies
  SOURCES
    catalog.cpp
    environments.cpp
    findings.cpp
    history.cpp
    run_folder.cpp
    run_page.cpp
    state_maps.cpp
    statistics.cpp
    study.cpp
    training.cpp
    tuning.cpp
  USES base envs agents report)
target_link_libraries(erelong_studies PRIVATE OpenMP::OpenMP_CXX)
foreach(topic gradient options prediction successor)
  add_subdirectory(${topic})
endforeach()
