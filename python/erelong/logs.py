"""A whole log in one call: the command's `learn` and `predict`, for paths and tables."""

import importlib
import importlib.util
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from erelong import _core
from erelong.errors import InputError

__all__ = ["Forecasts", "learn", "predict"]

# A table goes through the reader of logs as text, so that it gets a file's guesses and numbers.
_CELLS_IN_CHUNK = 100_000
_FIRST_ROW_LINE = 2


@dataclass(frozen=True, repr=False)
class Forecasts:
    """What came of a log. Printing it shows what the command prints."""

    #: A row for each row of the log: a DataFrame, or an array when pandas is not installed.
    predictions: Any
    #: The columns of `predictions`.
    names: list[str]
    #: What the command's --json gives.
    summary: dict[str, Any]
    #: The model after the last row, ready for the next.
    forecaster: _core.Forecaster
    text: str

    def __repr__(self) -> str:
        return self.text.rstrip()


def learn(log: Any, ask: Any = None, *, collect: bool = True, **settings: Any) -> Forecasts:
    """Learns from a text log, a Parquet file or a DataFrame, and predicts at each row.

    `ask` is words, a Gvf, a list of those or a dict from names to words. The settings are the
    command's flags, such as `horizons`, `report`, `save`, `resume`, `extra` and `exclude`. Without
    `collect`, no predictions are kept in memory. Ctrl-C writes the files before it is raised.
    """
    return _forecast(log, None, ask, collect, settings)


def predict(
    model: str | os.PathLike[str],
    log: Any,
    ask: Any = None,
    *,
    collect: bool = True,
    **settings: Any,
) -> Forecasts:
    """Like `learn`, with the frozen weights of a saved model."""
    return _forecast(log, os.fspath(model), ask, collect, settings)


def _forecast(
    log: Any, model: str | None, ask: Any, collect: bool, settings: dict[str, Any]
) -> Forecasts:
    if isinstance(log, str | os.PathLike) and os.fspath(log).lower().endswith((".parquet", ".pq")):
        path = os.path.realpath(log)
        for name in ("out", "save", "report"):
            if settings.get(name) and os.path.realpath(settings[name]) == path:
                raise InputError(f"{name} would overwrite the log; choose another path")
        log = importlib.import_module("pandas").read_parquet(path)
    index = None
    if not isinstance(log, str | os.PathLike):
        if not hasattr(log, "to_csv"):
            raise InputError(f"the log is a {type(log).__name__}; give a path or a DataFrame")
        index = log.index
        table = _flat_table(log)
        if not settings.get("resume"):
            labels = [str(name) for name in table.select_dtypes("category")]
            layout = {"separator": "comma", "header": 1, "first_row": _FIRST_ROW_LINE}
            settings = {**layout, "categories": labels, **settings}
        log = _text_chunks(table)

    done = _core.run_forecast(log, model, ask, collect, settings)
    predictions = done["numbers"]
    if importlib.util.find_spec("pandas"):
        rows = None if index is None else index[done["lines"] - _FIRST_ROW_LINE]
        predictions = importlib.import_module("pandas").DataFrame(
            predictions, index=rows, columns=done["names"], copy=False
        )
    return Forecasts(predictions, done["names"], done["summary"], done["forecaster"], done["text"])


def _flat_table(log: Any) -> Any:
    """One level of names, one line a row, and the index as a column if it is named or a time."""
    pandas = importlib.import_module("pandas")
    table = pandas.DataFrame(log)
    if isinstance(table.index, pandas.PeriodIndex):
        table = table.to_timestamp()
    names = [
        " ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in table.columns
    ]
    table = table.set_axis(names, axis="columns")
    is_time = table.index.dtype.kind in "mM"
    if (is_time or any(table.index.names)) and table.index.name not in names:
        table = table.reset_index(names=(table.index.name or "time") if is_time else None)
    for place, dtype in enumerate(table.dtypes):
        column = table.iloc[:, place]
        if dtype.kind == "m":
            table.isetitem(place, column.dt.total_seconds())
        elif dtype.kind == "O":
            lines = column.astype("string").str.replace(r"[\r\n]", " ", regex=True)
            table.isetitem(place, lines.astype("category") if dtype == "category" else lines)
    return table.rename(columns=lambda name: " ".join(str(name).splitlines()))


def _text_chunks(table: Any) -> Iterator[bytes]:
    rows = max(_CELLS_IN_CHUNK // max(table.shape[1], 1), 1)
    for start in range(0, len(table), rows):
        chunk = table.iloc[start : start + rows]
        yield chunk.to_csv(index=False, header=start == 0, na_rep="NaN").encode()
