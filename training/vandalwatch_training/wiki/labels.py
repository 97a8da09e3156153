"""Labels a wiki's edits with nobody watching, and so more warily than mining does."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from vandalwatch.domain.diffs import Diff, WordLabels
from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.records import EditRecord
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.edit_corpus import VANDALISM_PER_AUTHOR, Example, Label, sample_by_author
from vandalwatch_training.repairs import Case, Fate, Miner
from vandalwatch_training.survival import inserted_words
from vandalwatch_training.wiki.conduct import Conduct
from vandalwatch_training.wiki.history import WikiHistory

# One account's reverts give this many labels, and one more for so many articles in which its own edits
# survived. A cap on its share of all labels would silence the one patroller whom a small wiki has.
_LABELS_PER_REPAIRER, _ARTICLES_PER_LABEL = 10, 10
_ENOUGH_VANDALISM = 30  # To learn from and to compare on.

T = TypeVar("T")


class Labelled(NamedTuple):
    info: EditInfo
    vandalism: bool
    label: Label
    word_labels: WordLabels | None = None  # None if the edit stands or falls as a whole.

    def example(self, diff: Diff) -> Example:
        words = self.word_labels or inserted_words(diff, self.vandalism)
        return Example(
            info=self.info, diff=diff, vandalism=self.vandalism, word_labels=words, label=self.label
        )


class Labels:
    """`edits` is in order of time. Only a reviewer can label an edit that is younger than `survival`."""

    def __init__(self, history: WikiHistory, comments: RepairComments, survival: timedelta) -> None:
        self._history, self._sampler = history, random.Random(0)
        self.conduct, self.settled_by = Conduct(history, comments), history.horizon - survival
        miner, reviewed = Miner(history.records, history.texts, comments), history.reviewed_edits
        mined, good = {case.info.rev_id: case for case in miner.vandalism}, list(self._survivors(miner))
        blamed = {rev_id: case.repair for rev_id, case in mined.items()} | dict.fromkeys(self._stated())
        # Each author's edits that may be vandalism, whether or not they are fit to learn from.
        self.accusations = Counter(
            record.info.user
            for rev_id, record in self.conduct.records.items()
            if reviewed.get(
                rev_id, rev_id in blamed or (self.conduct.lost(record) and not self._has_text(record))
            )
        )
        found = {each.info.rev_id: each for each in (*good, *self._vandalism(blamed, mined, good))}
        self.edits = sorted(
            [*(each for rev_id, each in found.items() if rev_id not in reviewed), *self._reviewed()],
            key=lambda each: (each.info.timestamp, each.info.rev_id),
        )

    def settled(
        self, cases: Sequence[T], time: Callable[[T], datetime], vandal: Callable[[T], bool]
    ) -> Sequence[T]:
        """Younger cases are labelled only if an alert brought them to someone's notice, so they would skew a
        comparison. They count only where there is nothing else to go on."""
        old = [case for case in cases if time(case) <= self.settled_by]
        return old if sum(map(vandal, old)) >= _ENOUGH_VANDALISM else cases

    def _reviewed(self) -> Iterator[Labelled]:
        for rev_id, vandalism in self._history.reviewed_edits.items():
            record = self.conduct.records.get(rev_id)
            if vandalism is not None and record and self._has_text(record):
                yield Labelled(record.info, vandalism, Label.GIVEN)

    def _survivors(self, miner: Miner) -> Iterator[Labelled]:
        def wanted(info: EditInfo) -> bool:
            doubted = (
                self.conduct.is_vandal(info.user, info.timestamp) or info.user in self.conduct.mostly_undone
            )
            return info.timestamp <= self.settled_by and not doubted

        for case in miner.standing_cases(wanted):
            if case.fate is Fate.SURVIVED:
                yield Labelled(case.info, False, Label.MINED)

    def _stated(self) -> Iterator[int]:
        """The edits whose revert a source tells of, and no stored revision shows."""
        for rev_id, record in self.conduct.records.items():
            if (
                not record.found_revert
                and self.conduct.lost(record)
                and record.info.user in self.conduct.mostly_undone
            ):
                yield rev_id

    def _vandalism(
        self, blamed: Mapping[int, EditInfo | None], mined: Mapping[int, Case], good: Iterable[Labelled]
    ) -> list[Labelled]:
        conduct, by_repairer = self.conduct, defaultdict(list)
        chosen = {record.info.rev_id for record in conduct.before_blocks()}
        for rev_id, repair in sorted(blamed.items()):
            record = conduct.records[rev_id]
            if rev_id not in chosen and conduct.is_believed(record, repair):
                undone = repair or record.stated_revert
                by_repairer[undone.user if undone and not conduct.is_trusted(repair) else None].append(rev_id)
        work = {
            (each.info.user, each.info.title)
            for each in good
            if each.info.namespace == 0 and not conduct.records[each.info.rev_id].repair
        }
        articles = Counter(name for name, _ in work)
        for repairer, own in by_repairer.items():
            most = _LABELS_PER_REPAIRER + articles[repairer] // _ARTICLES_PER_LABEL if repairer else len(own)
            chosen.update(self._sampler.sample(own, min(most, len(own))))
        infos = (
            record.info
            for record in map(conduct.records.__getitem__, sorted(chosen))
            if record.info.timestamp <= self.settled_by
            and self._has_text(record)
            and conduct.may_blame(record)
        )
        return [
            Labelled(info, True, Label.MINED, case.word_labels if (case := mined.get(info.rev_id)) else None)
            for info in sample_by_author(infos, VANDALISM_PER_AUTHOR, self._sampler)
        ]

    def _has_text(self, record: EditRecord) -> bool:
        return record.info.key in self._history.texts.keys
