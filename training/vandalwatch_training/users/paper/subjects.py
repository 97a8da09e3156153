"""Users as the paper sees them: their edits of articles, each with its title, categories and revert."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from vandalwatch.domain.edits import EditKey
from vandalwatch.domain.users import EventKind
from vandalwatch_training.users.histories import MinedAccount
from vandalwatch_training.users.umd import FIRST_EDITS, UmdUser

_LEFT_OUT = ("User:", "Talk:", "User talk:", "Wikipedia:")


class Step(NamedTuple):
    title: str
    categories: str
    reverted: bool  # At any time, which is hindsight.
    by_cluebot: bool = False


@dataclass(frozen=True)
class Subject:
    name: str
    vandal: bool
    for_testing: bool
    steps: list[Step]


def from_dataset(users: Iterable[UmdUser], categories: Mapping[str, str]) -> list[Subject]:
    subjects = []
    for user in users:
        steps = (
            Step(edit.title, categories.get(edit.title, ""), edit.reverted_at is not None, edit.by_cluebot)
            for edit in user.edits
        )
        subjects.append(Subject(user.name, user.vandal, user.for_testing, _articles(steps)))
    return [subject for subject in subjects if subject.steps]


def from_histories(accounts: Sequence[MinedAccount], categories: Mapping[EditKey, str]) -> list[Subject]:
    """As many good accounts as vandals, like the dataset. The later half to come is for testing."""
    subjects = []
    for account in sorted(accounts, key=lambda each: each.events[0]):
        events = account.part(0, FIRST_EDITS).events
        reverted = {event.rev_id for event in events if event.kind is EventKind.REVERT}
        steps = _articles(
            Step(event.title, categories[EditKey(account.wiki, event.rev_id)], event.rev_id in reverted)
            for event in events
            if event.kind is EventKind.EDIT
        )
        if steps and (account.vandal or account.good):
            subjects.append(Subject(account.name, account.vandal, False, steps))
    vandals = [place for place, subject in enumerate(subjects) if subject.vandal]
    cut = vandals[len(vandals) // 2] if vandals else 0
    return _balanced(subjects[:cut]) + [replace(s, for_testing=True) for s in _balanced(subjects[cut:])]


def _articles(steps: Iterable[Step]) -> list[Step]:
    return [step for step in steps if not any(prefix in step.title for prefix in _LEFT_OUT)]


def _balanced(subjects: Sequence[Subject]) -> list[Subject]:
    classes = [[subject for subject in subjects if subject.vandal is vandal] for vandal in (True, False)]
    size = min(map(len, classes))
    return [subject for own in classes for subject in random.Random(0).sample(own, size)]
