"""Lays events out for the charts. Positions are percentages, so that a chart fits any width."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from vandalwatch.domain.blocks import Block
from vandalwatch.domain.users import UserEvent, UserReport


class Step(NamedTuple):
    """An event or an entry of the block log, with the user's score after it."""

    x: float
    timestamp: datetime
    score: float | None
    event: UserEvent | None
    block: Block | None


class Dot(NamedTuple):
    x: float
    event: UserEvent


def course(report: UserReport) -> list[Step]:
    """Evenly spaced, as a vandal's edits are seconds apart and their visits months."""
    steps = [Step(0, each.event.timestamp, each.user_score, each.event, None) for each in report.events]
    steps += [Step(0, block.timestamp, None, None, block) for block in report.blocks]
    steps.sort(key=lambda step: step.timestamp)
    return [step._replace(x=100 * (number + 0.5) / len(steps)) for number, step in enumerate(steps)]


def lanes(edits: Mapping[str, Sequence[UserEvent]], start: datetime, end: datetime) -> dict[str, list[Dot]]:
    """Each member's edits, true to time."""
    return {
        name: [
            Dot(100 * (each.timestamp - start) / (end - start) if end > start else 50, each) for each in own
        ]
        for name, own in edits.items()
    }
