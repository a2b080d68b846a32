erelong_part(base
  SOURCES atomic_file.cpp checkpoint.cpp checkpoint_file.cpp error.cpp options.cpp random.cpp
          version.cpp
  HEADERS nlohmann_json::nlohmann_json xxhash_headers)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS ERELONG_VERSION="${PROJECT_VERSION}")
