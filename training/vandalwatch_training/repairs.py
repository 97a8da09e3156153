"""Labels a history's edits, and their words, by what the wiki did about them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.diffs import Diff, WordLabels
from vandalwatch.domain.edits import EditInfo, Revision
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import NO_TEXT
from vandalwatch.ingestion.reverts import EMPTY_SHA1, RADIUS, page_histories, with_reverts
from vandalwatch_training.comments import RepairComments, Said, names
from vandalwatch_training.survival import inserted_words, removed_words, taken_back
from vandalwatch_training.texts import Sides, Texts

# An edit whose words last through this many revisions has been seen by others, and has survived.
_SURVIVAL_REVISIONS = 10


class Fate(StrEnum):
    REVERTED = "reverted"  # Vandalism: a revert restored an earlier text of the page.
    REPAIRED = "repaired"  # Vandalism: an edit took it out by hand, and its comment said so.
    SURVIVED = "survived"
    # No repair undid it, but it soon went, or it blanked the page, or its author is mostly reverted.
    DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class Case:
    info: EditInfo
    diff: Diff
    fate: Fate
    word_labels: WordLabels
    repair: EditInfo | None = None
    called_vandalism: bool = False  # By the repair's comment.

    @property
    def vandalism(self) -> bool:
        return self.repair is not None


class Miner:
    """Vandalism was undone by someone else, who called it that or gave no reason, and at least half of
    its author's edits were undone too. That leaves out disputes among regulars."""

    def __init__(self, records: Sequence[EditRecord], texts: Texts, comments: RepairComments) -> None:
        """The records have their reverts."""
        self._texts, self._diff, self._comments = texts, texts.diff, comments
        self._histories = list(page_histories(records))
        undone = [pair for history in self._histories for pair in self._undone(history)]
        self._repaired = {record.info.key for record, _ in undone}
        edits = Counter(_author(record) for record in records)
        lost = Counter(_author(record) for record, _ in undone)
        self._suspects = {author for author, count in lost.items() if 2 * count >= edits[author]}
        self.vandalism = [case for record, case in undone if case and _author(record) in self._suspects]

    @classmethod
    def of_revisions(cls, revisions: Sequence[Revision], differ: Differ, comments: RepairComments) -> Self:
        return cls(records_of(revisions), Texts.of_revisions(revisions, differ), comments)

    def standing(self) -> list[EditInfo]:
        """The edits that nobody undid."""
        return [record.info for history in self._histories for record in history if self._stands(record)]

    def standing_cases(self, wanted: Callable[[EditInfo], bool]) -> Iterator[Case]:
        for history in self._histories:
            for position, record in enumerate(history):
                if self._stands(record) and wanted(record.info):
                    later = history[position + 1 : position + 1 + _SURVIVAL_REVISIONS]
                    fate = Fate.DOUBTFUL if self._in_doubt(record, later) else Fate.SURVIVED
                    diff = self._diff(record.info.key)
                    yield Case(record.info, diff, fate, inserted_words(diff, False))

    def _stands(self, record: EditRecord) -> bool:
        key = record.info.key
        return record.revert is None and key in self._texts.keys and key not in self._repaired

    def _in_doubt(self, record: EditRecord, later: list[EditRecord]) -> bool:
        while later and later[-1].revert:  # A passing vandal does not decide what lasts.
            later.pop()
        return record.sha1 == EMPTY_SHA1 or _author(record) in self._suspects or self._undoes(later, record)

    def _undone(self, history: Sequence[EditRecord]) -> Iterator[tuple[EditRecord, Case | None]]:
        """Each edit that someone else undid, with its case if the repair took it for vandalism."""
        positions = {record.info.rev_id: position for position, record in enumerate(history)}
        for position, record in enumerate(history):
            revert = record.found_revert
            if record.repair:
                continue
            if revert is None:
                if case := self._repaired_by_hand(record, history[position + 1 : position + 1 + RADIUS]):
                    yield record, case
                continue
            end = positions.get(revert.rev_id or 0)  # A platform may have let the revert expire.
            if end is not None and history[end].repair and revert.user != record.info.user:
                run = [each for each in history[max(end - RADIUS, 0) : end] if each.found_revert == revert]
                yield record, self._reverted(record, history[position + 1 : end + 1], run)

    def _reverted(
        self, record: EditRecord, later: Sequence[EditRecord], run: Sequence[EditRecord]
    ) -> Case | None:
        """`later` ends with the repair, which undid `run`. Whoever followed a vandal may be a bystander."""
        repair = later[-1].info
        blamed = {each.info.user for each in run if names(repair.comment, each.info.user)} or {
            run[0].info.user
        }
        if (
            record.info.key not in self._texts.keys
            or record.info.user not in blamed
            or self._comments.said(repair.comment, record.info) in (Said.GOOD_FAITH, Said.REASON, Said.OTHER)
        ):
            return None
        diff = self._diff(record.info.key)
        # To take back an earlier edit is to clean up, unless a vandal swaps their own words for new ones.
        for earlier in run[: run.index(record)]:
            if (earlier.info.user != record.info.user or not diff.added) and self._undoes([record], earlier):
                return None
        return self._case(record, later, Fate.REVERTED)

    def _repaired_by_hand(self, record: EditRecord, later: Sequence[EditRecord]) -> Case | None:
        others = (each for each in later if each.info.user != record.info.user)
        for number, repair in enumerate(others):
            said = self._comments.said(repair.info.comment, record.info)
            # A bare "rv" that passes over other editors may be meant for them.
            meant = said is Said.VANDALISM or (
                said is Said.REVERT and (number == 0 or names(repair.info.comment, str(record.info.rev_id)))
            )
            # A revert to an earlier text that stops short of this edit only undoes what came after it.
            if meant and not (repair.revert or repair.repair) and self._undoes([repair], record):
                return self._case(record, later[: later.index(repair) + 1], Fate.REPAIRED)
        return None

    def _case(self, record: EditRecord, up_to_repair: Sequence[EditRecord], fate: Fate) -> Case:
        diff = self._diff(record.info.key)
        labels = removed_words(diff, self._changes_of(up_to_repair), fate is Fate.REVERTED)
        repair = up_to_repair[-1].info
        called = self._comments.said(repair.comment, record.info) is Said.VANDALISM
        return Case(record.info, diff, fate, labels, repair, called)

    def _undoes(self, later: Sequence[EditRecord], record: EditRecord) -> bool:
        key = record.info.key
        return key in self._texts.keys and taken_back(self._diff(key), self._changes_of(later))

    def _changes_of(self, records: Sequence[EditRecord]) -> list[Sides]:
        return [self._texts.sides(each.info.key) for each in records if each.info.key in self._texts.keys]


def records_of(revisions: Sequence[Revision]) -> list[EditRecord]:
    """With their reverts, and with no score."""
    records = {revision.info.key: EditRecord.of(revision, NO_TEXT) for revision in revisions}
    return [record for history in page_histories(records.values()) for record in with_reverts(history)]


def _author(record: EditRecord) -> tuple[str, str | None]:
    return record.info.wiki, record.info.user
