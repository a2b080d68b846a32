"""Our environments for Gymnasium. Importing this registers "erelong/Rooms-v0" and the rest."""

from typing import TYPE_CHECKING, Any

import numpy as np

from erelong import _catalog, _core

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


def _register() -> None:
    deep = _core._deep_environments if _catalog.is_installed("erelong_deep") else []
    for name in [*_core.catalog(deep=False)["environments"], *deep]:
        identifier = f"erelong/{name.title().replace('-', '')}-v0"
        if identifier not in gymnasium.registry:
            gymnasium.register(identifier, f"{__name__}:Env", kwargs={"source": name})


_register()
