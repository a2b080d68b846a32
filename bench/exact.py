"""Times the exact solver on MDPs of about 100,000 states, beside SciPy.

erelong starts from arrays of transitions, so its time includes checking them. SciPy is given the
finished matrix, and the faster of spsolve and BiCGSTAB counts. Times are CPU seconds.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

import erelong as el


class World(NamedTuple):
    """Arrays of shape (states, actions, outcomes). The last state is terminal."""

    targets: np.ndarray
    probabilities: np.ndarray
    rewards: np.ndarray
    factorisable: bool = True


def slippery(moves: np.ndarray, slip: float) -> World:
    """Each action makes its own move, or with probability `slip` any other. A step costs 1."""
    count = moves.shape[1]
    chances = np.where(np.eye(count), 1 - slip, slip / (count - 1))
    targets, probabilities, rewards = np.broadcast_arrays(moves[:, None, :], chances, -1.0)
    return World(targets, probabilities, rewards)


def grid(states: int, dimensions: int) -> World:
    shape = (round(states ** (1 / dimensions)),) * dimensions
    cells = np.indices(shape).reshape(dimensions, -1)
    steps = np.vstack([np.eye(dimensions, dtype=int), -np.eye(dimensions, dtype=int)])
    moves = [np.ravel_multi_index(cells + step[:, None], shape, mode="clip") for step in steps]
    return slippery(np.stack(moves, axis=1), 0.2)._replace(factorisable=dimensions < 3)


def random_graph(states: int) -> World:
    random = np.random.default_rng(0)
    shape = (states, 4, 4)
    chances = random.dirichlet(np.ones(4), shape[:2])
    return World(random.integers(states, size=shape), chances, random.normal(size=shape), False)


def erelong_solve(
    world: World, discount: float, policy: el.Signal | None
) -> tuple[np.ndarray, float]:
    states, actions, _ = np.indices(world.targets.shape).reshape(3, -1)
    start = time.process_time()
    mdp = el.FiniteMdp.from_transitions(
        states,
        actions,
        world.targets.ravel(),
        world.probabilities.ravel(),
        transition_signals={"reward": world.rewards.ravel()},
        terminal=[len(world.targets) - 1],
    )
    v = el.solve(mdp, el.Gvf("v", el.signal("reward"), discount, policy)).v
    return v, time.process_time() - start


def residual(world: World, discount: float, v: np.ndarray, combine: Callable[..., Any]) -> float:
    """The largest Bellman error, relative to the largest value."""
    q = (world.probabilities * (world.rewards + discount * v[world.targets])).sum(axis=2)
    return float(np.abs(combine(q, axis=1) - v)[:-1].max() / np.abs(v).max())


def scipy_solve(world: World, discount: float) -> str:
    """The best time of the solvers that reach a residual of 1e-12, and that solver's name."""
    size, actions, _ = world.targets.shape
    rows = np.indices(world.targets.shape)[0].ravel()
    moves = sparse.csc_array((world.probabilities.ravel() / actions, (rows, world.targets.ravel())))
    matrix = sparse.eye_array(size - 1, format="csc") - discount * moves[:-1, : size - 1]
    rewards = (world.probabilities * world.rewards).sum(axis=2).mean(axis=1)[:-1]
    solvers: dict[str, Callable[[], Any]] = {
        "bicgstab": lambda: linalg.bicgstab(matrix, rewards, rtol=1e-13, maxiter=2000)[0]
    }
    if world.factorisable:
        solvers["spsolve"] = lambda: linalg.spsolve(matrix, rewards, "MMD_AT_PLUS_A")
    times = []
    for name, solver in solvers.items():
        start = time.process_time()
        v = np.append(solver(), 0)
        if residual(world, discount, v, np.mean) < 1e-12:
            times.append((time.process_time() - start, name))
    return "{:.2f} ({})".format(*min(times)) if times else "failed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, default=100_000)
    states = parser.parse_args().states
    worlds = {
        "grid": (grid(states, 2), (0.99, 1)),
        "cube": (grid(states, 3), (0.99, 1)),
        "random graph": (random_graph(states), (0.99, 0.999999)),
        "chain": (grid(states, 1), (0.99999, 1)),
    }
    print("| MDP | Discount | SciPy | Values | Optimal values | Residual |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (world, discounts) in worlds.items():
        for discount in discounts:
            v, seconds = erelong_solve(world, discount, None)
            best, best_seconds = erelong_solve(world, discount, el.greedy())
            error = max(
                residual(world, discount, v, np.mean), residual(world, discount, best, np.max)
            )
            if not error < 1e-12:
                raise SystemExit(f"{name} at {discount}: the residual is {error}")
            print(
                f"| {name} | {discount} | {scipy_solve(world, discount)} | {seconds:.2f} "
                f"| {best_seconds:.2f} | {error:.0e} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
