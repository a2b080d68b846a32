"""The baselines: actor-critic and Algorithm 1 in the maze, as one jitted JAX scan each.

Chance is drawn for the whole scan beforehand, a move is one look-up, a step touches only the rows
of the active tiles, and the state is donated so that weights are updated in place. All is in single
precision, where erelong's agents work in double.
"""

from collections.abc import Callable
from dataclasses import dataclass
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


def add(table: Array, rows: Array, amount: Array, scatter: bool) -> Array:
    """Which of the two ways is faster depends on the size of the table."""
    if scatter:
        return table.at[rows].add(
            amount, unique_indices=True, indices_are_sorted=True, mode="promise_in_bounds"
        )
    for i in range(len(OFFSETS)):
        row = jax.lax.dynamic_index_in_dim(table, rows[i], keepdims=False)
        table = jax.lax.dynamic_update_index_in_dim(table, row + amount, rows[i], 0)
    return table


def learner(
    maze: Maze, settings: dict[str, float], steps: int, scatter: bool
) -> tuple[Callable[[], State], Callable[[State, Array], State]]:
    """Algorithm 1 where the settings have a step for the gradient, and else actor-critic.

    The last entry of the state counts the goals reached.
    """
    rates = {name: value / len(OFFSETS) for name, value in settings.items()}
    bootstraps = "gradient_step_size" in rates
    shape = (maze.features, ACTIONS)

    def start() -> State:
        eta = jnp.zeros((maze.features, *shape) if bootstraps else ())
        return jnp.zeros(shape), jnp.zeros(maze.features), eta, *map(jnp.int32, (0, 0, 0))

    def total(table: Array, rows: Array) -> Array:
        return table.at[rows].get(mode="promise_in_bounds").sum(0)

    def step(state: State, chance: State) -> tuple[State, None]:
        theta, w, eta, cell, age, goals = state
        noise, turn, restart = chance
        x = maze.tiles[cell]
        preferences = total(theta, x)
        action = jnp.argmax(preferences + noise)
        arrival = maze.moves[cell, (action + turn) % ACTIONS]
        x_next = maze.tiles[arrival]
        won = arrival == maze.goal
        gamma = jnp.where(won, 0, DISCOUNT)
        delta = won + gamma * total(w, x_next) - total(w, x)
        w = add(w, x, rates["critic_step_size"] * delta, scatter)
        push = delta * (jax.nn.one_hot(action, ACTIONS) - jax.nn.softmax(preferences))
        if bootstraps:
            answer = total(eta, x)
            error = add(gamma * total(eta, x_next) - answer, x, push, scatter)
            change = rates["gradient_step_size"] * error
            eta = add(eta, x, change, scatter)
            theta += rates["step_size"] * (answer + len(OFFSETS) * change)
        else:
            theta = add(theta, x, rates["step_size"] * push, scatter)
        over = won | (age + 1 == TIME_LIMIT)
        cell, age = jnp.where(over, restart, arrival), jnp.where(over, 0, age + 1)
        return (theta, w, eta, cell, age, goals + won), None

    def run(state: State, key: Array) -> State:
        keys = jax.random.split(key, 3)
        luck = jax.random.uniform(keys[0], (steps,))
        turns = jnp.where(luck < SLIP, 1 + (luck * 3 / SLIP).astype(jnp.int32), 0)
        starts = jax.random.randint(keys[1], (steps,), 0, len(maze.moves) - 1)
        noise = jax.random.gumbel(keys[2], (steps, ACTIONS))
        final: State = jax.lax.scan(step, state, (noise, turns, starts + (starts >= maze.goal)))[0]
        return final

    return start, jax.jit(run, donate_argnums=0)
