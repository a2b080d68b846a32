# These run once, and each holds a large library of headers: optimising them only slows the build.
set(parsers command.cpp report_json.cpp settings.cpp)

erelong_part(cli
  SOURCES
    bench.cpp
    environment_questions.cpp
    eval.cpp
    forecast.cpp
    forecast_job.cpp
    horde_check.cpp
    inspect.cpp
    learn_environment.cpp
    list.cpp
    outputs.cpp
    plant.cpp
    progress.cpp
    report.cpp
    reproduce.cpp
    solve.cpp
    stop_signals.cpp
    summary.cpp
    train.cpp
    ${parsers}
  USES base linear logs studies
  HEADERS CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
# Optimising further would slow the build, and gain nothing.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  target_compile_options(erelong_cli PRIVATE -O1)
endif()
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS -O0)

add_executable(erelong main.cpp)
target_link_libraries(erelong PRIVATE erelong_cli)
