# These run once, and each holds a large library of headers: optimising them only slows the build.
set(parsers command.cpp report_json.cpp settings.cpp)

erelong_part(cli
  SOURCES
    bench.cpp
    forecast.cpp
    forecast_job.cpp
    inspect.cpp
    list.cpp
    outputs.cpp
    plant.cpp
    progress.cpp
    report.cpp
    stop_signals.cpp
    summary.cpp
    ${parsers}
  USES base linear logs
  HEADERS CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
# These small files spend most of their compile time on the headers that they share.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  set_target_properties(erelong_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(erelong_cli PRIVATE -O1)
endif()
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS -O0)

add_executable(erelong main.cpp)
target_link_libraries(erelong PRIVATE erelong_cli)
