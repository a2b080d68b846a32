"""Times the deep part against PyTorch, on Reacher and on one thread. Times are CPU seconds."""

import importlib.util
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
import torch
import torch_peers

import erelong as el
from erelong.gymnasium import Env

ROUNDS = 5
WARMUP = 64
DEPTH, BEAM = 6, 4

# Those of Barreto et al. 2017.
PUBLISHED: dict[str, Any] = {
    "width": 256,
    "activation": "tanh",
    "shared_head": 0,
    "standardize": 0,
    "clip": 0,
    "weight_decay": 0,
    "target_interval": 1000,
    "next_action": "gpi",
}

# Does a job so many times.
Job = Callable[[int], object]


def race(jobs: Sequence[Job], count: int) -> list[float]:
    """The jobs take turns. Gives the microseconds for one repetition in each one's median round."""
    for job in jobs:
        job(WARMUP)
    rounds = []
    for job in [*jobs] * ROUNDS:
        start = time.process_time()
        job(count)
        rounds.append((time.process_time() - start) / count * 1e6)
    return [statistics.median(rounds[i :: len(jobs)]) for i in range(len(jobs))]


class VectorReward(Env):
    """Reacher as MO-Gymnasium would give it."""

    def __init__(self) -> None:
        super().__init__("reacher")
        self.reward_dim = self.environment.space.signals["phi"]
        self.reward_space = gymnasium.spaces.Box(-1, 0, (self.reward_dim,))

    def step(self, action: Any) -> Any:
        observation, _, terminated, truncated, info = super().step(action)
        return observation, info["phi"], terminated, truncated, info


def morl_gpi(settings: dict[str, Any]) -> Job:
    """GPI-LS at its lightest: one network, one update a step, and no model.

    Its prioritised replay stays on, since release 1.3 fails without it.
    """
    env = VectorReward()
    space = env.environment.space
    agent = importlib.import_module("morl_baselines.multi_policy.gpi_pd.gpi_pd").GPIPD(
        env,
        net_arch=[settings["width"]] * settings["layers"],
        num_nets=1,
        batch_size=settings["batch"],
        gradient_updates=1,
        learning_starts=settings["warmup"],
        initial_epsilon=settings["epsilon"],
        gamma=space.discount,
        dyna=False,
        gpi_pd=False,
        drop_rate=0,
        layer_norm=False,
        log=False,
        device="cpu",
    )
    tasks = list(space.tasks)
    return lambda steps: agent.train_iteration(steps, tasks[0], tasks, reset_num_timesteps=False)


def training(steps: int, with_morl: bool, **settings: Any) -> list[float]:
    run = el.train("sfdqn", "reacher", 0, **settings)
    peer = torch_peers.Sfdqn(el.make("reacher"), run.agent, WARMUP + ROUNDS * steps)
    jobs: list[Job] = [run.train, peer.train]
    return race([*jobs, morl_gpi(run.agent.settings)] if with_morl else jobs, steps)


def deciding(decisions: int, **settings: Any) -> list[float]:
    """Both decide in states that random actions reach. Only our time depends on the weights."""
    agent = el.train("dynamic-sf", "reacher", 500, depth=DEPTH, beam=BEAM, **settings).agent
    space, task = agent.space, agent.space.test_tasks[0]
    xs = np.array(el.make("reacher").sample(max(decisions, WARMUP)).xs)
    policy = agent.policy(task)
    hidden = [agent.settings["width"]] * agent.settings["layers"]
    weights = torch.tensor(task, dtype=torch.float32)
    peer = torch_peers.BeamSearch(space.shape[0], space.actions, hidden, weights, space.discount)
    if agent.settings["sketch"]:
        peer.sketch = torch_peers.Sketch(space.shape[0], space.actions, len(task))
    return race(
        [
            lambda count: [policy.act(x) for x in xs[:count]],
            lambda count: [peer.decide(x, DEPTH, BEAM) for x in xs[:count]],
        ],
        decisions,
    )


def print_row(name: str, times: Sequence[float]) -> None:
    ours, peer, *others = times
    morl = f"{others[0]:,.0f}" if others else ""
    print(f"| {name} | {ours:,.0f} | {peer:,.0f} | {peer / ours:.1f}× | {morl} |", flush=True)


def main() -> None:
    torch.set_num_threads(1)
    with_morl = importlib.util.find_spec("morl_baselines") is not None
    print("| Job on Reacher | erelong, µs | PyTorch, µs | Ratio | morl-baselines, µs |")
    print("|---|--:|--:|--:|--:|")
    print_row("A step of SFDQN, four networks of 2 × 64", training(300, with_morl))
    print_row("The same with `next_action=gpi`", training(200, False, next_action="gpi"))
    print_row("The published sizes, 2 × 256", training(60, with_morl, **PUBLISHED))
    print_row(f"A decision, depth {DEPTH} and beam {BEAM}, networks alone", deciding(100, sketch=0))
    print_row("The same with the default sketch, on both sides", deciding(100))
    if not with_morl:
        print("\nmorl-baselines is not installed.")


if __name__ == "__main__":
    main()
