"""Our environments for Gymnasium. Importing this registers "erelong/Rooms-v0" and the rest."""

from typing import TYPE_CHECKING, Any

import numpy as np

from erelong import _catalog, _core
from erelong.errors import InputError

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = _catalog.import_gymnasium()

__all__ = ["Env"]


class Env(gymnasium.Env[Any, Any]):
    """One copy of an environment that `erelong.make` makes from `source` and `settings`.

    A step's `info` holds the signals other than the reward, such as "phi", by name.
    """

    def __init__(self, source: Any, render_mode: None = None, **settings: Any) -> None:
        self.environment = _core.make(source, 1, **settings)
        space = self.environment.space
        self.action_space = gymnasium.spaces.Discrete(space.actions)
        if space.states:
            self.observation_space = gymnasium.spaces.Discrete(space.states)
        else:
            low, high = (
                bound.astype(np.float32).reshape(space.shape) for bound in (space.low, space.high)
            )
            self.observation_space = gymnasium.spaces.Box(low, high)
        ends = np.cumsum([*space.signals.values()]).tolist()
        names = [*space.signals][1:]
        self._channels = dict(zip(names, map(slice, ends, ends[1:]), strict=True))
        self._under_way = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        observation = self.environment.reset(int(self.np_random.integers(2**63)))[0]
        self._under_way = True
        return self._plain(observation), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        # The native environment has restarted by itself, so its next step belongs to no episode.
        if not self._under_way:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset")
        step = self.environment.step(action)
        signals, ending = step.signals[0], _core.Ending(int(step.endings[0]))
        self._under_way = ending is _core.Ending.continues
        return (
            self._plain(step.xs_next[0]),
            float(signals[0]),
            ending is _core.Ending.terminates,
            ending is _core.Ending.truncated,
            {name: signals[where] for name, where in self._channels.items()},
        )

    @staticmethod
    def _plain(observation: Any) -> Any:
        return observation if observation.ndim else int(observation)


class _Registered(Env):
    """Gymnasium's TimeLimit ends its episodes, so that `max_episode_steps` works as usual."""

    def __init__(self, source: Any, render_mode: None = None, **settings: Any) -> None:
        if "time_limit" in settings:
            raise InputError("give gymnasium.make max_episode_steps, in place of time_limit")
        super().__init__(source, render_mode, time_limit=0, **settings)


def _register() -> None:
    ours = _core.catalog(deep=False)["environments"]
    limits = {name: about["settings"].get("time_limit") for name, about in ours.items()}
    if _catalog.is_installed("erelong_deep"):
        limits |= dict.fromkeys(_core._deep_environments)
    for name, limit in limits.items():
        identifier = f"erelong/{name.title().replace('-', '')}-v0"
        if identifier not in gymnasium.registry:
            entry = f"{__name__}:{'_Registered' if limit else 'Env'}"
            gymnasium.register(
                identifier, entry, max_episode_steps=limit or None, kwargs={"source": name}
            )


_register()
