erelong_part(logs
  SOURCES
    archive.cpp
    asking/cascade.cpp
    asking/channels.cpp
    asking/compile.cpp
    asking/formula.cpp
    asking/inquiry.cpp
    asking/mixes.cpp
    asking/phrases.cpp
    asking/question.cpp
    asking/rows.cpp
    asking/series.cpp
    asking/situation.cpp
    asking/tally.cpp
    asking/witness.cpp
    asking/words.cpp
    averages.cpp
    averages/cycles.cpp
    averages/group.cpp
    averages/history.cpp
    averages/learner.cpp
    averages/mix.cpp
    cells.cpp
    choices.cpp
    clock.cpp
    clock_columns.cpp
    column.cpp
    encoding.cpp
    feed.cpp
    forecaster.cpp
    horizon.cpp
    layout.cpp
    lines.cpp
    log_options.cpp
    missing_codes.cpp
    names.cpp
    numbers.cpp
    reader.cpp
    reader_state.cpp
    source.cpp
    stamp_format.cpp
    stamps.cpp
    table_shape.cpp
    text.cpp
    trust/band_tracker.cpp
    trust/log_report.cpp
    trust/scores.cpp
    trust/surprise.cpp
  USES base gvf linear report
  HEADERS date::date)
target_link_libraries(erelong_logs PRIVATE OpenMP::OpenMP_CXX)
# Optimising further would slow the build, and gain nothing.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  target_compile_options(erelong_logs PRIVATE -O2)
endif()
# GCC warns about the date library's own parser once it is inlined.
set_source_files_properties(stamp_format.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
