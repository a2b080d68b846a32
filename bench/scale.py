"""Prints the peak memory and CPU time of `erelong learn` on a long log and on a wide one."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# The rows repeat after this many readings, which keeps writing a long log quick.
READINGS = 400_000


def write_log(path: Path, signals: int, megabytes: float) -> int:
    """Writes noisy waves under a clock in seconds, and returns the number of rows."""
    random = np.random.default_rng(0)
    length = READINGS // signals
    phases = np.outer(np.arange(length) * 2 * np.pi / length, random.integers(1, 9, signals))
    values = 20 + np.sin(phases) + random.normal(scale=0.1, size=phases.shape)
    lines = [",".join(f"{value:.3f}" for value in row) for row in values]
    rows = size = 0
    with path.open("w") as log:
        log.write(",".join(["time", *(f"s{i}" for i in range(signals))]) + "\n")
        while size < megabytes * 1e6:
            size += log.write(f"{rows},{lines[rows % length]}\n")
            rows += 1
    return rows


def measure(command: list[str], signals: int, megabytes: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = write_log(folder / "log.csv", signals, megabytes)
        outputs = ["--out", os.devnull, "--save", f"{name}/model", "--report", f"{name}/page.html"]
        call = [*command, "learn", f"{name}/log.csv", *outputs]
        with subprocess.Popen(call, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{call} failed")
        print(
            f"{signals} signals, {rows} rows, {megabytes:g} MB: "
            f"{usage.ru_maxrss * 1024 / 1e6:.0f} MB of memory, "
            f"{(usage.ru_utime + usage.ru_stime) / rows * 1e6:.0f} µs a row, "
            f"a report of {(folder / 'page.html').stat().st_size / 1e6:.1f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", help="the erelong executable; else the Python package's")
    parser.add_argument("--long", type=float, default=1000, help="megabytes of 20 signals")
    parser.add_argument("--wide", type=float, default=50, help="megabytes of 2,000 signals")
    arguments = parser.parse_args()
    command = [arguments.command] if arguments.command else [sys.executable, "-m", "erelong"]
    for signals, megabytes in [(20, arguments.long), (2000, arguments.wide)]:
        if megabytes > 0:
            measure(command, signals, megabytes)


if __name__ == "__main__":
    main()
