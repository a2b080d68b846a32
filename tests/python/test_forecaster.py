"""Logs from Python: `learn`, `predict` and a Forecaster that is fed a row at a time."""

import pickle
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import erelong as el
from erelong import _core

ASK = ["avg * over 4, 30s", 'avg flow over 8 if mode == "on"']


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    times = pd.date_range("2024-03-01", periods=400, freq="10s", name="stamp")
    flow = random.normal(size=400).cumsum()
    flow[[0, 50, 51]] = np.nan
    mode = pd.Categorical(np.where(np.arange(400) // 7 % 2 == 0, "on", "off"))
    return pd.DataFrame({"flow": flow, "heat": random.normal(size=400), "mode": mode}, index=times)


def test_a_frame_a_text_file_parquet_and_the_command_give_the_same_numbers(frame, tmp_path):
    log, out = tmp_path / "log.csv", tmp_path / "p"
    frame.to_csv(log)
    frame.to_parquet(tmp_path / "log.parquet")
    assert _core.main(["learn", str(log), "--ask", ASK[0], "--ask", ASK[1], "--out", str(out)]) == 0
    expected = pd.read_csv(out, dtype=str).map(float)
    for source in (frame, frame.reset_index(), log, str(tmp_path / "log.parquet")):
        found = el.learn(source, ASK)
        assert list(found.predictions) == list(expected) == found.names
        assert_array_equal(found.predictions, expected)
        assert found.summary["period_in_seconds"] == 10
    assert el.learn(frame).predictions.index.equals(frame.index)
    assert "than persistence" in str(found)


def test_awkward_frames_keep_their_rows_and_their_clock():
    frame = pd.DataFrame({0: [None, 1, None, 3], 1: [None, "a\nb", "c", None]}).convert_dtypes()
    frame.index = pd.to_timedelta([0, 2, 4, 6], unit="s")
    found = el.learn(frame, horizons=[1])
    assert found.names == ["0@1"]
    assert found.predictions.index.equals(frame.index)
    assert found.summary["period_in_seconds"] == 2
    zoned = pd.date_range("2024-03-31", periods=48, freq="h", tz="Europe/Berlin")
    found = el.learn(pd.Series(np.sin(np.arange(48)), index=zoned, name="a"))
    assert (found.summary["period_in_seconds"], found.summary["notes"]) == (3600, [])


def test_rows_one_at_a_time_give_the_numbers_of_one_call(frame):
    expected = el.learn(frame, ASK, extra=["bands", "surprise"]).predictions.to_numpy()
    forecaster = el.Forecaster(["flow", "heat"], ASK, categories=["mode"], clock=True)
    for t, (stamp, row) in enumerate(frame.iterrows()):
        given = [row, dict(row[::-1]), list(row)][t % 3]
        answers = forecaster.learn(given, [stamp, stamp.to_datetime64()][t % 2])
        assert_array_equal([*answers, *forecaster.bands.flat, *forecaster.surprise], expected[t])
        if t == 200:
            forecaster = pickle.loads(pickle.dumps(forecaster))


def test_resuming_on_a_grown_frame_answers_the_new_rows(frame, tmp_path):
    el.learn(frame[:150], ASK, save=tmp_path / "m")
    rest = el.learn(frame, resume=tmp_path / "m", report=tmp_path / "r.html")
    pd.testing.assert_frame_equal(rest.predictions, el.learn(frame, ASK).predictions[150:])
    assert "flow@30s" in (tmp_path / "r.html").read_text()


def test_models_pass_between_python_and_the_command(frame, tmp_path):
    model = tmp_path / "m"
    el.learn(frame, horizons=4, save=model)
    el.Forecaster.load(model).save(model)
    assert _core.main(["inspect", str(model)]) == 0
    assert el.learn(frame, resume=model).forecaster.rows == 800
    each = el.predict(model, frame).predictions
    mixed = el.predict(model, frame, {"net": "avg flow - 2 * heat over 4"}).predictions
    np.testing.assert_allclose(mixed.iloc[:, 0], each["flow@4"] - 2 * each["heat@4"], atol=1e-12)


def test_a_raw_gvf_is_a_question(frame):
    gvf = el.Gvf("raw", cumulant=el.next(el.signal("heat")), continuation=0.5)
    found = el.learn(frame, [gvf, "avg flow over 4"])
    assert found.names == ["raw", "flow@4"]
    assert np.isfinite(found.predictions["raw"].iloc[-1])


def test_missing_values_may_be_spelled_in_any_usual_way():
    forecaster = el.Forecaster(["a"], horizons=2)
    for missing in (None, np.nan, np.float32("nan"), pd.NA):
        assert np.isnan(forecaster.learn({"a": missing})).all()
    assert forecaster.learn({"a": np.True_}) == [1]


def test_bad_input_is_named_and_changes_nothing(frame, tmp_path):
    forecaster = el.Forecaster(["a", "b"])
    for row, message in [({"a": 1}, 'no "b"'), ([1], "1 numbers"), ({"a": 1, "b": "x"}, "b is")]:
        with pytest.raises(el.InputError, match=message):
            forecaster.learn(row)
    assert forecaster.rows == 0
    with pytest.raises(el.InputError, match='did you mean "horizons"'):
        el.learn(frame, horizon=4)
    with pytest.raises(el.InputError, match="a path or a DataFrame"):
        el.learn([1, 2])
    with pytest.raises(el.InputError, match="overwrite the log"):
        el.learn(tmp_path / "log.parquet", save=tmp_path / "log.parquet")


def test_without_pandas_the_predictions_are_an_array(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    predictions = el.learn("plant", steps=30).predictions
    assert (type(predictions), predictions.shape) == (np.ndarray, (30, 18))


def test_ctrl_c_saves_and_raises(tmp_path):
    code = (
        "import erelong; erelong.learn('plant', steps=2e9, collect=False, save='m', save_every=.1)"
    )
    call = [sys.executable, "-c", code]
    with subprocess.Popen(call, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "m").exists():
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.stderr.read()
    assert el.Forecaster.load(tmp_path / "m").rows > 0
