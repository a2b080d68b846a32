#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace erelong {

/// The base of everything erelong throws. A message says where, what and how to mend it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument, a question or a piece of data is not usable. Nothing was changed.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A question has no finite answer.
class NoAnswerError : public InputError {
 public:
  using InputError::InputError;
};

/// A checkpoint is cut, altered, of another kind or from a newer release.
class CheckpointError : public InputError {
 public:
  using InputError::InputError;
};

/// A file could not be opened, read or written.
class FileError : public Error {
 public:
  FileError(const std::string& message, int error_number)
      : Error(message), error_number_(error_number) {}

  /// Such as "cannot read log.csv: No such file or directory", for the `verb` "read".
  static FileError from_errno(std::string_view verb, std::string_view path, int error_number);

  /// The `errno` of the call that failed.
  [[nodiscard]] int error_number() const { return error_number_; }

 private:
  int error_number_;
};

/// The end of a message about an unknown name: `did you mean "x"?` when one of `known` is near,
/// else the first few of them.
std::string suggest(std::string_view name, std::span<const std::string> known);

}  // namespace erelong
