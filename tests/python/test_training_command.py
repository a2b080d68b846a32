"""The verbs train, eval, solve, learn ENV and reproduce, through the installed command."""

import csv
import json
import signal
import subprocess
import sys
import time
import tomllib
from xml.etree import ElementTree

import pytest

import erelong as el

COMMAND = [sys.executable, "-m", "erelong"]
TRAIN = ["train", "actor-critic", "rooms"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0):
    result = subprocess.run([*COMMAND, *arguments, "--json"], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result.stderr if status == 2 else json.loads(result.stdout)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_learns_and_its_configuration_repeats_it(tmp_path):
    summary = run(*TRAIN, "--steps", "3e4", "--seed", "4", "--set", "slip=0.1", "--out", "a")
    first = files_in(tmp_path / "a")
    assert sorted(first) == ["checkpoint.safetensors", "config.toml", "metrics.csv", "report.html"]
    assert tomllib.loads(first["config.toml"].decode())["train"]["env"]["slip"] == 0.1
    rows = list(csv.DictReader(first["metrics.csv"].decode().splitlines()))
    assert sum(int(row["episodes"]) for row in rows) == summary["episodes"]
    assert b"true value of its policy" in first["report.html"]

    run(*TRAIN, "--config", "a/config.toml", "--out", "b")
    assert files_in(tmp_path / "b") == first
    assert "are for rooms, not for maze" in run(
        *TRAIN[:2], "maze", "--config", "a/config.toml", status=2
    )

    uniform, best = (
        row["at_start"] for row in run("solve", "rooms", "--set", "slip=0.1")["answers"]
    )
    score = run("eval", "a", "--episodes", "2000")
    assert 3 * uniform < score["exact_value"] < best
    assert score["mean_discounted_return"] == pytest.approx(score["exact_value"], abs=0.04)
    assert "has no phi" in run("eval", "a", "--task", "1,0", status=2)


def test_a_resumed_run_equals_one_that_never_stopped(tmp_path):
    run(*TRAIN, "--steps", "5000", "--copies", "2", "--out", "whole")
    assert run(*TRAIN, "--steps", "1234", "--copies", "2")["folder"] == "runs/actor-critic-rooms"
    assert "the saved run has 2" in run(*TRAIN, "--resume", "--copies", "3", status=2)
    assert "env.slip is 0" in run(*TRAIN, "--resume", "--set", "slip=0", status=2)
    run(*TRAIN, "--steps", "5000", "--resume")
    assert files_in(tmp_path / "runs/actor-critic-rooms") == files_in(tmp_path / "whole")


def test_a_new_run_never_replaces_an_old_one_or_other_files(tmp_path):
    run(*TRAIN, "--steps", "100", "--out", "a")
    before = files_in(tmp_path / "a")
    assert "already holds a run" in run(*TRAIN, "--out", "a", status=2)
    assert files_in(tmp_path / "a") == before
    (tmp_path / "config.toml").write_text("# mine")
    assert "would overwrite" in run(*TRAIN, "--out", ".", status=2)
    assert "No such file" in run(*TRAIN, "--out", "absent", "--resume", status=2)
    assert run(*TRAIN, "--steps", "1")["folder"] != run(*TRAIN, "--steps", "1")["folder"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_can_be_resumed(stop, tmp_path):
    endless = [*COMMAND, *TRAIN, "--steps", "1e12", "--save-every", "0.05", "--out", "a"]
    with subprocess.Popen(endless, stdout=subprocess.DEVNULL) as process:
        while not (tmp_path / "a/report.html").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
    assert process.returncode == -stop
    steps = run("inspect", "a")["steps"]
    assert steps > 0
    assert run(*TRAIN, "--out", "a", "--resume", "--steps", str(steps + 9))["steps"] == steps + 9


def test_settings_are_checked_and_named():
    assert 'did you mean "slip"' in run(*TRAIN, "--set", "slop=0", status=2)
    assert "agent.discount or env.discount" in run(*TRAIN, "--set", "discount=0.5", status=2)
    assert "must lie in [0, 1]" in run(*TRAIN, "--set", "env.discount=1.5", status=2)
    assert "slip" in [row["name"] for row in run("list", "maze")["environment_settings"]]


def test_learned_answers_approach_the_solved_ones_and_resume(tmp_path):
    ask = ["--ask", "wait: cumulant 1, continuation 0.8, policy [0.1, 0.4, 0.4, 0.1]"]
    exact = [row["wait"] for row in run("solve", "four-rooms", *ask)["values"]]
    learn = ["learn", "four-rooms", "--steps"]
    (question,) = run(*learn, "200000", *ask, "--save", "whole", "--report", "r.html")["questions"]
    assert question["rms_error"] < 0.05 * question["rms_exact_answer"]
    assert el.Horde.load("whole").predict(0)[0] == pytest.approx(exact[0], rel=0.05)
    assert "wait, exact" in (tmp_path / "r.html").read_text()

    run(*learn, "70001", *ask, "--save", "cut")
    run(*learn, "129999", "--resume", "cut", "--save", "cut")
    assert (tmp_path / "cut").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_log_with_an_environments_name_is_still_a_log(tmp_path):
    assert "setting for logs" in run("learn", "maze", "--extra", "bands", status=2)
    (tmp_path / "maze").write_text("a\n" + "\n".join(str(i % 7) for i in range(200)) + "\n")
    assert run("learn", "maze")["rows"] == 200
    assert run("learn", "env:maze", "--steps", "5")["environment"] == "maze"


def test_what_cannot_be_solved_is_refused():
    assert "no table of transitions" in run("solve", "mountain-car", status=2)
    assert "is asked value, optimal" in run(
        "solve", "rooms", "--ask", "avg reward over 4", status=2
    )


def test_the_file_that_is_named_is_the_one_that_is_used(tmp_path):
    (tmp_path / "a.map").write_text("S..G\n")
    (tmp_path / "b.map").write_text("G..S\n")
    folder = run("train", "default", "a.map", "--steps", "500")["folder"]
    again = ["train", "default", "b.map"]
    assert "another map" in run(*again, "--out", folder, "--resume", status=2)
    other = run(*again, "--config", f"{folder}/config.toml")["folder"]
    assert "G..S" in (tmp_path / other / "config.toml").read_text()
    assert run("train", "default", "a.map", "--resume")["folder"] == folder

    (tmp_path / "t.csv").write_text("state,next,reward\n=up,down,1\n")
    assert "would overwrite" in run("learn", "env:t.csv", "--out", "t.csv", status=2)
    run("solve", "t.csv", "--ask", "value", "--out", "v.csv")
    assert (tmp_path / "v.csv").read_text() == "state,name,value\n0,'=up,1\n1,down,0\n"


def test_eval_follows_a_new_discount_and_keeps_the_features():
    run(*TRAIN, "--steps", "3e4", "--set", "time_limit=0", "--out", "a")
    result = run("eval", "a", "--set", "discount=0.5", "--episodes", "3000")
    # Four standard errors.
    assert result["exact_value"] == pytest.approx(result["mean_discounted_return"], abs=0.011)
    assert "saved run has" in run("eval", "a", "--set", "features=3x3", status=2)


def test_a_few_rewards_stand_in_for_a_task():
    run("train", "counted-sf", "axes", "--steps", "5000", "--out", "a")
    task = ["eval", "a", "--episodes", "5", "--task", ",".join("000001000000")]
    told, fitted = run(*task), run(*task, "--labels", "200")
    assert fitted["labels"] == 200
    assert fitted["mean_return"] == pytest.approx(told["mean_return"], rel=0.1)
    assert run(*task, "--labels", "1")["mean_return"] < told["mean_return"]


def test_answers_in_an_environment_converge_with_default_settings():
    for question in run("learn", "random-walk", "--steps", "1000000")["questions"]:
        assert question["rms_error"] < 0.06 * question["rms_exact_answer"]


@pytest.mark.parametrize(
    ("study", "figures"),
    [
        ("collision", ["best_error"]),
        ("horde", []),
        ("policy-gradient", ["gradient_gvf_speedup", "successor_speedup"]),
        (
            "actor-critic",
            [
                "algorithm1_speedup",
                "rooms_model_free_speedup",
                "maze_model_free_speedup",
                "rooms_model_based_speedup",
                "maze_model_based_speedup",
            ],
        ),
        ("options", ["mean_option_length", "recovery_speedup"]),
        ("transfer", ["gpi_over_q_learning", "hybrid_exact_score", "hybrid_learned_score"]),
        ("axes", ["score_at_500", "learned_features_score"]),
        ("reacher", ["score_at_1000", "score_at_8000", "steps_ratio", "learned_features_score"]),
        ("successor-ablations", []),
    ],
)
def test_a_quick_study_gives_its_figures_claims_and_plots(study, figures, tmp_path):
    result = run("reproduce", study, "--quick", "--out", "out")
    assert set(figures) <= set(result["figures"])
    assert {type(value) for value in result["figures"].values()} == {float}
    assert result["claims"]
    plots = [ElementTree.parse(path) for path in (tmp_path / "out").glob("*.svg")]
    assert 0 < len(plots) == (tmp_path / result["report"]).read_text().count("<svg xmlns")


def test_a_studys_figures_follow_the_seed_and_not_the_threads():
    quick = ["reproduce", "horde", "--quick"]
    figures = run(*quick, "--threads", "1")["figures"]
    assert run(*quick, "--threads", "2")["figures"] == figures
    assert run(*quick, "--seed", "1")["figures"] != figures
