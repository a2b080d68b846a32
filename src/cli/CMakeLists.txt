# These run once, and each holds a large library of headers: optimising them only slows the build.
set(parsers command.cpp config_text.cpp report_json.cpp settings.cpp sweep/design.cpp)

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
    messages.cpp
    outputs.cpp
    plant.cpp
    progress.cpp
    remote_study.cpp
    report.cpp
    reproduce.cpp
    solve.cpp
    stop_signals.cpp
    summary.cpp
    sweep/inputs.cpp
    sweep/job.cpp
    sweep/journal.cpp
    sweep/page.cpp
    sweep/points.cpp
    sweep/ranking.cpp
    sweep/sweep.cpp
    sweep_verb.cpp
    train.cpp
    workers.cpp
    ${parsers}
  USES base linear logs studies
  HEADERS CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus xxhash_headers)
# Optimising further would slow the build, and gain nothing.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  target_compile_options(erelong_cli PRIVATE -O1)
endif()
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS -O0)

add_executable(erelong main.cpp)
target_link_libraries(erelong PRIVATE erelong_cli)
