"""SFDQN and beam search as one would write them for speed in PyTorch.

All networks of a kind are stacked and run by one batched product, Adam is fused, the replay buffer
is made of tensors, and a search scores all its paths in one call for each step of depth.
"""

import copy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

import erelong as el


class Stacked(nn.Module):
    """`count` networks, each from an observation to actions × features."""

    def __init__(self, count: int, sizes: list[int], actions: int, tanh: bool, shared: bool):
        super().__init__()
        self.features, self.shared = sizes[-1], shared
        self.activate = torch.tanh_ if tanh else torch.relu_
        sizes = [*sizes[:-1], self.features * (actions + shared)]
        self.weights = [
            nn.Parameter((2 * torch.rand(count, rows, columns) - 1) / rows**0.5)
            for rows, columns in pairwise(sizes)
        ]
        self.biases = [nn.Parameter(torch.zeros(count, 1, columns)) for columns in sizes[1:]]
        # Plain lists are quicker to walk than these, which only register the parameters.
        self.registered = nn.ParameterList(self.weights + self.biases)

    def forward(self, x: Tensor) -> Tensor:
        x = x.expand(len(self.weights[0]), -1, -1)
        for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
            x = self.activate(torch.baddbmm(biases, x, weights))
        psi = torch.baddbmm(self.biases[-1], x, self.weights[-1])
        psi = psi.view(*x.shape[:2], -1, self.features)
        return psi[:, :, 1:] + psi[:, :, :1] if self.shared else psi


class Sfdqn:
    """Takes its sizes and rates from the settings of one of erelong's agents."""

    def __init__(self, env: el.Environment, agent: el.Agent, capacity: int):
        settings, space = agent.settings, env.space
        self.env, self.settings, self.steps = env, settings, 0
        self.tasks = torch.tensor(space.tasks, dtype=torch.float32)
        inputs, features = space.shape[0], self.tasks.shape[1]
        self.live = Stacked(
            len(self.tasks),
            [inputs, *[settings["width"]] * settings["layers"], features],
            space.actions,
            tanh=settings["activation"] == "tanh",
            shared=bool(settings["shared_head"]),
        )
        self.delayed = copy.deepcopy(self.live).requires_grad_(False)
        self.adam = torch.optim.AdamW(
            self.live.parameters(),
            lr=settings["step_size"],
            weight_decay=settings["weight_decay"],
            fused=True,
        )
        self.widths = [inputs, inputs, features, 1, 1]
        self.replay = np.zeros((capacity, sum(self.widths)), np.float32)
        self.rows = torch.from_numpy(self.replay)
        self.random = np.random.default_rng(0)
        self.x, self.episodes = env.reset(0), 0
        self.actions, self.discount = space.actions, space.discount

    def act(self) -> int:
        if self.random.random() < self.settings["epsilon"]:
            return int(self.random.integers(self.actions))
        with torch.inference_mode():
            task = self.tasks[self.episodes % len(self.tasks)]
            values = self.live.forward(torch.from_numpy(self.x)) @ task
            return int(values.argmax()) % self.actions

    def update(self) -> None:
        batch = self.rows[torch.randint(self.steps, (self.settings["batch"],))]
        x, x_next, phi, action, continuation = batch.split_with_sizes(self.widths, 1)
        shape = (len(self.tasks), len(batch), 1, phi.shape[1])
        with torch.no_grad():
            psi = self.live.forward(x_next)
            if self.settings["next_action"] == "gpi":
                values = (psi @ self.tasks.T).amax(0).permute(2, 0, 1)
            else:
                values = torch.bmm(psi.flatten(1, 2), self.tasks.unsqueeze(2)).view(psi.shape[:3])
            best = values.argmax(2)[..., None, None].expand(shape)
            psi_next = self.delayed.forward(x_next).gather(2, best).squeeze(2)
            target = torch.addcmul(phi, continuation, psi_next)
        taken = self.live.forward(x).gather(2, action.long().view(1, -1, 1, 1).expand(shape))
        self.adam.zero_grad()
        torch.autograd.backward(nn.functional.mse_loss(taken.squeeze(2), target))
        self.adam.step()
        if self.steps % self.settings["target_interval"] == 0:
            self.delayed.load_state_dict(self.live.state_dict())

    def train(self, steps: int) -> None:
        for _ in range(steps):
            action = self.act()
            step = self.env.step(action)
            ending = el.Ending(int(step.endings[0]))
            rest = (action, 0 if ending is el.Ending.terminates else self.discount)
            parts = (self.x[0], step.xs_next[0], step.signals[0, 1:], rest)
            np.concatenate(parts, out=self.replay[self.steps])
            self.x = self.env.observations
            self.steps += 1
            self.episodes += ending is not el.Ending.continues
            if self.steps >= self.settings["warmup"]:
                self.update()


