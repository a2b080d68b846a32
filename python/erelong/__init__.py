"""Learns answers to questions about the future, online: general value functions."""

import importlib as _importlib
import sys as _sys

# The bindings are the one list of public names, and the type stubs are generated from them.
from erelong._core import *  # noqa: F403
from erelong._core import __version__ as __version__
from erelong.errors import *  # noqa: F403
from erelong.logs import *  # noqa: F403
from erelong.results import *  # noqa: F403
from erelong.sweeps import *  # noqa: F403


def register() -> None:
    """Registers our environments with Gymnasium, as "erelong/Rooms-v0" and so on."""
    _importlib.import_module("erelong.gymnasium")


# Gymnasium expects an import to register, as in make("erelong:erelong/Rooms-v0").
if hasattr(_sys.modules.get("gymnasium"), "register"):
    register()
