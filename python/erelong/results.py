"""What environments, evaluations and studies give back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["Claim", "Episodes", "Findings", "Lookahead", "Steps"]


@dataclass(frozen=True, eq=False, slots=True)
class Steps:
    """Transitions of an environment. Every array has a row for each."""

    #: Which copy of the environment made it.
    copies: "NDArray[Any]"
    xs: "NDArray[Any]"
    actions: "NDArray[Any]"
    #: The probability with which the action was chosen; 0 when that was not given.
    behaviour: "NDArray[Any]"
    #: The reward, and then the space's other signals.
    signals: "NDArray[Any]"
    #: Where an episode ended, its last observation.
    xs_next: "NDArray[Any]"
    #: Values of Ending.
    endings: "NDArray[Any]"

    @property
    def rewards(self) -> "NDArray[Any]":
        return self.signals[:, 0]

    def __len__(self) -> int:
        return len(self.actions)


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """The episodes of an evaluation. Every array has an entry for each."""

    returns: "NDArray[Any]"
    discounted_returns: "NDArray[Any]"
    lengths: "NDArray[Any]"
    #: False where the episode was cut short.
    terminated: "NDArray[Any]"
    #: The mean return, and its 95% interval.
    mean: float
    low: float
    high: float

    def __len__(self) -> int:
        return len(self.returns)

    def __repr__(self) -> str:
        return (
            f"mean return {self.mean:.4g} [{self.low:.4g}, {self.high:.4g}] in {len(self)} episodes"
        )


@dataclass(frozen=True, eq=False)
class Lookahead:
    """What a planner found. For several observations, each array has one more axis in front."""

    #: The successor features of each first action: shape (actions, entries of phi).
    psi: "NDArray[Any]"
    #: The value of each first action for the task.
    values: "NDArray[Any]"


@dataclass(frozen=True)
class Claim:
    """What a source says, beside what was measured."""

    source: str
    claim: str
    measured: str
    verdict: str


@dataclass(frozen=True, repr=False)
class Findings:
    """What came of a study."""

    figures: dict[str, float]
    claims: list[Claim]

    def __repr__(self) -> str:
        figures = [f"{name}: {value:.4g}" for name, value in self.figures.items()]
        claims = [f"{c.source}: {c.claim}\n  {c.measured} ({c.verdict})" for c in self.claims]
        return "\n".join(figures + claims)
