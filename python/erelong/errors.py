"""What erelong raises. A message says where, what and how to mend it."""

__all__ = [
    "CheckpointError",
    "Error",
    "FileError",
    "InputError",
    "MissingFileError",
    "NoAnswerError",
]


class Error(Exception):
    """The base of everything erelong raises."""


class InputError(Error, ValueError):
    """An argument, a question or a piece of data is not usable. Nothing was changed."""


class NoAnswerError(InputError):
    """A question has no finite answer."""


class CheckpointError(InputError):
    """A checkpoint is cut, altered, of another kind or from a newer release."""


class FileError(Error, OSError):
    """A file could not be opened, read or written; `errno` says why."""


class MissingFileError(FileError, FileNotFoundError):
    """A file, or the folder that it should go in, does not exist."""
