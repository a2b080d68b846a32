"""The erelong-deep distribution, as installed beside the core."""

import pickle
import shutil
import subprocess
import sys
import tomllib
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import erelong as el

erelong_deep = pytest.importorskip("erelong_deep")

ROOT = Path(__file__).parents[2]


def run_python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


def test_reacher_matches_dm_control_step_for_step(monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")
    with warnings.catch_warnings(action="ignore"):
        physics = pytest.importorskip("dm_control.suite.reacher").easy().physics
    targets = [(0.14, 0), (-0.14, 0), (0, 0.14), (0, -0.14)]
    env = el.make("reacher", time_limit=0)
    start = env.reset(3)[0].astype(float)
    with physics.reset_context():
        physics.data.qpos[:] = np.arctan2(start[2:4], start[:2])

    # Torques are held for a while, so that the wrist meets its limits. The two starts differ by
    # the rounding of an observation to floats, and nothing brings them back together.
    wrists = []
    for action in np.repeat(np.random.default_rng(0).integers(9, size=40), 25):
        step = env.step(int(action))
        physics.set_control(np.array(divmod(action, 3)) - 1)
        physics.step()
        angles, speeds = physics.data.qpos, physics.data.qvel
        seen = np.concatenate([np.cos(angles), np.sin(angles), speeds / 5])
        tip = physics.named.data.geom_xpos["finger", :2]
        np.testing.assert_allclose(step.xs_next[0], seen, atol=1e-6)
        np.testing.assert_allclose(
            -step.signals[0, 1:5], np.linalg.norm(tip - targets, axis=1), atol=1e-6
        )
        wrists.append(np.degrees(angles[1]))
    assert min(wrists) < -160
    assert max(wrists) > 160


def test_sfdqn_reaches_goals_that_it_never_trained_on():
    agent = el.train("sfdqn", "axes", 3000).agent
    untrained = el.Agent("sfdqn", "axes")
    for task in agent.space.test_tasks[:4]:
        ours, blind = (a.evaluate("axes", 20, task=task).mean for a in (agent, untrained))
        assert ours > blind / 2


def test_errors_keep_their_types_across_the_two_libraries():
    with pytest.raises(el.InputError, match="cpu, cuda or cuda:N"):
        el.Agent("sfdqn", "reacher", device="tpu")
    with pytest.raises(el.InputError, match=r"finds \d+ CUDA devices"):
        el.Agent("sfdqn", "reacher", device="cuda:99")


def test_learning_leaves_the_hosts_torch_alone_and_ignores_its_modes():
    torch = pytest.importorskip("torch")
    expected = pickle.dumps(el.train("sfdqn", "CartPole-v1", 100).agent)
    before = torch.get_num_threads(), torch.random.get_rng_state()
    for mode in (torch.no_grad(), torch.inference_mode(), torch.autocast("cpu")):
        with mode:
            assert pickle.dumps(el.train("sfdqn", "CartPole-v1", 100).agent) == expected
    assert torch.get_num_threads() == before[0]
    assert torch.equal(torch.random.get_rng_state(), before[1])


def test_the_core_needs_no_torch_and_says_how_to_get_the_deep_part():
    result = run_python(
        "import sys, erelong as el\n"
        "el.train('actor-critic', 'rooms', 10)\n"
        "assert 'torch' not in sys.modules\n"
        "sys.modules['erelong_deep'] = None\n"
        "el.train('sfdqn', 'rooms', 10)"
    )
    assert "InputError" in result.stderr
    assert "pip install . ./deep" in result.stderr


def test_a_deep_part_from_other_sources_is_refused(tmp_path):
    copy = tmp_path / "erelong_deep"
    shutil.copytree(Path(erelong_deep.__file__).parent, copy, ignore=shutil.ignore_patterns("*.so"))
    (copy / "headers.sha256").write_text("other")
    result = run_python("import erelong; erelong.make('reacher')", cwd=tmp_path)
    assert "built from different sources" in result.stderr


def test_the_two_distributions_have_one_version_and_run_on_what_they_build_on():
    deep = tomllib.loads((ROOT / "deep/pyproject.toml").read_text())
    assert deep["project"]["version"] == el.__version__
    core, *wheels = deep["project"]["dependencies"]
    assert core == f"erelong=={el.__version__}"
    assert set(wheels) <= set(deep["build-system"]["requires"])


def test_sfdqn_finds_exits_that_pay_once_under_a_long_horizon():
    lake = gym.make("FrozenLake-v1", desc=["GFFFG", "FSFHF", "FHFFF", "FFFFF"], is_slippery=False)
    env = el.make(lake, phi=lambda x, a, to: [to == 0, to == 4, 1], tasks=np.eye(3)[:2])
    run = el.train("sfdqn", env, 5000)
    assert [run.evaluate(3, task=task).mean for task in env.space.tasks] == [1, 1]
