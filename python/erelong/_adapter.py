"""Describes a Gymnasium environment to the native loop, which then calls it directly."""

import ast
import copy
import inspect
import warnings
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from erelong import _core
from erelong._spaces import Layout, layout_of
from erelong.errors import InputError

Phi = Callable[[Any, int, Any], Any]

# Under any other wrapper, an environment's table may no longer say what it does.
_FAITHFUL_WRAPPERS = (
    gymnasium.wrappers.OrderEnforcing,
    gymnasium.wrappers.PassiveEnvChecker,
    gymnasium.wrappers.RecordEpisodeStatistics,
    gymnasium.wrappers.TimeLimit,
)
_WORDS = {"true": True, "false": False, "null": None}


@dataclass(frozen=True, eq=False)
class Link:
    """All that python/src/gymnasium.cpp reads."""

    name: str
    #: One environment for each copy, or one vector environment.
    envs: tuple[Any, ...]
    #: The value of an AutoresetMode; empty unless it is a vector environment.
    mode: str
    space: _core.Space
    layout: Layout
    first_action: int
    phi: Phi | None
    features: Any
    #: Whether the reward is a vector, which is phi unless there is a function.
    vector_reward: bool

    def rows(self, batch: Any) -> list[Any]:
        """Each copy's part of a vector environment's observations."""
        return list(gymnasium.vector.utils.iterate(self.envs[0].observation_space, batch))

    def restart(self, ended: Any) -> Any:
        """Resets some copies of a vector environment whose autoreset is disabled."""
        return self.envs[0].reset(options={"reset_mask": np.array(ended, bool)})

    def final(self, info: Any, index: int) -> Any:
        """The last observation of an episode, which same-step autoreset has replaced."""
        try:
            return info[index]["final_obs"] if isinstance(info, list) else info["final_obs"][index]
        except (LookupError, TypeError):
            raise InputError(
                'an episode ended under same-step autoreset, but info has no "final_obs"'
            ) from None

    def grid(self) -> Any:
        """The states of a toy-text world that are cells, else None."""
        world = self._tabled()
        shape = getattr(world, "shape", None) or np.asarray(getattr(world, "desc", 0)).shape
        if len(shape) != 2 or np.prod(shape) != self.space.states:
            return None
        return np.arange(self.space.states).reshape(shape)

    def mdp(self) -> _core.FiniteMdp | None:
        """A toy-text environment's table `P` as an MDP, else None."""
        world = self._tabled()
        if world is None:
            return None
        states, first = self.space.states, self.first_action
        outcomes = [
            (state, action, *outcome)
            for state in range(states)
            for action in range(self.space.actions)
            for outcome in world.P[state][first + action]
            if outcome[0] > 0
        ]
        source, action, chance, target, reward, ends = map(np.array, zip(*outcomes, strict=True))
        start = np.asarray(world.initial_state_distrib)
        terminal = _terminal_states(start > 0, source, target, ends.astype(bool))
        if terminal is None:
            return None
        signals = {"reward": reward}
        if self.phi is not None:
            rows = zip(source.tolist(), (first + action).tolist(), target.tolist(), strict=True)
            signals["phi"] = np.array([np.ravel(self.phi(*row)) for row in rows])
            if len(self.space.tasks):
                signals["reward"] = signals["phi"] @ self.space.tasks[0]
        return _core.FiniteMdp.from_transitions(
            *(source, action, target, chance),
            transition_signals=signals,
            terminal=terminal,
            start=start,
            features=_table_of(self.features, states),
        )

    def _tabled(self) -> Any:
        env = self.envs[0]
        while isinstance(env, _FAITHFUL_WRAPPERS):
            env = env.env
        # Taxi's table leaves out a passenger who changes their mind.
        is_whole = not getattr(env, "fickle_passenger", False) and not self.vector_reward
        is_tabled = hasattr(env, "P") and hasattr(env, "initial_state_distrib")
        return env if is_tabled and is_whole and self.layout.starts == [0] else None


def _table_of(features: Any, states: int) -> Any:
    if features is None or isinstance(features, _core.OneHot | int):
        return None
    return features.encode(np.arange(states))


