"""What an operator asks of a wiki's alerts, and the threshold that gives it."""

from dataclasses import dataclass
from enum import StrEnum
from math import ceil, sqrt
from typing import NamedTuple, Self

from vandalwatch.domain.errors import InvalidInputError

# A rate that allows fewer false alerts than this, or a precision of fewer alerts, would rest on luck.
_LEAST_FALSE_ALERTS, LEAST_ALERTS = 3, 10
_Z = 1.96  # For a 95% interval.

# Automoderator reverts by itself from 0.975. Tools like it get no score above the cap until a model has shown
# that precision there, on the wiki's own labelled edits.
SCORE_CAP, _UNCAPPED_PRECISION = 0.97, 0.975


class GoalKind(StrEnum):
    FALSE_ALERTS = "false_alerts"  # At most this share of the good ones is flagged.
    PRECISION = "precision"  # At least this share of the alerts is right.


@dataclass(frozen=True, slots=True)
class Goal:
    kind: GoalKind
    value: float

    def check(self) -> None:
        if self.kind is None or not 0 < self.value < 1:
            raise InvalidInputError("a goal needs a kind, and a share above 0% and below 100%")


@dataclass(frozen=True, slots=True, kw_only=True)
class Yield:
    """What one threshold does on labelled cases, which are not weighted."""

    threshold: float
    recall: float
    recall_low: float
    recall_high: float
    false_alert_rate: float
    precision: float | None


class Step(NamedTuple):
    """How many of each class reach a score."""

    score: float
    caught: int
    false_alerts: int


@dataclass(frozen=True, slots=True)
class CapState:
    """The labelled edits that score above the cap."""

    vandalism: int = 0
    good: int = 0
    lifted: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Tradeoff:
    """A model's alerts on labelled cases that it never learnt from. Steps are in falling order of score."""

    vandalism: int
    good: int
    steps: tuple[Step, ...]
    above_cap: Step | None = None  # Also counts the edits that raise no alert, such as trusted editors'.

    @property
    def cap(self) -> CapState:
        above = self.above_cap
        if above is None or not (cases := _alerts(above)):
            return CapState()
        lowest, _ = wilson_interval(above.caught / cases, cases)
        return CapState(above.caught, above.false_alerts, lowest >= _UNCAPPED_PRECISION)

    def meeting(self, goal: Goal) -> Yield:
        """The threshold that catches most."""
        if goal.kind is GoalKind.FALSE_ALERTS:
            if self.good * goal.value < _LEAST_FALSE_ALERTS:
                raise InvalidInputError(
                    f"it takes {ceil(_LEAST_FALSE_ALERTS / goal.value):,} good cases to measure so few "
                    f"false alerts, and there are {self.good:,}"
                )
            steps = [step for step in self.steps if step.false_alerts <= goal.value * self.good]
        else:
            steps = [step for step in self.steps if _alerts(step) >= LEAST_ALERTS]
            steps = [step for step in steps if step.caught >= goal.value * _alerts(step)]
        if not steps:
            raise InvalidInputError(
                f"no threshold meets that goal on {self.vandalism:,} vandal and {self.good:,} good cases"
            )
        return yield_at(steps[-1], self.vandalism, self.good)


def yield_at(step: Step, vandalism: int, good: int) -> Yield:
    recall = step.caught / vandalism
    low, high = wilson_interval(recall, vandalism)
    return Yield(
        threshold=step.score,
        recall=recall,
        recall_low=low,
        recall_high=high,
        false_alert_rate=step.false_alerts / good,
        precision=step.caught / _alerts(step) if _alerts(step) else None,
    )


def wilson_interval(share: float, cases: int) -> tuple[float, float]:
    spread = _Z**2 / cases
    middle, half = share + spread / 2, sqrt(spread * (share * (1 - share) + spread / 4))
    return max((middle - half) / (1 + spread), 0.0), min((middle + half) / (1 + spread), 1.0)


def _alerts(step: Step) -> int:
    return step.caught + step.false_alerts


@dataclass(frozen=True, slots=True)
class GoalState:
    """Without a `result`, `problem` says why, and the model keeps its own threshold."""

    goal: Goal
    result: Yield | None = None
    problem: str = ""

    @classmethod
    def of(cls, goal: Goal, measured: Tradeoff | None) -> Self:
        if measured is None:
            return cls(goal, problem="the model has not been measured on this wiki's labels")
        try:
            return cls(goal, measured.meeting(goal))
        except InvalidInputError as error:
            return cls(goal, problem=str(error))
