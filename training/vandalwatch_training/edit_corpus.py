"""Turns files into labelled, weighted diffs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeVar

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.diffs import Diff, WordLabels
from vandalwatch.domain.edits import EditInfo, EditKey, Revision
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.repairs import Fate, Miner
from vandalwatch_training.survival import inserted_words

BASE_RATE = 0.085  # The share of vandalism among the edits of PAN-WVC-10, at which scores are calibrated.
LABEL_KEY = "vandalism"

_WEAK_LABELS = {"safe": False, "vandal": True}
# Sampling a wiki for training: bots make most of a small one's edits, and one vandal may repeat one edit.
_GOOD_PER_AUTHOR = 50
VANDALISM_PER_AUTHOR = 10
# Good edits for each vandal one, by whether their author is logged out. The mix is about PAN-WVC-10's,
# so that being logged out means the same on every wiki.
_GOOD_PER_VANDAL_EDIT = {False: 6, True: 3}

_FLAG: TypeAdapter[bool] = TypeAdapter(bool)
_SCORE: TypeAdapter[float] = TypeAdapter(FiniteFloat)

T = TypeVar("T")


class Label(Enum):
    """Where an example's label comes from."""

    GIVEN = auto()
    MINED = auto()
    DOUBTFUL = auto()  # Good only in that no revert undid it. Never trained on.
    WEAK = auto()  # Too weak to judge anything but the words.
    INVENTED = auto()  # Only the trees learn from it.
    PROSE = auto()  # An invented good edit whose words are fit for an article, so all models learn from it.


@dataclass(frozen=True, kw_only=True)
class Example:
    info: EditInfo
    diff: Diff
    vandalism: bool
    word_labels: WordLabels
    label: Label
    weight: float = 1.0
    called_vandalism: bool = False  # By the comment of its repair.
    winner_score: float | None = None  # Another detector's score, if the file has one.

    @property
    def trusted(self) -> bool:
        return self.label in (Label.GIVEN, Label.MINED)

    @property
    def logged_out(self) -> bool:
        return self.info.logged_out


def read_examples(
    paths: Sequence[Path],
    differ: Differ,
    comments: RepairComments,
    sampler: random.Random | None = None,
    label_key: str = LABEL_KEY,
) -> list[Example]:
    """JSONL brings its labels, and exports are mined: whole or, with a `sampler`, a share fit for training.

    The given labels, and each wiki's mined ones, are weighted to `BASE_RATE`.
    """
    given: dict[EditKey, Example] = {}
    weak: list[Example] = []
    histories: dict[str, list[Revision]] = defaultdict(list)
    for revision, raw in FileSource(paths, refuse).entries():
        if not raw:
            histories[revision.info.wiki].append(revision)
        elif revision.change is None:
            continue
        elif (vandalism := _value(revision, raw, label_key, _FLAG, "true or false")) is not None:
            example = _whole(revision.info, differ.diff(revision.change), vandalism, Label.GIVEN)
            score = _value(revision, raw, "winner_score", _SCORE, "a number")
            given.setdefault(revision.info.key, replace(example, winner_score=score))
        elif str(raw.get("weak_label")) in _WEAK_LABELS:
            diff = differ.diff(revision.change)
            weak.append(_whole(revision.info, diff, _WEAK_LABELS[raw["weak_label"]], Label.WEAK))
    examples = at_base_rate(list(given.values()))
    for revisions in histories.values():
        examples += at_base_rate(list(_mined(Miner.of_revisions(revisions, differ, comments), sampler)))
    return examples + weak


def at_base_rate(examples: Sequence[Example]) -> list[Example]:
    """Vandalism weighs 1, and the good edits together as much as `BASE_RATE` leaves for them."""
    counts = Counter(example.vandalism for example in examples if example.trusted)
    good_weight = max(counts[True], 1) / max(counts[False], 1) * (1 - BASE_RATE) / BASE_RATE
    return [replace(example, weight=1.0 if example.vandalism else good_weight) for example in examples]


def refuse(problem: str) -> None:
    """A model fitted or measured on part of a file would pass for one of the whole."""
    raise InvalidInputError(problem)


def _value(revision: Revision, raw: dict[str, Any], key: str, kind: TypeAdapter[T], wanted: str) -> T | None:
    try:
        return None if raw.get(key) in (None, "") else kind.validate_python(raw[key])
    except ValidationError as error:
        raise InvalidInputError(f"revision {revision.info.rev_id}: {key} is not {wanted}") from error


def _whole(info: EditInfo, diff: Diff, vandalism: bool, label: Label) -> Example:
    return Example(
        info=info, diff=diff, vandalism=vandalism, word_labels=inserted_words(diff, vandalism), label=label
    )


def _mined(miner: Miner, sampler: random.Random | None) -> Iterator[Example]:
    vandal, standing = [case.info for case in miner.vandalism], miner.standing()
    if sampler:
        vandal = sample_by_author(vandal, VANDALISM_PER_AUTHOR, sampler)
        standing = sample_good(standing, len(vandal), sampler)
    wanted = {info.key for info in (*vandal, *standing)}
    for case in (*miner.vandalism, *miner.standing_cases(lambda info: info.key in wanted)):
        if case.info.key in wanted:
            yield Example(
                info=case.info,
                diff=case.diff,
                vandalism=case.vandalism,
                word_labels=case.word_labels,
                called_vandalism=case.called_vandalism,
                label=Label.DOUBTFUL if case.fate is Fate.DOUBTFUL else Label.MINED,
            )


def sample_good(edits: Iterable[EditInfo], vandal_edits: int, sampler: random.Random) -> list[EditInfo]:
    good = sample_by_author(edits, _GOOD_PER_AUTHOR, sampler)
    return [
        info
        for logged_out, ratio in _GOOD_PER_VANDAL_EDIT.items()
        for info in [each for each in good if each.logged_out == logged_out][: ratio * vandal_edits]
    ]


def sample_by_author(edits: Iterable[EditInfo], per_author: int, sampler: random.Random) -> list[EditInfo]:
    shuffled = list(edits)
    sampler.shuffle(shuffled)
    seen: Counter[str | None] = Counter()
    sample = []
    for info in shuffled:
        seen[info.user] += 1
        if seen[info.user] <= per_author:
            sample.append(info)
    return sample