def _terminal_states(alive: Any, source: Any, target: Any, ends: Any) -> Any:
    """`P` marks transitions, not states. None when entering a state only sometimes ends."""
    while not alive[reached := target[alive[source] & ~ends]].all():
        alive[reached] = True
    if alive[target[alive[source] & ends]].any():
        return None
    return np.unique(target[ends & ~alive[target]])


def link(
    source: Any,
    copies: int | None = None,
    /,
    *,
    time_limit: int | None = None,
    discount: float = 0.99,
    features: Any = None,
    tabular: bool | None = None,
    phi: Phi | None = None,
    tasks: Any = None,
    test_tasks: Any = None,
    **arguments: Any,
) -> Link:
    """`source` is an id, an environment, a vector environment, or a function that makes one."""
    if phi is not None and not callable(phi):
        raise InputError("phi must be a function of (observation, action, observation_next)")
    envs = _copies_of(source, copies, time_limit, arguments)
    env = envs[0]
    is_vector = isinstance(env, VectorEnv)
    actions = env.single_action_space if is_vector else env.action_space
    if not isinstance(actions, gymnasium.spaces.Discrete):
        raise InputError(f"{type(actions).__name__} actions are not supported; use Discrete")
    observations = env.single_observation_space if is_vector else env.observation_space
    if tabular is None and features is not None:
        reads_states = isinstance(features, _core.OneHot | _core.FeatureTable | _core.IndexTable)
        tabular = reads_states or isinstance(observations, gymnasium.spaces.Discrete)
    layout = layout_of(observations, None if tabular is None else bool(tabular))
    vector_reward, width = _measure_phi(env, int(actions.start), phi)
    if tasks is None and vector_reward:
        tasks = np.vstack([np.full(width, 1 / width), np.eye(width)])[width == 1 :]
    space = _core.Space(
        int(actions.n),
        signals={"reward": 1, "phi": width} if width else None,
        discount=discount,
        copies=env.num_envs if is_vector else len(envs),
        features=features,
        tasks=tasks,
        test_tasks=test_tasks,
        **layout.keywords,
    )
    name = env.spec.id if env.spec else type(env.unwrapped).__name__
    mode = _autoreset_mode(env) if is_vector else ""
    first = int(actions.start)
    made = Link(name, tuple(envs), mode, space, layout, first, phi, features, vector_reward)
    for each in envs[isinstance(source, gymnasium.Env | VectorEnv) :]:
        weakref.finalize(made, each.close)
    return made


def _copies_of(
    source: Any, copies: int | None, time_limit: int | None, arguments: dict[str, Any]
) -> list[Any]:
    if time_limit is not None and (time_limit < 0 or time_limit % 1):
        raise InputError(f"time_limit is {time_limit}; it must be a whole number, or 0 for none")
    if isinstance(source, str):
        if time_limit is not None:
            arguments = {"max_episode_steps": int(time_limit) or -1, **arguments}
        return [_make(source, arguments) for _ in range(copies or 1)]
    if arguments:
        known = [*inspect.signature(link).parameters][2:-1]
        raise InputError(
            f"{next(iter(arguments))} is not a setting of an environment that is already made; "
            f"those are {', '.join(known)}"
        )
    is_made = isinstance(source, gymnasium.Env | VectorEnv)
    first = source() if callable(source) and not is_made else source
    if isinstance(first, VectorEnv):
        if copies not in (None, first.num_envs):
            raise InputError(f"copies is {copies}, but the vector environment has {first.num_envs}")
        if time_limit is not None:
            raise InputError("a vector environment takes no time_limit; limit those inside it")
        return [first]
    if not isinstance(first, gymnasium.Env):
        raise InputError(
            f"{type(first).__name__} is not an environment; give a name, a path, a FiniteMdp, a "
            "Gymnasium environment, or a function that makes one"
        )
    envs = [first, *(_clone(first) if is_made else source() for _ in range((copies or 1) - 1))]
    if not time_limit:
        return envs
    return [gymnasium.wrappers.TimeLimit(env, int(time_limit)) for env in envs]


