"""How Gymnasium's observations become ours: the number of a state, or a vector."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from erelong.errors import InputError

# Whole-numbered observations are states up to the first count, and on request up to the second.
_STATES_BY_DEFAULT = 1 << 16
_MOST_STATES = 1 << 28
_COLOUR_CHANNELS = (1, 3, 4)


@dataclass(frozen=True)
class Layout:
    """What the native loop does with an observation, after `convert` if there is one."""

    convert: Callable[[Any], Any] | None
    #: The keywords of a Space.
    keywords: dict[str, Any]
    #: For a vector, the shape in which it arrives.
    shape: tuple[int, ...] = ()
    #: For a state, the least value and the number of values of each digit, highest digit first.
    starts: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)


def layout_of(space: spaces.Space[Any], tabular: bool | None) -> Layout:
    """Raises InputError, naming the kind of space, for one that has no fixed size."""
    leaves = list(_leaves(space))
    if isinstance(space, spaces.Discrete) and tabular is None:
        tabular = True
    if tabular is not False:
        digits = _digits(leaves, _MOST_STATES if tabular else _STATES_BY_DEFAULT)
        if digits is not None:
            return _numbered(space, *digits)
        if tabular:
            raise InputError(
                f"the observations of {space} cannot be states: they must be whole numbers, with "
                f"at most {_MOST_STATES} combinations"
            )
    if isinstance(space, spaces.Box):
        return _boxed(space)
    flat: Any = spaces.flatten_space(space)
    return Layout(partial(_flatten, space), _ranged(flat.shape, flat.low, flat.high), flat.shape)


def _leaves(space: spaces.Space[Any]) -> Iterator[spaces.Space[Any]]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            yield from _leaves(part)
    elif isinstance(
        space, spaces.Discrete | spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary
    ):
        yield space
    else:
        raise InputError(
            f"{type(space).__name__} observations are not supported; use Discrete, Box, "
            "MultiDiscrete, MultiBinary, or a Tuple or Dict of those"
        )


def _digits(leaves: list[Any], most: int) -> tuple[list[int], list[int]] | None:
    starts: list[int] = []
    counts: list[int] = []
    for leaf in leaves:
        if leaf.dtype.kind not in "iub":
            return None
        if isinstance(leaf, spaces.Box):
            low, high = leaf.low, leaf.high
        elif isinstance(leaf, spaces.MultiBinary):
            low, high = np.zeros(leaf.shape), np.ones(leaf.shape)
        else:
            count = leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec
            low, high = leaf.start, leaf.start + count - 1
        sizes = np.ravel(high).astype(float) - np.ravel(low) + 1
        if np.log2(sizes).sum() > math.log2(most) + 1:
            return None
        starts += [int(each) for each in np.ravel(low)]
        counts += [int(each) for each in sizes]
    return (starts, counts) if math.prod(counts) <= most else None


def _numbered(space: spaces.Space[Any], starts: list[int], counts: list[int]) -> Layout:
    is_row = isinstance(space, spaces.Tuple) and all(
        isinstance(part, spaces.Discrete) for part in space
    )
    is_nested = isinstance(space, spaces.Tuple | spaces.Dict) and not is_row
    convert = partial(_gather, space) if is_nested else None
    return Layout(convert, {"states": math.prod(counts)}, starts=starts, counts=counts)


def _boxed(box: spaces.Box) -> Layout:
    shape = box.shape
    if len(shape) == 3 and shape[2] in _COLOUR_CHANNELS and shape[2] < shape[0]:
        convert = partial(_channels_first, shape)
        low = convert(box.low)
        return Layout(convert, _ranged(low.shape, low, convert(box.high)), low.shape)
    if len(shape) == 2 and box.dtype == np.uint8:
        ours: tuple[int, ...] = (1, *shape)
    else:
        ours = shape if len(shape) == 3 else (math.prod(shape),)
    return Layout(None, _ranged(ours, box.low, box.high), shape)


def _ranged(shape: tuple[int, ...], low: Any, high: Any) -> dict[str, Any]:
    # Older environments write the largest float for a missing bound.
    far = float(np.finfo(np.float32).max)
    low, high = np.ravel(low).astype(float), np.ravel(high).astype(float)
    return {
        "shape": shape,
        "low": np.where(low <= -far, -np.inf, low),
        "high": np.where(high >= far, np.inf, high),
    }


def _channels_first(shape: tuple[int, ...], image: Any) -> Any:
    if np.shape(image) != shape:
        raise InputError(
            f"the environment's observation has shape {np.shape(image)}, but its space has {shape}"
        )
    return np.moveaxis(image, 2, 0)


def _parts(space: spaces.Space[Any], observation: Any) -> list[Any]:
    if isinstance(space, spaces.Dict):
        pairs = [(part, observation[key]) for key, part in space.items()]
    elif isinstance(space, spaces.Tuple):
        pairs = list(zip(space, observation, strict=True))
    elif isinstance(space, spaces.MultiBinary):
        # MO-Gymnasium's breakable-bottles-v0 puts counts there.
        return [np.asarray(observation) != 0]
    else:
        return [observation]
    return [leaf for pair in pairs for leaf in _parts(*pair)]


def _gather(space: spaces.Space[Any], observation: Any) -> Any:
    try:
        return np.concatenate(_parts(space, observation), axis=None)
    except (LookupError, TypeError, ValueError) as error:
        raise _misfit(space, observation) from error


def _flatten(space: spaces.Space[Any], observation: Any) -> Any:
    try:
        return spaces.flatten(space, observation)
    except (LookupError, TypeError, ValueError) as error:
        raise _misfit(space, observation) from error


def _misfit(space: spaces.Space[Any], observation: Any) -> InputError:
    return InputError(f"the environment's observation {observation!r} does not fit {space}")
