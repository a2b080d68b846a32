"""The package as it is installed: errors, stubs, command, libraries and examples."""

import errno
import importlib.metadata
import os
import re
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import safetensors.numpy

import erelong as el

ROOT = Path(__file__).parents[2]
COMMAND = Path(sysconfig.get_path("scripts")) / "erelong"


def run(*arguments, cwd=None):
    result = subprocess.run(arguments, capture_output=True, text=True, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_every_version_agrees():
    assert importlib.metadata.version("erelong") == el.__version__
    assert el.__version__ in run(COMMAND, "--version")
    assert el.__version__ in run(sys.executable, "-m", "erelong", "--version")


def test_the_command_starts_without_numpy():
    run(sys.executable, "-c", "import sys, erelong.__main__; assert 'numpy' not in sys.modules")


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([COMMAND, "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")


def test_the_extension_needs_only_the_compilers_libraries():
    needed = re.findall(r"NEEDED\s+(\S+?)\.so", run("objdump", "-p", el._core.__file__))
    own = r"lib(c|m|dl|pthread|gcc_s|stdc\+\+|g?omp)|ld-linux.*"
    assert needed
    assert [name for name in needed if not re.fullmatch(own, name)] == []


def test_errors_are_also_pythons_own(tmp_path):
    with pytest.raises(ValueError, match="states is 0") as bad:
        el.OneHot(0)
    with pytest.raises(FileNotFoundError, match="absent") as missing:
        el.Horde.load(tmp_path / "absent")
    with pytest.raises(OSError, match="Is a directory") as unreadable:
        el.Horde.load(tmp_path)
    assert type(bad.value) is el.InputError
    assert isinstance(missing.value, el.FileError)
    assert (type(unreadable.value), unreadable.value.errno) == (el.FileError, errno.EISDIR)


def test_safetensors_opens_a_checkpoint(tmp_path):
    state = el.FeatureTable([[1, 2, 3], [4, 5, 6]]).__getstate__()
    (tmp_path / "m").write_bytes(state)
    with safetensors.safe_open(tmp_path / "m", "numpy") as file:
        assert file.metadata()["erelong.format_version"] == "1"
        assert file.get_tensor("0.rows").tolist() == [[1, 2, 3], [4, 5, 6]]
    with pytest.raises(el.CheckpointError, match="cut short"):
        el.FeatureMap.__new__(el.FeatureMap).__setstate__(state[:-1])


def test_mypy_accepts_good_use_and_finds_bad(tmp_path):
    # In strict mode, an ignore that is not needed is itself an error.
    (tmp_path / "use.py").write_text("""
import numpy as np
import erelong as el

tiles = el.TileCoding([0, 0], np.ones(2), tilings=4) + el.Fourier([0, 0], [1, 1])
horde = el.Horde([el.Gvf("q", cumulant=el.signal(0) * 2, continuation=0.9)], features=tiles)
total: float = horde.learn(np.zeros(2), [1.0], np.ones(2)).sum() + tiles.encode([0, 0])[0]
error: ValueError = el.InputError()
size: str = tiles.size  # type: ignore[assignment]
el.OneHot("four")  # type: ignore[arg-type]
el.questions.fading_average("q", 1, "far")  # type: ignore[arg-type]
""")
    run(sys.executable, "-m", "mypy", "--strict", "use.py", cwd=tmp_path)


def test_the_umbrella_header_includes_every_public_header():
    include = ROOT / "include"
    paths = (path for path in include.glob("erelong/*/*.h") if path.parent.name != "cli")
    headers = {path.relative_to(include).as_posix() for path in paths}
    assert (
        set(re.findall(r'#include "(.*)"', (include / "erelong/erelong.h").read_text())) == headers
    )


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs(example, tmp_path):
    printed = run(sys.executable, example, cwd=tmp_path)
    assert printed
    if example.name == "cartpole.py":
        assert float(re.search(r"mean return (\S+)", printed)[1]) >= 450
        # From rest, the pole falls after nine pushes to the right.
        assert 6 < float(re.search(r"pushed right, from rest: (\S+)", printed)[1]) < 12
