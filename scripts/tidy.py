"""Runs clang-tidy over each C++ source: tidy.py BUILD_FOLDER JOBS SOURCE..."""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def sources_in(unit: str) -> set[Path]:
    """A file that is compiled, and the sources that a unity build has gathered in it."""
    gathered = re.findall(r'#include "(.*\.cpp)"', Path(unit).read_text())
    return {Path(name).resolve() for name in [unit, *gathered]}


def main(build: str, jobs: str, *names: str) -> int:
    # A kernel is compiled for each instruction set, and clang-tidy would repeat itself for each.
    commands = json.loads(Path(build, "compile_commands.json").read_text())
    by_unit = {command["file"]: command for command in commands}

    # Nearly all the time goes on shared headers, so sources are checked in the build's own units.
    sources = {Path(name).resolve() for name in names}
    units = [unit for unit in by_unit if sources_in(unit) & sources]
    units += map(str, sources.difference(*map(sources_in, units)))
    units.sort(key=lambda unit: -sum(path.stat().st_size for path in sources_in(unit)))

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(int(jobs)) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(by_unit.values())))
        tidy = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", "-p", folder]

        def passes(unit: str) -> bool:
            result = subprocess.run([*tidy, unit], capture_output=True, text=True)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        failures = list(pool.map(passes, units)).count(False)
    print(f"clang-tidy: {failures} of {len(units)} units failed, from {len(sources)} sources")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
