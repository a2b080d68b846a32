"""Sweeps on this machine, and on a real Dask scheduler with two worker processes."""

import contextlib
import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import distributed
import numpy as np
import pytest

import erelong as el

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "erelong"]
LONG = """
agent = "actor-critic"
env = "rooms"
steps = 300000
seeds = 12
grid.step_size = [0.1, 1]
"""
# An environment that raises, or kills its process, when it is told to.
FICKLE = """
import os
import gymnasium as gym
from gymnasium.envs.toy_text import FrozenLakeEnv

def make(fault):
    if fault == "raise":
        raise OSError("no such lake")
    if fault == "die":
        os._exit(1)
    return FrozenLakeEnv()

gym.register("Fickle-v0", make)
"""
FAULTS = """
agent = "default"
env = "fickle:Fickle-v0"
steps = 200
seeds = 2
grid.arguments = ["fault='die'", "fault='raise'", "fault='none'"]
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("ERELONG_IMPORT", "fickle")
    Path("fickle.py").write_text(FICKLE)
    Path("long.toml").write_text(LONG)
    Path("faults.toml").write_text(FAULTS)


def run(*arguments, status=0):
    result = subprocess.run([*COMMAND, *arguments, "--json"], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout) if result.stdout else result.stderr


def results(folder):
    return Path(folder, "results.csv").read_bytes()


def finished(folder):
    journal = Path(folder, "journal.jsonl")
    return journal.read_text().count("\n") - 1 if journal.exists() else 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def under_way(folder, *flags):
    """The long sweep, once it has finished a few runs."""
    arguments = [*COMMAND, "sweep", "long.toml", "--out", folder, *flags]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            wait_until(lambda: finished(folder) >= 3)
            yield process
        finally:
            process.kill()


class Cluster:
    """Its processes work in a folder of their own, so that results can only come through Dask."""

    def __init__(self, stack):
        self.stack = stack
        Path("elsewhere").mkdir()
        file = Path("scheduler.json").absolute()
        self.scheduler = self.start("scheduler", "--port=0", f"--scheduler-file={file}")
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("\n}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def start(self, role, *flags, **variables):
        quiet = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{role}", *quiet, *flags],
            cwd="elsewhere",
            env={**os.environ, "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1", **variables},
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.stack.callback(process.wait)
        self.stack.callback(self.stop, process)
        return process

    @staticmethod
    def stop(process):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def add_workers(self, count, *flags, **variables):
        wanted = len(self.client.nthreads()) + count
        flags = (self.address, "--nthreads=1", *flags)
        workers = [self.start("worker", *flags, **variables) for _ in range(count)]
        self.client.wait_for_workers(wanted, timeout=120)
        return workers


@pytest.fixture
def cluster():
    with contextlib.ExitStack() as stack:
        yield Cluster(stack)


def test_the_example_is_the_same_from_the_command_and_from_python():
    summary = run("sweep", ROOT / "examples/sweep.toml", "--out", "a")
    swept = el.sweep(ROOT / "examples/sweep.toml", out="b", threads=1)
    assert results("a") == results("b")
    assert swept.best == summary["best"]
    rows = list(csv.DictReader(results("a").decode().splitlines()))
    assert [float(row["score"]) for row in rows] == [each["score"] for each in swept.runs]
    fresh = [each["score"] for each in swept.runs if each["stage"] == "rerun"]
    assert swept.best[0]["score"] == pytest.approx(np.mean(fresh))


def test_keywords_are_a_file_and_a_run_is_what_train_gives():
    swept = el.sweep(agent="default", env="rooms", steps=2000, grid={"slip": np.array([0, 0.5])})
    assert [best["problem"] for best in swept.best] == ["slip=0", "slip=0.5"]
    last = swept.runs[-1]
    history = el.train("default", el.make("rooms", slip=0.5), 2000, seed=last["seed"]).history
    episodes, returns = history["episodes"], np.nan_to_num(history["return"])
    assert last["mean_return"] == pytest.approx(np.average(returns, weights=episodes))
    assert last["return"] == pytest.approx(np.average(returns[-2:], weights=episodes[-2:]))
    with pytest.raises(el.InputError, match="cannot be sent"):
        el.sweep(agent="default", env=el.make("rooms"))


def test_ctrl_c_stops_the_last_run_and_removes_its_files():
    Path("scratch").mkdir()
    steps = "el.sweep(agent='default', env='rooms', grid={'steps': [9, 1e13]}, out='a', files=True)"
    with subprocess.Popen(
        [sys.executable, "-c", f"import erelong as el; {steps}"],
        env={**os.environ, "TMPDIR": "scratch"},
        stderr=subprocess.PIPE,
    ) as process:
        try:
            wait_until(lambda: finished("a") == 1)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert list(Path("scratch").iterdir()) == []


def test_a_killed_sweep_resumes_without_repeating_a_run():
    with under_way("killed", "--threads", "1") as process:
        process.send_signal(signal.SIGSTOP)
        assert "another sweep" in run("sweep", "long.toml", "--out", "killed", status=2)
    before = finished("killed")
    summary = run("sweep", "long.toml", "--out", "killed")
    assert 3 <= before == summary["already_finished"] < summary["runs"] == finished("killed")
    run("sweep", "long.toml", "--out", "whole")
    assert results("killed") == results("whole")


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(cluster):
    victim, _ = cluster.add_workers(2, "--no-nanny")
    with under_way("far", "--scheduler", cluster.address, "--files", "model") as process:
        victim.kill()
        assert finished("far") < 24
        assert process.wait() == 0, process.stderr.read()
    assert len(cluster.client.nthreads()) == 1
    run("sweep", "long.toml", "--out", "near")
    assert results("far") == results("near")
    assert len(list(Path("far").glob("runs/*/checkpoint.safetensors"))) == 29

    # A run that nobody waits for gives up the one worker, which the studies then need.
    endless = ["sweep", "long.toml", "--set", "steps=1e13", "--scheduler", cluster.address]
    with subprocess.Popen([*COMMAND, *endless]) as process:
        busy = lambda dask_worker: dask_worker.state.executing_count  # noqa: E731
        wait_until(lambda: any(cluster.client.run(busy).values()))
        process.kill()
    here = el.reproduce("collision", quick=True, seed=2)
    assert el.reproduce("collision", quick=True, seed=2, scheduler=cluster.client) == here
    quick = ["reproduce", "horde", "--quick"]
    assert run(*quick, "--scheduler", cluster.address)["figures"] == run(*quick)["figures"]

    with under_way("lost", "--scheduler", cluster.address) as process:
        cluster.client.close()
        cluster.scheduler.kill()
        assert process.wait() == 1
        assert b"scheduler was lost" in process.stderr.read()


def test_a_run_that_raises_or_kills_its_worker_stops_no_other(cluster):
    summary = run("sweep", "faults.toml", "--out", "near", status=1)
    assert summary["reasons"] == [
        "2 × OSError: no such lake",
        "2 × it killed the process that ran it",
    ]
    assert (summary["runs"], summary["failed"]) == (6, 4)
    cluster.add_workers(2)
    run("sweep", "faults.toml", "--out", "far", "--scheduler", cluster.address, status=1)
    assert results("far") == results("near")


def test_workers_must_have_the_gpu_and_the_build_that_the_runs_need(cluster):
    small = {"agent": "default", "env": "rooms", "steps": 100, "scheduler": cluster.client}
    cluster.add_workers(1, "--no-nanny")
    with pytest.raises(el.InputError, match='--resources "GPU=1"'):
        el.sweep(gpu=True, **small)
    cluster.add_workers(1, "--no-nanny", "--resources=GPU=1", "--name=gpu")
    assert len(el.sweep(gpu=True, seeds=6, **small).runs) == 6
    done = cluster.client.run(
        lambda dask_worker: (dask_worker.name, dask_worker.state.executed_count)
    )
    assert {name == "gpu": count for name, count in done.values()} == {True: 6, False: 0}

    Path("old/erelong").mkdir(parents=True)
    Path("old/erelong/__init__.py").write_text("__version__ = '0.0.1'")
    cluster.add_workers(1, "--no-nanny", PYTHONPATH=str(Path("old").absolute()))
    message = run("sweep", "long.toml", "--scheduler", cluster.address, status=2)
    assert "has erelong 0.0.1" in message


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = run("sweep", "long.toml", "--out", "out", "--scheduler", address, status=2)
    assert f"cannot reach a Dask scheduler at {address}" in message
    assert not Path("out").exists()
