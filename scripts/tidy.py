"""Runs clang-tidy once on each C++ source: tidy.py BUILD_FOLDER JOBS SOURCE..."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(build: str, jobs: str, *sources: str) -> int:
    # A kernel is compiled for each instruction set, and clang-tidy would repeat itself for each.
    commands = json.loads(Path(build, "compile_commands.json").read_text())
    one_for_each_file = list({command["file"]: command for command in commands}.values())

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(int(jobs)) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(one_for_each_file))

        def passes(source: str) -> bool:
            result = subprocess.run(
                ["clang-tidy", "--quiet", "-p", folder, source], capture_output=True, text=True
            )
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        failures = list(pool.map(passes, sources)).count(False)
    print(f"clang-tidy: {failures} of {len(sources)} files failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
