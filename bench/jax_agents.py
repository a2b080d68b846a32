"""The baselines: actor-critic and Algorithm 1 in the maze, as one jitted JAX scan each.

Chance is drawn for the whole scan beforehand, a move is one look-up, a step touches only the rows
of the active tiles, and the state is donated so that weights are updated in place. All is in single
precision, where erelong keeps the policy and the critic in double.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

ACTIONS = 4
SLIP = 0.1
DISCOUNT = 0.99
TIME_LIMIT = 200
GOAL = (29, 29)
TILE = 12
OFFSETS = ((0, 0), (6, 6), (0, 6))

# By default XLA compiles only a tiny loop as one kernel, and dispatches each operation of a larger.
ONE_KERNEL = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"

State = tuple[Array, ...]


@dataclass
class Maze:
    moves: Array
    tiles: Array
    goal: int
    features: int


def maze_of(grid: Any) -> Maze:
    """From the state in each cell, and -1 for a wall."""
    rows, columns = np.nonzero(grid >= 0)
    walled = np.pad(grid, 1, constant_values=-1)
    ahead = [walled[rows + 1 + i, columns + 1 + j] for i, j in ((-1, 0), (0, 1), (1, 0), (0, -1))]
    moves = np.stack([np.where(each < 0, grid[rows, columns], each) for each in ahead], 1)
    names = [
        (tiling * 100 + (rows + i) // TILE) * 100 + (columns + j) // TILE
        for tiling, (i, j) in enumerate(OFFSETS)
    ]
    distinct, tiles = np.unique(np.stack(names, 1), return_inverse=True)
    return Maze(jnp.asarray(moves), jnp.asarray(tiles), int(grid[GOAL]), len(distinct))


def row_of(table: Array, row: Array) -> Array:
    return jax.lax.dynamic_index_in_dim(table, row, keepdims=False, allow_negative_indices=False)


def total_by_rows(table: Array, rows: Array) -> Array:
    first, *others = (row_of(table, row) for row in rows)
    return sum(others, first)


def add_by_rows(table: Array, rows: Array, amount: Array) -> Array:
    for row in rows:
        table = jax.lax.dynamic_update_index_in_dim(
            table, row_of(table, row) + amount, row, 0, allow_negative_indices=False
        )
    return table


def total_at_once(table: Array, rows: Array) -> Array:
    return table.at[rows].get(mode="promise_in_bounds").sum(0)


def add_at_once(table: Array, rows: Array, amount: Array) -> Array:
    return table.at[rows].add(amount, unique_indices=True, mode="promise_in_bounds")


def learner(
    maze: Maze, settings: dict[str, float], steps: int, one_kernel: bool
) -> tuple[Callable[[], State], Callable[[State, Array], State]]:
    """Algorithm 1 where the settings have a step for the gradient, and else actor-critic.

    A step first applies the changes that the step before worked out. With every write before every
    read, XLA copies no table. The last entry of the state counts the goals reached.
    """
    # A scatter takes fewer operations, but XLA will not put one in a loop's single kernel.
    total, add = (total_by_rows, add_by_rows) if one_kernel else (total_at_once, add_at_once)
    rates = {name: value / len(OFFSETS) for name, value in settings.items()}
    bootstraps = "gradient_step_size" in rates
    shape = (maze.features, ACTIONS)

    def start() -> State:
        weights = (shape, maze.features, (maze.features, *shape) if bootstraps else ())
        changes = ((), shape if bootstraps else ACTIONS)
        tiles = jnp.zeros(len(OFFSETS), jnp.int32)
        return *map(jnp.zeros, weights + changes), tiles, *map(jnp.int32, (0, 0, 0))

    def step(state: State, chance: State) -> tuple[State, None]:
        theta, w, eta, delta, change, x, cell, age, goals = state
        w = add(w, x, rates["critic_step_size"] * delta)
        if bootstraps:
            eta = add(eta, x, rates["gradient_step_size"] * change)
            theta += rates["step_size"] * total(eta, x)
        else:
            theta = add(theta, x, rates["step_size"] * change)

        draw, turn, restart = chance
        x = row_of(maze.tiles, cell)
        policy = jax.nn.softmax(total(theta, x))
        action = sum(draw >= share for share in accumulate(policy[:-1]))
        arrival = row_of(maze.moves.ravel(), cell * ACTIONS + (action + turn) % ACTIONS)
        x_next = row_of(maze.tiles, arrival)
        won = arrival == maze.goal
        gamma = jnp.where(won, 0, DISCOUNT)
        delta = won + gamma * total(w, x_next) - total(w, x)
        change = delta * (jax.nn.one_hot(action, ACTIONS) - policy)
        if bootstraps:
            change = add(gamma * total(eta, x_next) - total(eta, x), x, change)
        over = won | (age + 1 == TIME_LIMIT)
        cell, age = jnp.where(over, restart, arrival), jnp.where(over, 0, age + 1)
        return (theta, w, eta, delta, change, x, cell, age, goals + won), None

    def run(state: State, key: Array) -> State:
        draws, luck = jax.random.uniform(key, (2, steps))
        turns = jnp.where(luck < SLIP, 1 + (luck * 3 / SLIP).astype(jnp.int32), 0)
        # The low digits of a number are as good as a new one.
        starts = (luck * 2**23).astype(jnp.int32) % (len(maze.moves) - 1)
        final: State = jax.lax.scan(step, state, (draws, turns, starts + (starts >= maze.goal)))[0]
        return final

    return start, jax.jit(run, donate_argnums=0)
