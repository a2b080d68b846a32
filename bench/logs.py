"""Compares `erelong learn` with River and exponential smoothing, as docs/forecaster.md describes.

Give it CSV files with one header row, or none for two simulated logs.
"""

import csv
import math
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from river import linear_model, optim, preprocessing, stats

Table = NDArray[np.float64]

HORIZONS = (4, 16, 64)
WARM_UP = 100
SIMULATED = ((7, 20_000), (63, 4_000))
SPANS = (3, 12, 48, math.inf)
# The best for River of 0.0001 to 0.03; it is shared among the signals that a model reads.
STEP_SIZE = 0.001
# River learns a return once this many horizons of it are known, which is 95% of its weight.
MATURITY = 3


def fading_sums(values: Table, factor: float | Table) -> Table:
    """y[t] = values[t] + factor * y[t - 1], down each column."""
    sums = values.copy()
    for row in range(1, len(sums)):
        sums[row] += factor * sums[row - 1]
    return sums


def sums_ahead(values: Table, horizon: int) -> Table:
    """The sum over k >= 0 of gamma**k * values[t + 1 + k]."""
    sums = fading_sums(values[::-1], 1 - 1 / horizon)[::-1]
    return np.vstack([sums[1:], np.zeros_like(sums[:1])])


def held(values: Table) -> Table:
    """Each missing value becomes the one before it, or else the first."""
    seen = ~np.isnan(values)
    rows = np.where(seen, np.arange(len(values))[:, None], seen.argmax(axis=0))
    return np.take_along_axis(values, np.maximum.accumulate(rows), axis=0)


def simulate(path: Path, signals: int, rows: int) -> None:
    """A plant whose sensors lag behind shared loads and valves, some with a daily cycle."""
    random = np.random.default_rng(signals)
    seconds = 600.0 * np.arange(rows)
    loads = fading_sums(random.normal(size=(rows, signals)) * 0.2, 0.98)
    valves = np.cumsum(random.random((rows, signals)) < 0.01, axis=0) % 2
    days = np.sin(2 * np.pi * (seconds[:, None] / 86400 + random.random(signals)))
    lags = np.exp(random.uniform(0, 3.5, signals))
    drives = np.roll(loads, 1, axis=1) + loads + 2 * np.roll(valves, 1, axis=1)
    drives += days * random.integers(0, 3, signals)
    values = fading_sums(drives / lags, 1 - 1 / lags)
    values += random.normal(size=values.shape) * random.uniform(0, 0.5, signals)
    values[:, ::7] = valves[:, ::7]
    values = (values + 5) * 10.0 ** random.integers(-1, 3, signals)
    header = ",".join(["time", *(f"sensor{index}" for index in range(signals))])
    formats = ["%d"] + ["%.5g"] * signals
    np.savetxt(path, np.column_stack([seconds, values]), formats, ",", header=header, comments="")


def number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def read(path: Path) -> dict[str, Table]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        header = file.readline()
        separator = next((mark for mark in "\t;," if mark in header), " ")
        file.seek(0)
        names, *rows = filter(None, csv.reader(file, delimiter=separator))
    table = np.array([[number(cell) for cell in row] for row in rows])
    return {name.strip(): column for name, column in zip(names, table.T, strict=False)}


def ratios(values: Table, horizon: int, predictions: Table) -> Table:
    """For each signal, the error over that of persistence; NaN where there is none."""
    seen = ~np.isnan(values)
    weight = sums_ahead(seen.astype(float), horizon)
    target = sums_ahead(np.nan_to_num(values), horizon) / np.maximum(weight, 1e-9)
    known = seen & (weight >= 0.8 * horizon)
    known[:WARM_UP] = known[-4 * horizon :] = False
    error, persistence = (
        np.linalg.norm(np.where(known, answers - target, 0), axis=0)
        for answers in (np.where(np.isnan(predictions), values, predictions), values)
    )
    return np.asarray(error / np.where(persistence > 0, persistence, np.nan))


