"""Prints what pyproject.toml needs to build and check the project, one requirement a line."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
print(*project["build-system"]["requires"], *project["dependency-groups"]["check"], sep="\n")
