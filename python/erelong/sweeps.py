"""Many runs of `train` or `learn`, here or on a Dask cluster."""

import json
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from erelong import _core
from erelong.errors import InputError

__all__ = ["Sweep", "sweep"]


@dataclass(frozen=True, repr=False)
class Sweep:
    """What came of a sweep. `pandas.DataFrame` takes either list."""

    #: The rows of results.csv. A missing number is None.
    runs: list[dict[str, Any]]
    #: For each problem, the best setting and its score on fresh seeds.
    best: list[dict[str, Any]]
    #: The figure by which settings were ranked.
    score: str
    #: How many runs the folder held already.
    already_finished: int

    def __repr__(self) -> str:
        faults = sum(run["status"] != "ok" for run in self.runs)
        lines = [f"{len(self.runs)} runs, of which {faults} diverged or failed"]
        for best in self.best:
            names = "; ".join(filter(None, [best["problem"], best["setting"]])) or "as given"
            score = "none" if best["score"] is None else f"{best['score']:.4g}"
            lines.append(f"{names}: {self.score} {score} on {best['measured_on']}")
        return "\n".join(lines)


def _toml(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return str(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(_toml, value)) + "]"
    raise InputError(f"{value!r} cannot be sent to a run; use names, numbers and lists of them")


def sweep(
    file: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    threads: int = 0,
    **settings: Any,
) -> Sweep:
    """Runs the sweep of a TOML file, of keywords with the same names, or of both.

    `out` is the folder that the command writes, and resumes from. `scheduler` is a Dask client, or
    a scheduler's address. Without one, `threads` runs go at once; 0 is one for each core.
    """
    text = "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in settings.items())
    summary, table = map(json.loads, _core._sweep(file, text, out, scheduler, threads))
    return Sweep(table["runs"], summary["best"], summary["score"], summary["already_finished"])
