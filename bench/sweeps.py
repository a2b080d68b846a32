"""What a sweep adds to the time of its runs, and what a second worker gains. Times are elapsed."""

import tempfile
import time
from typing import Any

import distributed
import numpy as np

import erelong as el

JOB: dict[str, Any] = {"agent": "actor-critic", "env": "rooms"}


def seconds_a_step() -> float:
    run, steps = el.train(JOB["agent"], JOB["env"], 0), 5_000_000
    start = time.perf_counter()
    run.train(steps)
    return (time.perf_counter() - start) / steps


def sweep_seconds(**settings: Any) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        el.sweep(out=folder, **JOB, **settings)
        return time.perf_counter() - start


def on_dask(workers: int, **settings: Any) -> float:
    dask: Any = distributed
    with dask.Client(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        # Workers import erelong on their first run.
        sweep_seconds(scheduler=client, steps=1, seeds=2 * workers)
        return sweep_seconds(scheduler=client, **settings)


def main() -> None:
    step = min(seconds_a_step() for _ in range(3))
    print("| Sweep | Stepping alone, s | One worker, s | Two workers, s | Gain |")
    print("|---|--:|--:|--:|--:|")
    grid = {"step_size": np.geomspace(0.01, 1, 1000)}
    sweeps: dict[str, tuple[int, float, dict[str, Any]]] = {
        "12 runs of a second": (12, 1, {"seeds": 12}),
        "10,000 runs of a millisecond": (10_000, 1e-3, {"seeds": 10, "grid": grid}),
    }
    for name, (runs, seconds, settings) in sweeps.items():
        settings["steps"] = round(seconds / step)
        for place in ("here", "on Dask"):
            one, two = (
                sweep_seconds(threads=count, **settings)
                if place == "here"
                else on_dask(count, **settings)
                for count in (1, 2)
            )
            times = f"{runs * seconds:.1f} | {one:.1f} | {two:.1f}"
            print(f"| {name}, {place} | {times} | {one / two:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
