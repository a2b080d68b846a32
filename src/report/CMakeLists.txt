erelong_part(report
  SOURCES axis.cpp document.cpp page.cpp recorder.cpp svg.cpp tracks.cpp
  USES base
  HEADERS nlohmann_json::nlohmann_json)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  target_compile_options(erelong_report PRIVATE -O2)
endif()

# The page is compiled in. Its scripts share one scope, in this order.
function(read_page_files variable)
  set(text "")
  foreach(name ${ARGN})
    file(READ page/${name} part)
    string(APPEND text "${part}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

read_page_files(style page.css)
read_page_files(body body.html)
read_page_files(script data.js words.js view.js draw.js charts.js tables.js main.js)
configure_file(page/page_text.h.in page_text.h @ONLY)
target_include_directories(erelong_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