def layers(sizes: list[int]) -> list[tuple[Tensor, Tensor]]:
    return [(torch.randn(m, n) / m**0.5, torch.zeros(n)) for m, n in pairwise(sizes)]


def through(network: list[tuple[Tensor, Tensor]], x: Tensor) -> Tensor:
    for weights, biases in network[:-1]:
        x = torch.addmm(biases, x, weights).relu_()
    weights, biases = network[-1]
    return torch.addmm(biases, x, weights)


class Sketch:
    """The quadratic law and the distances that erelong adds to its networks by default."""

    def __init__(self, inputs: int, actions: int, features: int):
        self.inputs = inputs
        (self.moves,) = layers([(inputs + 1) * (inputs + actions), inputs])
        (self.places,) = layers([(inputs + 1) * inputs, 4])
        self.centres = torch.randn(4, features, 1)
        self.slopes, self.levels = torch.randn(2, features, 1)

    def law(self, layer: tuple[Tensor, Tensor], x: Tensor) -> Tensor:
        """With the paths along the last dimension, where broadcasting is fastest."""
        x = x.T.contiguous()
        products = x[: self.inputs].clamp(-8, 8).unsqueeze(1) * x
        return torch.addmm(layer[1][:, None], layer[0].T, torch.cat([x, products.flatten(0, 1)]))

    def move(self, x: Tensor) -> Tensor:
        return self.law(self.moves, x).T

    def read(self, states: Tensor) -> Tensor:
        gaps = self.law(self.places, states).unsqueeze(1) - self.centres
        return torch.addcmul(self.levels, gaps.square_().sum(0).add_(1e-4).sqrt_(), self.slopes).T


class BeamSearch:
    """A residual model and a network for φ. Each first action keeps its `beam` best paths.

    It does not merge paths, which would cost it more time.
    """

    def __init__(self, inputs: int, actions: int, hidden: list[int], task: Tensor, discount: float):
        self.model = layers([inputs + actions, *hidden, inputs])
        self.head = layers([inputs, *hidden, len(task)])
        self.actions, self.task, self.discount = actions, task, discount
        self.one_hot = torch.eye(actions)
        self.sketch: Sketch | None = None

    def expand(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Where every action leads from each state, and its reward."""
        each = states.repeat_interleave(self.actions, 0)
        inputs = torch.cat([each, self.one_hot.repeat(len(states), 1)], 1)
        moves = through(self.model, inputs)
        if self.sketch:
            moves.add_(self.sketch.move(inputs))
        arrived = each.add_(moves, alpha=0.2)
        phi = through(self.head, arrived)
        if self.sketch:
            phi.add_(self.sketch.read(arrived))
        return arrived, phi @ self.task

    @torch.inference_mode()
    def decide(self, x: np.ndarray, depth: int, beam: int) -> int:
        states, values = self.expand(torch.from_numpy(x).view(1, -1))
        width = states.shape[1]
        for level in range(1, depth):
            states, rewards = self.expand(states)
            values = values.view(-1, 1).add(
                rewards.view(-1, self.actions), alpha=self.discount**level
            )
            if level + 1 < depth:
                values, kept = values.view(self.actions, -1).topk(beam, sorted=False)
                index = kept.unsqueeze(2).expand(-1, -1, width)
                states = states.view(self.actions, -1, width).gather(1, index).view(-1, width)
        return int(values.view(self.actions, -1).amax(1).argmax())
