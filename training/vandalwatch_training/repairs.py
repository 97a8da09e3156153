"""Labels a history's edits, and their words, by what the wiki did about them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.diffs import Diff, Sentence
from vandalwatch.domain.edits import EditInfo, Revision
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import NO_TEXT
from vandalwatch.ingestion.reverts import EMPTY_SHA1, RADIUS, page_histories, with_reverts
from vandalwatch_training.comments import RepairComments, Said, names

WordLabels = tuple[tuple[bool, ...], ...]  # For each token of each added sentence, whether it is vandalism.

# An edit whose words last through this many revisions has been seen by others, and has survived.
_SURVIVAL_REVISIONS = 5


class Fate(StrEnum):
    REVERTED = "reverted"  # Vandalism: a revert restored an earlier text of the page.
    REPAIRED = "repaired"  # Vandalism: an edit took it out by hand, and its comment said so.
    SURVIVED = "survived"
    # No revert undid it, but it soon went, or it blanked the page, or its author is mostly reverted.
    DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class Case:
    info: EditInfo
    diff: Diff
    fate: Fate
    word_labels: WordLabels
    repair: EditInfo | None = None

    @property
    def vandalism(self) -> bool:
        return self.repair is not None


def inserted_words(diff: Diff, vandalism: bool) -> WordLabels:
    """The labels of an edit that stands or falls as a whole."""
    return tuple(tuple(vandalism and changed for changed in sentence.changed) for sentence in diff.added)


class Miner:
    """Vandalism was undone by someone else, who called it that or gave no reason, and at least half of
    its author's edits were undone too. That leaves out disputes among regulars."""

    def __init__(self, revisions: Sequence[Revision], differ: Differ, comments: RepairComments) -> None:
        changes = {revision.info.key: revision.change for revision in revisions if revision.change}
        self._comments = comments
        self._diff = lru_cache(4 * RADIUS)(lambda key: differ.diff(changes[key]) if key in changes else None)
        records = {revision.info.key: EditRecord.of(revision, NO_TEXT) for revision in revisions}
        self._histories = [with_reverts(history) for history in page_histories(records.values())]
        undone = [pair for history in self._histories for pair in self._undone(history)]
        self._repaired = {record.info.key for record, _ in undone}
        edits = Counter(_author(record) for record in records.values())
        lost = Counter(_author(record) for record, _ in undone)
        self._suspects = {author for author, count in lost.items() if 2 * count >= edits[author]}
        self.vandalism = [case for record, case in undone if case and _author(record) in self._suspects]

    def standing(self) -> list[EditInfo]:
        """The edits that no repair undid."""
        return [record.info for history in self._histories for record in history if self._stands(record)]

    def standing_cases(self, wanted: Callable[[EditInfo], bool]) -> Iterator[Case]:
        for history in self._histories:
            for position, record in enumerate(history):
                if self._stands(record) and wanted(record.info) and (diff := self._diff(record.info.key)):
                    later = history[position + 1 : position + 1 + _SURVIVAL_REVISIONS]
                    fate = Fate.DOUBTFUL if self._in_doubt(record, diff, later) else Fate.SURVIVED
                    yield Case(record.info, diff, fate, inserted_words(diff, False))

    def _stands(self, record: EditRecord) -> bool:
        return record.revert is None and record.info.key not in self._repaired

    def _in_doubt(self, record: EditRecord, diff: Diff, later: Sequence[EditRecord]) -> bool:
        if record.sha1 == EMPTY_SHA1 or _author(record) in self._suspects:
            return True
        if record.repair:
            return False
        undoers = (self._diff(each.info.key) for each in later if each.revert is None and not each.repair)
        return any(undoer and _taken_back(diff, undoer) is not None for undoer in undoers)

    def _undone(self, history: Sequence[EditRecord]) -> Iterator[tuple[EditRecord, Case | None]]:
        """Each edit that someone else undid, with its case if the repair took it for vandalism."""
        positions = {record.info.rev_id: position for position, record in enumerate(history)}
        for position, record in enumerate(history):
            if record.repair:
                continue
            if record.found_revert is None:
                if case := self._repaired_by_hand(record, history[position + 1 : position + 1 + RADIUS]):
                    yield record, case
                continue
            end = positions[record.found_revert.rev_id or 0]
            repair = history[end]
            if repair.repair and repair.info.user != record.info.user:
                others = [
                    r for r in history[max(end - RADIUS, 0) : end] if r.found_revert == record.found_revert
                ]
                yield record, self._reverted(record, repair.info, others)

    def _reverted(self, record: EditRecord, repair: EditInfo, undone: Sequence[EditRecord]) -> Case | None:
        said = self._comments.said(repair.comment, record.info)
        # A comment that names some of the authors whom it reverts does not speak of the others.
        blamed = {each.info.user for each in undone if names(repair.comment, each.info.user)}
        diff = self._diff(record.info.key)
        if (
            diff is None
            or said in (Said.GOOD_FAITH, Said.OTHER)
            or (blamed and record.info.user not in blamed)
        ):
            return None
        if self._cleans_up(record, diff, [each for each in undone if each.page_order < record.page_order]):
            return None
        return Case(record.info, diff, Fate.REVERTED, inserted_words(diff, True), repair)

    def _repaired_by_hand(self, record: EditRecord, later: Sequence[EditRecord]) -> Case | None:
        others = (each for each in later if each.info.user != record.info.user)
        for number, repair in enumerate(others):
            said = self._comments.said(repair.info.comment, record.info)
            # A bare "rv" that passes over other editors may be meant for them.
            meant = said is Said.VANDALISM or (
                said is Said.REVERT and (number == 0 or names(repair.info.comment, str(record.info.rev_id)))
            )
            if (
                meant
                and repair.revert is None
                and (diff := self._diff(record.info.key))
                and (undoer := self._diff(repair.info.key))
                and (labels := _taken_back(diff, undoer)) is not None
            ):
                return Case(record.info, diff, Fate.REPAIRED, labels, repair.info)
        return None

    def _cleans_up(self, record: EditRecord, diff: Diff, earlier: Sequence[EditRecord]) -> bool:
        """Whether it takes back an earlier edit, other than to swap its author's own words for new ones."""
        victims = (
            self._diff(e.info.key) for e in earlier if e.info.user != record.info.user or not diff.added
        )
        return any(victim and _taken_back(victim, diff) is not None for victim in victims)


def _author(record: EditRecord) -> tuple[str, str | None]:
    return record.info.wiki, record.info.user


def _taken_back(edit: Diff, later: Diff) -> WordLabels | None:
    """If `later` undoes most of what `edit` did: which of the inserted tokens it removes."""
    labels = _changed_in_both(edit.added, later.removed)
    sentences, undone = (
        (edit.added, labels) if edit.added else (edit.removed, _changed_in_both(edit.removed, later.added))
    )
    changed = sum(sum(sentence.changed) for sentence in sentences)
    return labels if 2 * sum(map(sum, undone)) > changed else None


def _changed_in_both(sentences: Sequence[Sentence], others: Sequence[Sentence]) -> WordLabels:
    flags = {other.text: other.changed for other in others}
    return tuple(
        tuple(map(min, sentence.changed, flags.get(sentence.text, [False] * len(sentence.changed))))
        for sentence in sentences
    )
