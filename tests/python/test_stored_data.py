"""Files saved in each released format open, and go on as a model that was never saved does."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import erelong as el

SAMPLES = Path(__file__).parent / "samples"
SAVED_AFTER = 150


def make_horde():
    """Every rule, with updates pending, action values, a large constant and a map with memory."""
    features = el.TileCoding([-1], [1], tilings=2, tiles=2) + el.MemoryTraces(1, [4])
    horde = el.Horde([], features, signals=["level"], actions=2)
    rules = "td true_online_td swift_td lstd gtd tdrc emphatic_td retrace least_squares"
    for rule in rules.split():
        horde.add(el.Gvf(rule, el.signal("level"), 0.8), rule)
    reward = el.lookup(np.linspace(0, 1, 10), el.action()) + 0.1 * el.value("td")
    horde.add(el.Gvf("best", reward, 0.5, el.greedy()))
    return horde


def replay(horde, start, stop):
    xs = np.sin(0.3 * np.arange(start, stop + 1))[:, None]
    return horde.replay(xs, xs[1:], actions=np.arange(start, stop) % 2)


def rows(start, stop):
    times = np.arange(start, stop)
    return pd.DataFrame({"time": times, "level": np.sin(0.3 * times).round(3)})


QUESTIONS = ["avg level over 4", "total level over 8s", "time until level > 0.9 within 30"]


def test_a_horde_of_format_1():
    horde = el.Horde.load(SAMPLES / "horde-1.safetensors")
    expected = replay(make_horde(), 0, 200)[SAVED_AFTER:]
    # Other processors round differently.
    np.testing.assert_allclose(replay(horde, SAVED_AFTER, 200), expected, atol=1e-4)


def test_a_log_model_of_format_1():
    resumed = el.learn(rows(0, 200), resume=SAMPLES / "forecaster-1.safetensors").predictions
    expected = el.learn(rows(0, 200), QUESTIONS).predictions[SAVED_AFTER:]
    assert np.isfinite(expected).all(axis=None)
    np.testing.assert_allclose(resumed, expected, atol=1e-3)


def test_every_agent_has_a_sample():
    assert {path.stem for path in SAMPLES.glob("runs-1/*")} == set(el.catalog()["agents"])


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("runs-1/*")), ids=lambda path: path.stem)
def test_a_run_of_format_1_opens_whole_and_goes_on(path, tmp_path):
    run = el.Training.load(path)
    run.save(tmp_path / "again")
    np.testing.assert_equal(*map(safetensors.numpy.load_file, (tmp_path / "again", path)))
    run.train(50)
    assert run.steps == 120
