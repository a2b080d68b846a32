"""Seeded synthetic streams, so that every implementation learns from the same input."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indexes = NDArray[np.int32]

DISCOUNTS = (0.0, 0.8, 0.95, 0.9875)
TRACE_DECAY = 0.9


def sparse_features(steps: int, features: int, active: int, redrawn: float = 0.2) -> Indexes:
    """Like tile codes: one active feature in each of `active` groups, some redrawn at each step."""
    random = np.random.default_rng(1)
    edges = np.linspace(0, features, active + 1).astype(np.int32)
    rows = random.integers(edges[:-1], edges[1:], (steps + 1, active), dtype=np.int32)
    stays = random.random((steps, active)) >= redrawn
    for step in range(steps):
        rows[step + 1, stays[step]] = rows[step, stays[step]]
    return rows


def dense_features(steps: int, features: int) -> Floats:
    """Each row has a length of about 1."""
    rows = np.random.default_rng(2).standard_normal((steps + 1, features), dtype=np.float32)
    return rows / np.float32(np.sqrt(features))


def signals(steps: int, count: int) -> Floats:
    return np.random.default_rng(3).random((steps, count), dtype=np.float32)


def policies(count: int, actions: int) -> Floats:
    """A different distribution over the actions for each GVF."""
    return np.random.default_rng(4).dirichlet(np.full(actions, 8.0), count).astype(np.float32)


def uniform_actions(steps: int, actions: int) -> Indexes:
    return np.random.default_rng(5).integers(0, actions, steps, dtype=np.int32)
