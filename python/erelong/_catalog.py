"""What Python adds to the native catalog: Gymnasium's environments and the deep part.

Both are slow to import, so neither is imported until a name needs it.
"""

import importlib
import importlib.util
import os
import re
import sys
import warnings
from types import ModuleType

from erelong.errors import InputError

# Packages that register ids when imported, and that are tried for an id which is not yet known.
_PACKAGES = {"ALE": "ale_py", "erelong": "erelong.gymnasium", None: "mo_gymnasium"}


def import_gymnasium() -> ModuleType:
    """Raises InputError with the command that installs it."""
    if not is_installed("gymnasium"):
        raise InputError('Gymnasium is not installed; run: pip install "erelong[gymnasium]"')
    return importlib.import_module("gymnasium")


def is_gymnasium_id(name: str) -> bool:
    """Whether a name looks like one of Gymnasium's, and not like a file or one of ours."""
    if re.fullmatch(r"([\w.]+:)?([\w-]+/)?[\w.-]+-v\d+|[\w.]+:([\w-]+/)?[\w.-]+", name):
        return True
    return name in getattr(sys.modules.get("gymnasium"), "registry", ())


def find_gymnasium_id(name: str, is_named: bool) -> None:
    """Imports what registers an id. Raises InputError when that does not make it known.

    An id may come from a checkpoint. So the module of "module:Env-v0" is imported only when the
    user typed the id, or the module is listed in ERELONG_IMPORT.
    """
    gymnasium = import_gymnasium()
    module, _, plain = name.rpartition(":")
    if module and module not in sys.modules:
        allowed = os.environ.get("ERELONG_IMPORT", "").replace(",", " ").split()
        if module not in [*allowed, *_PACKAGES.values()] and not is_named:
            raise InputError(
                f'the environment "{name}" would import the module {module}. If you trust it, '
                f"set ERELONG_IMPORT={module}, or import it first"
            )
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise InputError(f'cannot import the module of "{name}": {error}') from error
    package = _PACKAGES.get(plain.partition("/")[0] if "/" in plain else None)
    if plain not in gymnasium.registry and package and is_installed(package):
        importlib.import_module(package)
    try:
        gymnasium.spec(plain)
    except gymnasium.error.Error as error:
        missing = package and not is_installed(package)
        advice = f" If it is one of {package}'s, run: pip install {package}" if missing else ""
        raise InputError(f'"{name}" is not in Gymnasium\'s registry: {error}{advice}') from None


def deep_extension(is_needed: bool) -> int:
    """The address of the function that adds the deep part to a catalog; 0 without that part."""
    if not is_installed("erelong_deep"):
        return 0
    try:
        return int(importlib.import_module("erelong_deep").extension())
    except ImportError as error:
        if is_needed:
            raise InputError(str(error)) from error
        warnings.warn(f"erelong-deep is left out: {error}", RuntimeWarning, stacklevel=1)
        return 0


def is_installed(package: str) -> bool:
    if package in sys.modules:
        return sys.modules[package] is not None
    return importlib.util.find_spec(package) is not None
