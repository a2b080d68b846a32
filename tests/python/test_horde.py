import copy
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import erelong as el

FEATURES, SIGNALS, STEPS = 50, 3, 120
GVFS = [el.Gvf(f"q{i}", cumulant=el.signal(i), continuation=0.95) for i in range(SIGNALS)]


def make(**options):
    return el.Horde(GVFS, features=FEATURES, rule=el.Td(step_size=0.02, trace_decay=0.9), **options)


def stream(steps=STEPS):
    random = np.random.default_rng(0)
    xs = np.argsort(random.random((steps + 1, FEATURES)))[:, :4]
    return xs, random.standard_normal((steps, SIGNALS))


def densely(xs):
    return np.eye(FEATURES)[xs].sum(axis=1)


def test_td_is_the_textbook_algorithm_and_predicts_before_it_updates():
    xs, signals = stream()
    dense = densely(xs)
    weights, trace, expected = np.zeros((FEATURES, SIGNALS)), np.zeros(FEATURES), []
    for x, cumulant, x_next in zip(dense, signals, dense[1:], strict=False):
        expected.append(x @ weights)
        trace = 0.95 * 0.9 * trace + x
        weights += 0.02 * np.outer(trace, cumulant + 0.95 * x_next @ weights - x @ weights)

    horde = make()
    one_by_one = [horde.learn(xs[t], signals[t], xs[t + 1]) for t in range(STEPS)]
    np.testing.assert_allclose(one_by_one, expected, atol=1e-5)
    np.testing.assert_array_equal(make().replay(xs, signals), one_by_one)
    np.testing.assert_allclose(horde.predict(xs), dense @ weights, atol=1e-5)
    np.testing.assert_allclose(horde.weights("q1"), weights[:, 1:2], atol=1e-5)


@pytest.mark.parametrize(
    "spelled",
    [
        lambda xs: xs.astype(np.uint8),
        lambda xs: xs.astype(">i4"),
        lambda xs: xs.tolist(),
        np.asfortranarray,
        densely,
        lambda xs: densely(xs).astype(bool),
        lambda xs: np.repeat(densely(xs), 2, axis=1).astype(np.float32)[:, ::2],
        lambda xs: pd.DataFrame(densely(xs)),
        lambda xs: scipy.sparse.csc_array(densely(xs)),
        lambda xs: el.Sparse(np.hstack([xs, xs]), np.full((len(xs), 8), 0.5)),
    ],
)
def test_every_spelling_of_the_features_learns_the_same(spelled):
    xs, signals = stream()
    expected = make().replay(xs, signals)
    np.testing.assert_allclose(make().replay(spelled(xs), signals), expected, atol=1e-5)


def test_rows_of_indexes_may_differ_in_length():
    xs = [[1, 2], [], [7], [1, 2, 3], [2]]
    dense = np.array([np.eye(FEATURES)[np.array(x, int)].sum(axis=0) for x in xs])
    signals = np.ones((4, SIGNALS))
    expected = make().replay(dense, signals)
    assert expected[-1, 0] > 0
    np.testing.assert_allclose(make().replay(xs, signals), expected, atol=1e-6)
    horde = make()
    np.testing.assert_allclose(list(map(horde.learn, xs, signals, xs[1:])), expected, atol=1e-6)


def test_named_signals_are_matched_by_name_and_frames_come_back_as_frames():
    xs, signals = stream()
    frame = pd.DataFrame(signals, columns=["a", "b", "c"], index=range(10, 10 + STEPS))
    expected = make().replay(xs, signals)
    result = make(signals=["a", "b", "c"]).replay(xs, frame[["c", "a", "b"]])
    pd.testing.assert_frame_equal(result, pd.DataFrame(expected, frame.index, ["q0", "q1", "q2"]))

    horde = make(signals={"pair": 2, "last": 1})
    for t in range(STEPS):
        last = horde.learn(xs[t], {"last": signals[t, 2], "pair": signals[t, :2]}, xs[t + 1])
    np.testing.assert_array_equal(last, expected[-1])


