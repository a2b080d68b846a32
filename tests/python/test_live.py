"""The command on live streams: real pipes, signals and terminals."""

import os
import pty
import signal
import subprocess
import sys
import time

import pytest

import erelong as el

COMMAND = [sys.executable, "-m", "erelong"]
HEADER = "time,a,b\n"
ROWS = [f"{t},{20 + t * 37 % 89 / 100},{t * t % 97 / 10}\n" for t in range(300)]
LAYOUT = ["--separator", "comma", "--decimal", "point", "--header", "1", "--clock", "time"]


def run(*arguments, stdin=""):
    call = [*COMMAND, *map(str, arguments)]
    return subprocess.run(call, input=stdin, capture_output=True, text=True, check=False)


def start(*arguments):
    call = [*COMMAND, "learn", "-", *map(str, arguments)]
    return subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def send(process, *lines, answers=0):
    process.stdin.write("".join(lines))
    process.stdin.flush()
    return [process.stdout.readline() for _ in range(answers)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The lines of predictions and the model's bytes, from one run on a file."""
    folder = tmp_path_factory.mktemp("whole")
    (folder / "log").write_text(HEADER + "".join(ROWS))
    done = run("learn", folder / "log", "--out", "-", "--save", folder / "m")
    return done.stdout.splitlines(keepends=True), (folder / "m").read_bytes()


def test_after_the_layout_each_row_is_answered_as_in_a_file_before_the_next(whole):
    with start() as process:
        lines = send(process, HEADER, *ROWS[:20], answers=21)
        for row in ROWS[20:]:
            lines += send(process, row, answers=1)
    assert process.returncode == 0
    assert lines == whole[0]


def test_no_row_waits_when_flags_give_the_layout(whole):
    with start(*LAYOUT) as process:
        assert send(process, HEADER, ROWS[0], answers=2) == whole[0][:2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_on_a_quiet_pipe_saves_and_resuming_gives_the_same_bits(number, whole, tmp_path):
    model, out = tmp_path / "m", tmp_path / "p"
    with start("--save", model, "--out", out) as process:
        # Half a line has arrived, which is no row.
        send(process, HEADER, *ROWS[:150], ROWS[150][:6])
        wait_until(lambda: out.exists() and out.read_text().count("\n") == 151)
        process.send_signal(number)
        assert process.wait() == -number
    assert sorted(tmp_path.iterdir()) == [model, out]
    assert out.read_text() == "".join(whole[0][:151])

    with start("--resume", model, "--save", model) as process:
        lines = send(process, ROWS[150], answers=2)[1:]
        lines += send(process, *ROWS[151:], answers=149)
    assert lines == whole[0][151:]
    assert model.read_bytes() == whole[1]


def test_a_signal_saves_in_the_middle_of_a_long_log(tmp_path):
    call = [*COMMAND, "learn", "plant", "--steps", "2e9", "--out", "p", "--save", "m"]
    with subprocess.Popen([*call, "--save-every", "0.05"], cwd=tmp_path) as process:
        wait_until((tmp_path / "m").exists)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert el.Forecaster.load(tmp_path / "m").rows == (tmp_path / "p").read_text().count("\n") - 1


def test_a_closed_output_saves(tmp_path):
    with start("--save", tmp_path / "m") as process:
        send(process, HEADER, *ROWS[:20], answers=21)
        process.stdout.close()
        send(process, ROWS[20])
        assert process.wait() == -signal.SIGPIPE
    assert el.Forecaster.load(tmp_path / "m").rows == 21


def test_a_periodic_checkpoint_outlasts_a_kill_and_a_grown_log_goes_on_from_it(whole, tmp_path):
    model = tmp_path / "m"
    with start("--save", model, "--save-every", "0.05") as process:
        send(process, HEADER, *ROWS[:120], answers=121)
        wait_until(lambda: model.exists() and el.Forecaster.load(model).rows == 120)
        process.kill()
    done = run("learn", "-", "--resume", model, "--save", model, stdin=HEADER + "".join(ROWS))
    assert "skipped 120 rows already learned" in done.stderr
    assert done.stdout.splitlines(keepends=True)[1:] == whole[0][121:]
    assert model.read_bytes() == whole[1]


def test_resuming_refuses_changed_columns_by_name(whole, tmp_path):
    (tmp_path / "m").write_bytes(whole[1])
    done = run("learn", "-", "--resume", tmp_path / "m", stdin="time,a,c\n300,1,2\n")
    assert done.returncode == 2
    assert 'it lacks "b"; it adds "c"' in done.stderr


def test_progress_shows_on_a_terminal():
    terminal, its_end = pty.openpty()
    call = [*COMMAND, "learn", "-", "--json"]
    with subprocess.Popen(call, stdin=subprocess.PIPE, stderr=its_end, text=True) as process:
        os.close(its_end)
        send(process, HEADER, *ROWS)
        shown = b""
        while b"\r300 rows" not in shown:
            shown += os.read(terminal, 4096)
    os.close(terminal)
    assert process.returncode == 0


def test_progress_stays_out_of_a_pipe():
    call = [*COMMAND, "learn", "plant", "--steps", "50000"]
    assert b"\r" not in subprocess.run(call, capture_output=True, check=True).stderr