def _make(name: str, arguments: dict[str, Any]) -> Any:
    # Gymnasium's checker objects to a vector reward, and the native loop checks every step.
    try:
        return gymnasium.make(name, **{"disable_env_checker": True, **arguments})
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise InputError(f"cannot make {name}: {error}") from error


def _clone(env: Any) -> Any:
    try:
        return copy.deepcopy(env)
    except Exception as error:
        raise InputError(
            f"the environment cannot be copied ({error}); give a function that makes one"
        ) from error


def _autoreset_mode(env: Any) -> str:
    mode = getattr(env.unwrapped, "autoreset_mode", None) or env.metadata.get("autoreset_mode")
    if mode is None:
        warnings.warn(
            'the vector environment has no metadata["autoreset_mode"]; next-step is assumed',
            stacklevel=3,
        )
    return str(AutoresetMode(mode or AutoresetMode.NEXT_STEP).value)


def _measure_phi(env: Any, action: int, phi: Phi | None) -> tuple[bool, int]:
    """Whether the reward is a vector, and the width of phi. Only a step can tell, since a wrapper
    may have made a number of the reward that `reward_space` describes."""
    if phi is None and not hasattr(env.unwrapped, "reward_space"):
        return False, 0
    x = copy.deepcopy(env.reset(seed=0)[0])
    if isinstance(env, VectorEnv):
        x_next, rewards = env.step(np.full(env.num_envs, action))[:2]
        iterate = gymnasium.vector.utils.iterate
        x, x_next = (next(iterate(env.observation_space, batch)) for batch in (x, x_next))
        reward = rewards[0]
    else:
        x_next, reward = env.step(action)[:2]
    vector_reward = np.ndim(reward) > 0 and hasattr(env.unwrapped, "reward_space")
    if phi is not None:
        return vector_reward, max(np.size(phi(x, action, x_next)), 1)
    return vector_reward, np.size(reward) if vector_reward else 0


def link_from_text(name: str, copies: int, settings: dict[str, Any]) -> Link:
    return link(name, copies, **from_text(settings))


def from_text(settings: dict[str, Any]) -> dict[str, Any]:
    """A recipe's settings as keywords. They may come from a checkpoint, so none is run as code."""
    arguments = _parse_keywords(settings.pop("arguments"))
    if clashes := sorted(arguments.keys() & {*settings, "features", "phi"}):
        raise InputError(f"{clashes[0]} is a setting of its own, and not one of the arguments")
    for key in ("tasks", "test_tasks"):
        settings[key] = _parse_keywords(f"{key}={settings[key] or None}")[key]
    return settings | arguments


def as_text(settings: dict[str, Any]) -> dict[str, Any] | None:
    """The same settings for a recipe; None when text cannot hold them."""
    rest = dict(settings)
    if rest.pop("phi", None) is not None or rest.pop("features", None) is not None:
        return None
    numbers = rest.keys() & {"time_limit", "discount", "tabular"}
    text = {key: rest.pop(key) for key in numbers}
    for key in ("tasks", "test_tasks"):
        if (tasks := rest.pop(key, None)) is not None:
            text[key] = repr(tasks.tolist() if isinstance(tasks, np.ndarray) else tasks)
    text["arguments"] = ", ".join(f"{key}={value!r}" for key, value in rest.items())
    try:
        ast.literal_eval(repr([*rest.values()]))
        for key in text.keys() & {"tasks", "test_tasks"}:
            ast.literal_eval(text[key])
    except (SyntaxError, ValueError):
        return None
    return text


def _parse_keywords(text: str) -> dict[str, Any]:
    def value_of(node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return _WORDS.get(node.id, node.id)
        return ast.literal_eval(node)

    try:
        match ast.parse(f"call({text})", mode="eval").body:
            case ast.Call(func=ast.Name(), args=[], keywords=pairs) if all(p.arg for p in pairs):
                return {str(pair.arg): value_of(pair.value) for pair in pairs}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise InputError(
        f"cannot read {text!r}; write name=value with Python's literals, such as "
        "is_slippery=False, map_name='8x8'"
    )
