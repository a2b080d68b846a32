"""Prints the tables of docs/performance.md. Words on the command line pick jobs by name."""

import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import horde
import logs
from horde import Result, off_policy, swift, td

import erelong as el

NEXTING = (2160, 6065, 457)

JOBS: dict[str, Callable[[], Result]] = {
    "Replay: 2,160 GVFs, 6,065 features, 457 active": partial(td, *NEXTING, 640),
    "The same, one transition a call": partial(td, *NEXTING, 640, ours_live=True),
    "Replay: 1,024 GVFs, 32 dense features": partial(td, 1024, 32, None, 5000),
    "One call: 16 GVFs, 32 dense features, against one jitted call": partial(
        td, 16, 32, None, 10000, ours_live=True, peer_live=True
    ),
    "Off-policy TDRC: 1,000 policies, 32 dense features": partial(
        off_policy, 1000, 32, None, 3000, True
    ),
    "Off-policy TD: 1,000 policies, 32 dense features": partial(
        off_policy, 1000, 32, None, 3000, False
    ),
    "Off-policy TDRC: 1,000 policies, 2,048 features, 64 active": partial(
        off_policy, 1000, 2048, 64, 400, True
    ),
    "SwiftTD: 256 GVFs, 32 dense features": partial(swift, 256, 32, None, 1000),
    "SwiftTD: 256 GVFs, 6,065 features, 457 active": partial(swift, 256, 6065, 457, 150),
    "Other: the first job with every feature redrawn at each step": partial(
        td, *NEXTING, 320, redrawn=1
    ),
    "Other: 300 GVFs, 100,003 features, 17 active": partial(td, 300, 100_003, 17, 200),
    "Other: 52 GVFs, 900 features, 9 active": partial(td, 52, 900, 9, 20000),
    "Other: 500 GVFs, 777 dense features": partial(td, 500, 777, None, 2000),
    "Other: 20,000 GVFs, 5 dense features": partial(td, 20_000, 5, None, 1000),
    "Other: 1 GVF, 4,096 features, 16 active": partial(td, 1, 4096, 16, 50000),
    "Other: 1 GVF, 2,000 dense features": partial(td, 1, 2000, None, 10000),
    "Other: 1 GVF, 8 dense features": partial(td, 1, 8, None, 100000),
}


def chosen(name: str) -> bool:
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def microseconds(run: horde.Run) -> str:
    return f"{float(f'{run.seconds_per_step * 1e6:.3g}'):,g}"


def on_one_core(name: str) -> Result:
    with horde.one_core():
        return JOBS[name]()


def main() -> None:
    print(f"erelong {el.__version__}, {el.instruction_set()}\n")
    print("| Job | erelong, µs a step | Peer | Ratio | Predictions differ by |")
    print("|---|--:|--:|--:|--:|")
    notes = []
    # Each job gets a fresh process, because JAX runs slower on a heap that a large job has used.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        for name in filter(chosen, JOBS):
            result = processes.submit(on_one_core, name).result()
            times = f"{microseconds(result.ours)} | {microseconds(result.peer)}"
            print(
                f"| {name} | {times} | {result.ratio:.1f}× | {result.disagreement:.0e} |",
                flush=True,
            )
            if tail := result.ours.slowest_over_median:
                notes.append(f"{name}: the 99th-percentile call is {tail:.1f}× the median")
    if chosen("threads"):
        notes.append(
            f"Two threads on the first job: {horde.threads(*NEXTING, 3000).ratio:.2f}× one"
        )
    if chosen("memory"):
        script = Path(__file__).with_name("memory.py")
        ratio = subprocess.check_output([sys.executable, script], text=True).strip()
        notes.append(f"Peak memory on the first job: {ratio}× the weights")
    print("", *notes, "", sep="\n")
    if chosen("logs"):
        logs.main()


if __name__ == "__main__":
    main()
