"""Turns files into labelled, weighted diffs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo, Revision
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import NO_TEXT
from vandalwatch.ingestion.files.source import Entry, FileSource
from vandalwatch_training.repairs import mine_labels

BASE_RATE = 0.085  # The share of vandalism among the edits of PAN-WVC-10, at which scores are calibrated.
_GIVEN_LABEL_WEIGHT = 4.0  # A label that a file states is worth this many mined ones.
_WEAK_LABELS = {"safe": False, "vandal": True}
# Sampling a wiki's good edits for training: bots make most of a small wiki's, and teach little.
_GOOD_PER_AUTHOR = 50
_GOOD_PER_VANDAL_EDIT = 5

_FLAG: TypeAdapter[bool] = TypeAdapter(bool)
Labelled = tuple[Revision, bool]


@dataclass(frozen=True)
class Example:
    info: EditInfo
    diff: Diff
    vandalism: bool
    weight: float
    text_only: bool = False  # Its label is too weak to judge anything but the words.


def read_examples(
    paths: Sequence[Path], differ: Differ, sampler: random.Random | None = None
) -> list[Example]:
    """JSONL brings its labels, and exports are mined. Each source is weighted to `BASE_RATE`."""
    given: list[Labelled] = []
    weak: list[Labelled] = []
    histories: dict[str, list[Revision]] = defaultdict(list)
    for entry in FileSource(paths, _refuse).entries():
        revision, raw = entry
        if not raw:
            histories[revision.info.wiki].append(revision)
        elif raw.get("vandalism") not in (None, ""):
            given.append((revision, _label(entry)))
        elif str(raw.get("weak_label")) in _WEAK_LABELS:
            weak.append((revision, _WEAK_LABELS[raw["weak_label"]]))
    examples = [*_weighted(given, differ, _GIVEN_LABEL_WEIGHT)]
    for revisions in histories.values():
        examples += _weighted(_mined(revisions, sampler), differ, 1.0)
    examples += [
        Example(r.info, differ.diff(r.change), label, 1.0, text_only=True) for r, label in weak if r.change
    ]
    return examples


def _refuse(problem: str) -> None:
    raise InvalidInputError(problem)


def _label(entry: Entry) -> bool:
    try:
        return _FLAG.validate_python(entry.raw["vandalism"])
    except ValidationError as error:
        raise InvalidInputError(
            f"revision {entry.revision.info.rev_id}: vandalism is not true or false"
        ) from error


def _mined(revisions: list[Revision], sampler: random.Random | None) -> list[Labelled]:
    labels = dict(mine_labels([EditRecord.of(revision, NO_TEXT) for revision in revisions]))
    labelled = [
        (revision, labels[revision.info.key]) for revision in revisions if revision.info.key in labels
    ]
    if sampler is None:
        return labelled
    sampler.shuffle(labelled)
    vandal = [pair for pair in labelled if pair[1]]
    seen: Counter[str | None] = Counter()
    good = []
    for revision, vandalism in labelled:
        seen[revision.info.user] += 1
        if not vandalism and seen[revision.info.user] <= _GOOD_PER_AUTHOR:
            good.append((revision, vandalism))
    return vandal + good[: _GOOD_PER_VANDAL_EDIT * len(vandal)]


def _weighted(labelled: list[Labelled], differ: Differ, vandal_weight: float) -> Iterator[Example]:
    counts = Counter(vandalism for revision, vandalism in labelled if revision.change)
    good_weight = vandal_weight * max(counts[True], 1) / max(counts[False], 1) * (1 - BASE_RATE) / BASE_RATE
    for revision, vandalism in labelled:
        if revision.change:
            weight = vandal_weight if vandalism else good_weight
            yield Example(revision.info, differ.diff(revision.change), vandalism, weight)
