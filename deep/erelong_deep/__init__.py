"""erelong's neural networks and Reacher.

There is no need to import this package: erelong does, when asked for something that it holds.
"""

import ctypes
import functools
import importlib.util
from pathlib import Path

__all__ = ["extension"]

_FINGERPRINT = "headers.sha256"


def _folder(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise ImportError(f"erelong-deep needs {package}, which is not installed")
    return Path(spec.submodule_search_locations[0])


def _check_core(folder: Path) -> None:
    theirs = _folder("erelong") / _FINGERPRINT
    if not theirs.exists() or theirs.read_text() != (folder / _FINGERPRINT).read_text():
        raise ImportError(
            "erelong and erelong-deep were built from different sources; install both from one "
            "checkout: pip install --force-reinstall --no-deps . ./deep"
        )


def _check_torch(folder: Path) -> None:
    """Imports torch, which loads libtorch and whatever CUDA libraries it has."""
    installed = importlib.import_module("torch").__version__.partition("+")[0]
    built_for = (folder / "torch.version").read_text().strip()
    if installed != built_for:
        raise ImportError(
            f"erelong-deep was built for torch {built_for}, and {installed} is installed; "
            f"run: pip install torch=={built_for}"
        )


@functools.cache
def _library() -> ctypes.CDLL:
    folder = Path(__file__).parent
    _check_core(folder)
    _check_torch(folder)
    try:
        # The library alone: importing mujoco would also look for OpenGL.
        for path in _folder("mujoco").glob("libmujoco.so*"):
            ctypes.CDLL(str(path))
        return ctypes.CDLL(str(folder / "liberelong_deep.so"))
    except OSError as error:
        raise ImportError(f"erelong-deep cannot be loaded; install it again: {error}") from error


def extension() -> int:
    """The address of a C function `void (erelong::Catalog*)` that adds what this package holds.

    Raises ImportError when the installed erelong, torch or mujoco is not the one it was built for.
    """
    return ctypes.cast(_library().erelong_add_deep, ctypes.c_void_p).value or 0
