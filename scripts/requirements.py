"""Prints what a pyproject.toml needs to build and check its project, one requirement a line."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path(sys.argv[1]).read_text())
checks = project.get("dependency-groups", {}).get("check", [])
print(*project["build-system"]["requires"], *checks, sep="\n")
