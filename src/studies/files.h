#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

#include "erelong/base/atomic_file.h"
#include "erelong/base/error.h"

namespace erelong {

inline void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw FileError::from_errno("make the folder", path.string(), error.value());
}

inline void write_whole(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace erelong