@pytest.mark.parametrize(("ending", "expected"), [("terminates", 1), ("truncated", 1 + 0.5 * 8)])
def test_truncation_bootstraps_and_termination_does_not(ending, expected):
    horde = el.Horde([el.Gvf("v", 1, 0.5)], el.OneHot(3), el.Td(1, 1))
    horde.set_weights("v", [0, 8, 0])
    horde.learn(0, None, 1, ending=el.Ending[ending])
    horde.learn(2, None, 2)
    np.testing.assert_array_equal(horde.weights("v").ravel(), [expected, 8, 1])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda h: h.learn([FEATURES], [0, 0, 0], [1]), "x"),
        (lambda h: h.learn([-1], [0, 0, 0], [1]), "-1"),
        (lambda h: h.learn([2**32 + 1], [0, 0, 0], [1]), "out of range"),
        (lambda h: h.learn(np.zeros(3), [0, 0, 0], [1]), "50"),
        (lambda h: h.learn([1], [0, 0, 0], np.full(FEATURES, np.nan)), "x_next"),
        (lambda h: h.learn([1], [0, 0], [1]), "signals has 2"),
        (lambda h: h.learn([1], ["a", "b", "c"], [1]), "real numbers"),
        (lambda h: h.learn([[1], [2]], [0, 0, 0], [1]), "one observation"),
        (lambda h: h.learn([1], np.zeros((3, 1)), [1]), "shape"),
        (lambda h: h.replay([[1], [2]], np.zeros((2, 3))), "xs must have 3"),
        (lambda h: h.replay([[1], [2], [99]], np.zeros((2, 3))), "transition 1"),
        (lambda h: h.replay(np.zeros((2, 2, 2)), np.zeros((1, 3))), "shape"),
        (lambda h: h.replay([[1], [2]], np.zeros((1, 3)), endings=[True]), "Ending"),
        (lambda h: h.replay([[1], [2]], np.zeros((1, 3)), actions=[0, 1]), "actions has length"),
        (lambda h: h.predict(np.zeros((2, 7))), "row 0"),
        (lambda h: h.remove("q9"), "q9"),
        (lambda h: h.add(["q9"]), "list of Gvf"),
    ],
)
def test_bad_input_is_a_value_error_that_changes_nothing(call, words):
    horde = make()
    horde.replay(*stream())
    before = pickle.dumps(horde)
    with pytest.raises(el.InputError, match=words):
        call(horde)
    assert pickle.dumps(horde) == before


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: el.Gvf("q", 1, 1.5), r"gvfs.q.continuation is 1.5; it must lie in \[0, 1\]"),
        (lambda: el.Gvf("q", "1 +", 0), "at its end"),
        (lambda: el.Td(trace_decay=2), "td.trace_decay is 2"),
        (lambda: el.Td(step_size=float("nan")), "step_size"),
        (lambda: el.Td(stepsize=0.1), "step_size"),
        (lambda: el.Horde(GVFS, 0), "features"),
        (lambda: el.Horde(GVFS, 5, threads=-1), "threads"),
        (lambda: el.Horde(GVFS, 10_000, el.Lstd()), "limit of lstd"),
    ],
)
def test_a_bad_setting_is_refused_where_it_is_written(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_saved_horde_goes_on_with_the_same_bits(tmp_path):
    xs, signals = stream()
    horde = make()
    horde.replay(xs[:38], signals[:37])
    horde.save(tmp_path / "model")
    copies = [
        el.Horde.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(horde)),
        copy.copy(horde),
    ]
    expected = make().replay(xs, signals)[37:]
    for each in copies:
        np.testing.assert_array_equal(each.replay(xs[37:], signals[37:]), expected)
    assert "panels.0.own" in safetensors.numpy.load_file(tmp_path / "model")


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(place=st.floats(0, 1, exclude_max=True), cuts=st.booleans())
def test_a_cut_or_altered_file_is_refused(tmp_path_factory, place, cuts):
    path = tmp_path_factory.mktemp("saved") / "model"
    make().save(path)
    saved = bytearray(path.read_bytes())
    position = int(place * len(saved))
    saved[position] ^= 1
    path.write_bytes(saved[:position] if cuts else saved)
    with pytest.raises(el.CheckpointError):
        el.Horde.load(path)


