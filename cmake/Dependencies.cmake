# Each library comes from the system, else from its release archive at a pinned tag. All that the
# product uses are taken as headers alone, so what we install needs none of them.

include(FetchContent)

set(ERELONG_ARCHIVES "" CACHE STRING
  "A URL that serves DEBIAN_PACKAGE.tar.gz for each library, in place of the library's own site")

# Sets ${package}_SOURCE_DIR, or else adds the Debian package to missing_packages. Further arguments
# go to FetchContent_Declare.
function(erelong_fetch package url)
  string(MD5 release ${url})
  set(archive ${PROJECT_BINARY_DIR}/archives/${package}-${release}.tar.gz)
  if(ERELONG_ARCHIVES)
    set(url ${ERELONG_ARCHIVES}/${package}.tar.gz)
  endif()
  # FetchContent would retry for minutes and then stop with an error of its own. We download for it,
  # and after one failure try no more.
  if(NOT EXISTS ${archive} AND NOT missing_packages AND NOT FETCHCONTENT_FULLY_DISCONNECTED)
    message(STATUS "${package} is not installed; downloading ${url}")
    file(DOWNLOAD ${url} ${archive}.part STATUS status TLS_VERIFY ON TIMEOUT 30)
    if(status MATCHES "^0;")
      file(RENAME ${archive}.part ${archive})
    endif()
  endif()
  if(NOT EXISTS ${archive})
    set(missing_packages "${missing_packages} ${package}" PARENT_SCOPE)
    return()
  endif()
  FetchContent_Declare(${package} URL ${archive} DOWNLOAD_EXTRACT_TIMESTAMP OFF ${ARGN})
  FetchContent_MakeAvailable(${package})
  set(${package}_SOURCE_DIR ${${package}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# Defines `target` for the library that has `header`, which its archive keeps in `folder`.
function(erelong_headers target header package folder url)
  if(TARGET ${target})
    return()
  endif()
  find_path(ERELONG_${package}_INCLUDE ${header} PATH_SUFFIXES eigen3)
  set(include ${ERELONG_${package}_INCLUDE})
  if(NOT include)
    # A subfolder that does not exist keeps the library's own build out of ours.
    erelong_fetch(${package} ${url} SOURCE_SUBDIR headers-only)
    set(missing_packages "${missing_packages}" PARENT_SCOPE)
    set(include ${${package}_SOURCE_DIR}/${folder})
  endif()
  add_library(${target} INTERFACE IMPORTED)
  set_target_properties(${target} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES ${include} INTERFACE_COMPILE_DEFINITIONS "${ARGN}")
endfunction()

set(missing_packages "")
erelong_headers(Eigen3::Eigen Eigen/Core libeigen3-dev .
  https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz)
erelong_headers(fmt::fmt-header-only fmt/format.h libfmt-dev include
  https://github.com/fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz FMT_HEADER_ONLY=1)
erelong_headers(nlohmann_json::nlohmann_json nlohmann/json.hpp nlohmann-json3-dev include
  https://github.com/nlohmann/json/archive/refs/tags/v3.11.2.tar.gz)
erelong_headers(CLI11::CLI11 CLI/CLI.hpp libcli11-dev include
  https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.1.2.tar.gz)
erelong_headers(tomlplusplus::tomlplusplus toml++/toml.h libtomlplusplus-dev include
  https://github.com/marzer/tomlplusplus/archive/refs/tags/v3.3.0.tar.gz)
erelong_headers(date::date date/date.h libhowardhinnant-date-dev include
  https://github.com/HowardHinnant/date/archive/refs/tags/v3.0.1.tar.gz)
erelong_headers(xxhash_headers xxhash.h libxxhash-dev .
  https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.1.tar.gz)

if(ERELONG_TESTS)
  find_package(GTest CONFIG QUIET)
  if(NOT TARGET GTest::gmock_main)
    set(INSTALL_GTEST OFF)
    erelong_fetch(libgmock-dev
      https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz)
  endif()
endif()

# GCC brings its own OpenMP; Clang's is a package.
find_package(OpenMP QUIET COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  string(APPEND missing_packages " libomp-dev")
endif()

if(missing_packages)
  message(FATAL_ERROR
    "erelong needs libraries that are not installed and could not be downloaded. "
    "On Debian or Ubuntu, install them with:\n"
    "  sudo apt-get install${missing_packages}\n")
endif()
