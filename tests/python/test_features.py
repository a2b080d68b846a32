import copy
import pickle

import numpy as np
import pytest

import erelong as el

LOW, HIGH = np.array([-1.2, -0.07]), np.array([0.6, 0.07])
XS = np.random.default_rng(0).uniform(LOW, HIGH, (50, 2)).astype(np.float32)
UNIT = (XS - LOW) / (HIGH - LOW)
MAPS = [
    el.FeatureMap(2),
    el.TileCoding(LOW, HIGH, tilings=4, tiles=[3, 5], bias=True),
    el.Fourier(LOW, HIGH, groups=el.all_groups(2, 1)),
    el.RadialBasis(LOW, HIGH, centres=3, normalise=True),
    el.TileCoding(LOW, HIGH, hash_size=16) + el.MemoryTraces(2, [3]),
]


def test_states_are_encoded_singly_or_in_rows():
    np.testing.assert_array_equal(el.OneHot(3).encode(1), [0, 1, 0])
    np.testing.assert_array_equal(el.OneHot(3).indexes([2, 0]), [[2], [0]])
    table = np.arange(6.0).reshape(3, 2)
    np.testing.assert_array_equal(el.FeatureTable(table).encode([2, 0]), table[[2, 0]])


def test_indexes_are_where_the_features_are_one():
    tiles = MAPS[1]
    assert (tiles.inputs, tiles.size, tiles.active) == (2, 4 * 4 * 6 + 1, 5)
    np.testing.assert_array_equal(tiles.indexes(XS).ravel(), np.nonzero(tiles.encode(XS))[1])


def test_whole_numbers_are_values_to_a_map_of_values():
    tiles = el.TileCoding(0, 4, tilings=1, tiles=4)
    np.testing.assert_array_equal(tiles.indexes([[0], [3], [9]]), [[0], [3], [3]])
    np.testing.assert_array_equal(tiles.indexes(2), [2])


def test_fourier_and_radial_features_equal_their_formulas():
    grid = np.array([(i, j) for j in range(3) for i in range(3)])
    np.testing.assert_allclose(
        el.Fourier(LOW, HIGH, order=2).encode(XS), np.cos(np.pi * UNIT @ grid.T), atol=1e-6
    )
    squares = ((2 * UNIT[:, None] - grid) ** 2).sum(axis=2)
    np.testing.assert_allclose(
        el.RadialBasis(LOW, HIGH, centres=3, width=0.5).encode(XS), np.exp(-2 * squares), atol=1e-6
    )


def test_rows_are_one_stream_from_an_empty_memory():
    traces = el.MemoryTraces(2, time_scales=[len(XS)])
    means = XS.cumsum(axis=0, dtype=float) / np.arange(1, len(XS) + 1)[:, None]
    for _ in range(2):
        np.testing.assert_allclose(traces.encode(XS), np.hstack([XS, means]), atol=1e-6)


def test_a_number_in_a_sum_is_the_inputs_themselves():
    tiles = MAPS[1]
    np.testing.assert_array_equal((2 + tiles).encode(XS), np.hstack([XS, tiles.encode(XS)]))


@pytest.mark.parametrize("features", MAPS, ids=repr)
def test_a_pickled_map_has_the_same_type_and_bits(features):
    for twin in (pickle.loads(pickle.dumps(features)), copy.deepcopy(features)):
        assert type(twin) is type(features)
        np.testing.assert_array_equal(twin.encode(XS), features.encode(XS))
    assert features.encode(XS[:0]).shape == (0, features.size)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: el.TileCoding([0] * 30, [1] * 30), "smaller groups"),
        (lambda: el.TileCoding([0], [np.inf]), "bounded range"),
        (lambda: el.TileCoding(LOW, HIGH, tiles=2.5), "tiles holds floats"),
        (lambda: el.Fourier(LOW, HIGH, groups=[]), "groups is empty"),
        (lambda: el.OneHot(3).encode([0, 3]), r"x\[1\] is 3"),
        (lambda: el.OneHot(3) + "tiles", "give a feature map"),
        (lambda: el.OneHot(3) + 3.0, "give a feature map"),
        (lambda: MAPS[1].encode([[0, 0], [0, np.nan]]), r"x\[1\]\[1\] is nan"),
        (lambda: MAPS[1].encode(XS.T), "has 50 values"),
        (lambda: MAPS[2].indexes(XS), "call encode"),
    ],
)
def test_bad_input_is_refused_by_name(attempt, words):
    with pytest.raises(el.InputError, match=words):
        attempt()
