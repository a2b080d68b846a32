"""Learns answers to questions about the future, online: general value functions."""

# The bindings are the one list of public names, and the type stubs are generated from them.
from erelong._core import *  # noqa: F403
from erelong._core import __version__ as __version__
from erelong.errors import *  # noqa: F403
from erelong.logs import *  # noqa: F403
