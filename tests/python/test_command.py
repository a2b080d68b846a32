"""The command as a process: its streams, its JSON, and signals."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import erelong as el
from erelong import _core

COMMAND = [sys.executable, "-m", "erelong"]
ROWS = [f"{t},{20 + t * 37 % 89 / 100}\n" for t in range(300)]
LOG = "time,a\n" + "".join(ROWS)


def run(*arguments: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    call = [*COMMAND, *map(str, arguments)]
    return subprocess.run(call, input=stdin, capture_output=True, text=True, check=False)


def test_main_returns_the_status_and_writes_to_the_real_streams(
    capfd: pytest.CaptureFixture[str],
) -> None:
    assert _core.main(["--version"]) == 0
    assert capfd.readouterr().out == f"erelong {el.__version__}\n"
    assert _core.main(["learn", "no-such-log"]) == 2
    assert "no-such-log" in capfd.readouterr().err


def test_the_demo_beats_persistence() -> None:
    results = json.loads(run("learn", "plant", "--horizons", "4,16,64", "--json").stdout)
    assert results["rows"] == 20_000
    assert results["mean_ratio"] < 1


def test_the_printed_score_is_that_of_the_written_predictions(tmp_path: Path) -> None:
    done = run("learn", "-", "--horizons", "4", "--out", tmp_path / "p", "--json", stdin=LOG)
    values = np.loadtxt(io.StringIO(LOG), delimiter=",", skiprows=1)[:, 1]
    predictions = np.loadtxt(tmp_path / "p", skiprows=1)
    score = json.loads(done.stdout)["scores"][0]
    # The last few horizons of rows still wait for their future.
    assert 150 < score["rows"] < 200
    rows = 100 + np.arange(score["rows"])
    weights = 0.75 ** np.arange(len(values))
    returns = [np.average(values[t + 1 :], weights=weights[: len(values) - t - 1]) for t in rows]
    ratio = np.linalg.norm(predictions[rows] - returns) / np.linalg.norm(values[rows] - returns)
    # The end of the log cuts off the last returns' tails.
    assert score["ratio"] == pytest.approx(ratio, rel=4e-4)


def test_inspect_reads_a_horde_saved_from_python(tmp_path: Path) -> None:
    gvf = el.Gvf("heat", cumulant=el.signal(0), continuation=0.5)
    el.Horde([gvf], features=3).save(tmp_path / "h")
    assert json.loads(run("inspect", tmp_path / "h", "--json").stdout)["gvfs"][0]["name"] == "heat"


def test_list_names_feature_maps_that_exist() -> None:
    maps = json.loads(run("list", "--json").stdout)["feature_maps"]
    assert maps
    assert all(hasattr(el, entry["name"]) for entry in maps)