def run_erelong(*arguments: str | Path) -> float:
    """Runs the command that is installed beside this Python, and returns its processor time."""
    folders = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = shutil.which("erelong", path=folders) or "erelong"
    subprocess.run([command, *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def river(values: Table, joint: bool) -> tuple[Table, float]:
    """Predictions by horizon, and the time taken. Making the targets is not timed."""
    levels = held(values)
    changes = np.diff(levels, axis=0, prepend=levels[:1])
    targets = {}
    for horizon in HORIZONS:
        whole, wait = sums_ahead(changes, horizon), MATURITY * horizon
        targets[horizon] = (whole[:-wait] - (1 - 1 / horizon) ** wait * whole[wait:]).tolist()

    start = time.process_time()
    signals = range(levels.shape[1])
    step_size = STEP_SIZE / (len(signals) if joint else 1)
    models = {
        (signal, horizon): linear_model.LinearRegression(optim.SGD(step_size), intercept_lr=0)
        for signal in signals
        for horizon in HORIZONS
    }
    scalers = [preprocessing.StandardScaler() for _ in signals]
    averages = [[stats.EWMean(1 / span) for span in SPANS[:-1]] + [stats.Mean()] for _ in signals]
    past: list[list[dict[Hashable, float]]] = []
    predictions = []
    for row, cells in enumerate(levels.tolist()):
        features = []
        for signal, nearer in enumerate(cells):
            gaps: dict[Hashable, float] = {}
            for key, average in enumerate(averages[signal], len(SPANS) * signal):
                average.update(cells[signal])
                gaps[key], nearer = nearer - average.get(), average.get()
            scalers[signal].learn_one(gaps)
            scaled = scalers[signal].transform_one(gaps)
            # One rare jump would otherwise throw the weights far off.
            features.append({key: max(-4.0, min(4.0, x)) for key, x in scaled.items()})
        if joint:
            features = [{key: x for own in features for key, x in own.items()}] * len(signals)
        past.append(features)
        for (signal, horizon), model in models.items():
            if (matured := row - MATURITY * horizon) >= 0:
                model.learn_one(past[matured][signal], targets[horizon][matured][signal])
            predictions.append(cells[signal] + model.predict_one(features[signal]))
    seconds = time.process_time() - start
    return np.reshape(predictions, (*levels.shape, len(HORIZONS))).transpose(2, 0, 1), seconds


def smoothing(values: Table) -> Table:
    """For each question, the ratio of the smoothing constant that is best in hindsight."""
    levels = held(values)
    tried = []
    for span in 2.0 ** np.arange(0, 12.5, 0.5):
        weights = fading_sums(np.ones_like(levels[:, :1]), 1 - 1 / span)
        smoothed = fading_sums(levels, 1 - 1 / span) / weights
        tried.append([ratios(values, horizon, smoothed) for horizon in HORIZONS])
    return np.asarray(np.min(tried, axis=0))


def compare(path: Path, folder: Path) -> None:
    learn: list[str | Path] = ["learn", path, "--horizons", ",".join(map(str, HORIZONS))]
    run_erelong(*learn, "--out", folder / "predictions.csv")
    answers = read(folder / "predictions.csv")
    ours = min(run_erelong(*learn) for _ in range(3))
    ours -= min(run_erelong("--version") for _ in range(3))

    start = time.process_time()
    columns = read(path)
    reading = time.process_time() - start
    names = [
        name
        for name, column in columns.items()
        if f"{name}@{HORIZONS[0]}" in answers and np.nanstd(column[WARM_UP:]) > 1e-9
    ]
    values = np.column_stack([columns[name] for name in names])

    def report(method: str, found: Table, seconds: float | None) -> None:
        score = f"{np.exp(np.nanmean(np.log(found))):.3f} | {np.nanmax(found):.2f}"
        speed = f"{1e6 * seconds / len(values):,.1f} | {seconds / ours:.0f}×" if seconds else " | "
        print(f"| {path.name} | {len(names)} | {method} | {score} | {speed} |", flush=True)

    def score(predictions: Table) -> Table:
        pairs = zip(HORIZONS, predictions, strict=True)
        return np.array([ratios(values, horizon, each) for horizon, each in pairs])

    by_horizon = [[answers[f"{name}@{horizon}"] for name in names] for horizon in HORIZONS]
    report("erelong", score(np.transpose(by_horizon, (0, 2, 1))), ours)
    for method, joint in (("River, own signal", False), ("River, all signals", True)):
        predictions, seconds = river(values, joint)
        report(method, score(predictions), reading + seconds)
    report("Best exponential smoothing", smoothing(values), None)


def main(files: Sequence[str] = ()) -> None:
    print("| Log | Signals | Method | Score | Worst question | µs a row | Time over erelong's |")
    print("|---|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in files:
            compare(Path(file), folder)
        for signals, rows in () if files else SIMULATED:
            path = folder / f"plant-{signals}.csv"
            simulate(path, signals, rows)
            compare(path, folder)


if __name__ == "__main__":
    main(sys.argv[1:])
