import numpy as np
import pytest

import erelong as el


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(9,), (9, 1), (9, 3)])
def test_step_returns_keep_the_shape_and_type(dtype, shape):
    random = np.random.default_rng(0)
    cumulants = random.normal(size=shape).astype(dtype)
    values = random.normal(size=(10, *shape[1:]))
    found = el.returns(cumulants, 0.5, values, steps=2)
    assert (found.shape, found.dtype) == (shape, dtype)
    expected = cumulants[:-1] + 0.5 * cumulants[1:] + 0.25 * values[2:]
    np.testing.assert_allclose(found[:-1], expected, atol=10 * np.finfo(dtype).eps)


def test_advantages_stop_at_both_kinds_of_ending():
    endings = [el.Ending.continues, el.Ending.truncated, el.Ending.terminates]
    found = el.returns(
        [1, 1, 1],
        [1, 0.5, 1],
        [1, 2, 3],
        values_next=[2, 10, 100],
        endings=endings,
        trace_decay=0.5,
        advantages=True,
    )
    np.testing.assert_array_equal(found, [2 + 0.5 * 4, 4, -2])


def test_ratios_are_cut_at_one_unless_told_otherwise():
    np.testing.assert_array_equal(el.returns([1, 1, 1], 1, ratios=[9, 3, 0.5]), [2.5, 1.5, 1])
    uncut = el.returns([1, 1, 1], 1, ratios=[9, 3, 0.5], max_ratio=np.inf)
    np.testing.assert_array_equal(uncut, [5.5, 1.5, 1])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"endings": [False, True]}, "Ending values"),
        ({"endings": [0, 3]}, r"endings\[1\] is 3"),
        ({"values": np.zeros((2, 3))}, "values has 3 columns"),
        ({"values": np.zeros((0, 2))}, "values is empty"),
        ({"values": np.zeros((2, 2))}, "last state"),
    ],
)
def test_bad_arrays_are_refused(keywords, message):
    with pytest.raises(el.InputError, match=message):
        el.returns(np.ones((2, 2)), 0.9, **keywords)