def test_questions_and_rules_print_parse_and_pickle():
    cumulant = 1 - np.array([1.0, 2.0]) * el.signal("a b") / (el.next(el.value("q"))[0] >= 2)
    assert str(cumulant) == '1 - [1, 2] * signal("a b") / (next(value("q"))[0] >= 2)'
    gvf = el.Gvf("q", str(cumulant), 0.5, policy=[0.5, 0.5], action_values=True)
    assert repr(pickle.loads(pickle.dumps(gvf))) == repr(gvf)
    assert repr(pickle.loads(pickle.dumps(el.Td(0.1 / 3)))) == repr(el.Td(step_size=0.1 / 3))
    assert el.Td(np.float32(0.25)).step_size == 0.25
    with pytest.raises(TypeError, match="truth value"):
        bool(el.signal(0) > 1)


def test_a_second_thread_is_refused_while_a_replay_runs_and_ctrl_c_stops_it():
    """The replay would take minutes. It ends only because it lets this test's other thread run."""
    horde = el.Horde(GVFS, 1500, el.Lstd())
    xs = np.random.default_rng(0).integers(0, 1500, (500_001, 5))
    signals, refusals = np.ones((500_000, SIGNALS)), []

    def intrude():
        while not refusals:
            try:
                len(horde)
            except el.Error as error:
                refusals.append(str(error))
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=intrude, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        horde.replay(xs, signals)
    assert "another thread" in refusals[0]
    assert 0 < horde.steps < len(signals)


def test_each_named_signal_must_have_its_own_width():
    horde = el.Horde([el.Gvf("a", "u[1]", 0)], 1, signals={"u": 2, "v": 1})
    with pytest.raises(el.InputError, match='"u" has 1 numbers'):
        horde.learn([1.0], {"u": 1, "v": [100, 200]}, [1.0])
    with pytest.raises(el.InputError, match='"v" has 2 numbers'):
        horde.replay(np.ones((4, 1)), {"u": np.ones((3, 2)), "v": [1, 2]})


def test_a_masked_number_is_missing_and_not_learned():
    horde = el.Horde(GVFS[:1], 1)
    with pytest.warns(RuntimeWarning, match="frozen"):
        horde.replay(np.ones((4, 1)), np.ma.array([1, 10**6, 1], mask=[0, 1, 0]))
    assert 0 < horde.weights("q0") < 1


def test_a_frame_of_features_is_dense_whatever_its_types():
    dense = densely(stream()[0])
    expected = make().replay(dense, stream()[1])
    whole = pd.DataFrame(dense).astype(int)
    for frame in (whole, whole.astype({0: bool, 1: float, 2: "Int64"})):
        np.testing.assert_array_equal(make().replay(frame, stream()[1]), expected)


@pytest.mark.parametrize("xs", [[[True, False], [True]], [[[1], [2]], [[3]]]])
def test_uneven_rows_must_be_lists_of_indexes(xs):
    with pytest.raises(el.InputError, match="xs"):
        make().replay(xs, np.ones((1, SIGNALS)))


def test_short_spellings():
    horde = el.Horde(
        [el.Gvf("v", ["a", 2], 0.5, [1, 0])], el.OneHot(3), "td(step_size=1)", signals=["a"]
    )
    horde.learn(1, [4], None, ending=1, action=0, behaviour=1)
    np.testing.assert_array_equal(horde.predict([0, 1, 2]), [[0, 0], [4, 2], [0, 0]])
    a, b = el.signal(0) > 1, el.signal(1)
    assert str(el.concat(a & ~b, a | b)) == str(el.concat([el.minimum(a, 1 - b), el.maximum(a, b)]))


def test_a_shared_expression_is_saved_once():
    table = el.lookup(np.linspace(0, 1, 10_000), el.state())
    total = sum(el.signal(i) for i in range(100))
    horde = el.Horde([el.Gvf(str(i), i * table + total, 0.5) for i in range(200)], 2)
    saved = pickle.dumps(horde)
    assert len(saved) < 200_000
    assert repr(pickle.loads(saved).gvfs[7]) == repr(horde.gvfs[7])
    assert pickle.dumps(pickle.loads(saved)) == saved


def test_a_state_too_large_for_a_float_is_refused():
    horde = el.Horde([el.Gvf("v", el.state(), 0)], el.OneHot(2**24 + 2), el.Td())
    with pytest.raises(el.InputError, match="single precision"):
        horde.learn(2**24 + 1, None, 0)
