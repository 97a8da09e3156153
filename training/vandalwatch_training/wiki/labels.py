"""Labels a wiki's edits with nobody watching, and so more warily than mining does."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import NamedTuple

from vandalwatch.domain.blocks import BlockAction
from vandalwatch.domain.diffs import WordLabels
from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.records import EditRecord
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.edit_corpus import VANDALISM_PER_AUTHOR, Example, Label, sample_by_author
from vandalwatch_training.repairs import Fate, Miner
from vandalwatch_training.survival import inserted_words
from vandalwatch_training.users.histories import BOT_NAME
from vandalwatch_training.wiki.history import WikiHistory

_BEFORE_BLOCK = timedelta(days=1)  # A block for vandalism speaks of the edits of this long before it.
# One account's reverts give this many labels, and one more for so many of its own surviving edits. A cap on
# its share of all labels would silence the one patroller whom a small wiki has.
_LABELS_PER_REPAIRER, _EDITS_PER_LABEL = 10, 10


class Labelled(NamedTuple):
    info: EditInfo
    vandalism: bool
    label: Label
    word_labels: WordLabels | None = None  # None if the edit stands or falls as a whole.


class Labels:
    """`edits` is in order of time. Only a reviewer can label an edit that is younger than `survival`."""

    def __init__(self, history: WikiHistory, comments: RepairComments, survival: timedelta) -> None:
        self._history, self._sampler = history, random.Random(0)
        self._records = {record.info.rev_id: record for record in history.records}
        self.settled_by = history.horizon - survival
        self.blocked = {
            name: times
            for name, own in history.blocks.items()
            if (
                times := [
                    block.timestamp
                    for block in own
                    if (block.action, block.target) == (BlockAction.BLOCK, name)
                    and comments.calls_vandalism(block.reason)
                ]
            )
        }
        self._by_author: dict[str | None, list[EditRecord]] = defaultdict(list)
        for record in sorted(history.records, key=lambda record: record.page_order):
            self._by_author[record.info.user].append(record)
        self._reverters = {
            name: Counter(revert.user for record in own if (revert := record.revert) and revert.user != name)
            for name, own in self._by_author.items()
        }
        self._mostly_undone = {name for name, own in self._by_author.items() if self._lost_half(own)}
        miner = Miner(history.records, history.texts, comments)
        good = list(self._survivors(miner))
        self._standing = Counter(
            each.info.user for each in good if not self._records[each.info.rev_id].repair
        )
        found = {each.info.rev_id: each for each in (*good, *self._vandalism(miner))}
        self.edits = sorted(
            [
                *(each for rev_id, each in found.items() if rev_id not in history.reviewed_edits),
                *self._reviewed(),
            ],
            key=lambda each: (each.info.timestamp, each.info.rev_id),
        )

    def example(self, edit: Labelled) -> Example:
        diff = self._history.texts.diff(edit.info.key)
        words = edit.word_labels or inserted_words(diff, edit.vandalism)
        return Example(
            info=edit.info, diff=diff, vandalism=edit.vandalism, word_labels=words, label=edit.label
        )

    def is_vandal(self, name: str | None) -> bool:
        """By the word of reviewers, or else of a block."""
        return bool(self._history.reviewed_users.get(name or "", name in self.blocked))

    def _reviewed(self) -> Iterator[Labelled]:
        for rev_id, vandalism in self._history.reviewed_edits.items():
            if vandalism is not None and (record := self._records.get(rev_id)) and self._has_text(record):
                yield Labelled(record.info, vandalism, Label.GIVEN)

    def _survivors(self, miner: Miner) -> Iterator[Labelled]:
        for case in miner.standing_cases(
            lambda info: self._is_settled(info) and not self.is_vandal(info.user)
        ):
            if case.fate is Fate.SURVIVED and case.info.user not in self._mostly_undone:
                yield Labelled(case.info, False, Label.MINED)

    def _vandalism(self, miner: Miner) -> list[Labelled]:
        mined = {case.info.rev_id: case for case in miner.vandalism}
        repairs = {rev_id: case.repair for rev_id, case in mined.items() if case.repair}
        blamed = {
            rev_id: repairer
            for rev_id, repairer in (*self._stated(), *((key, each.user) for key, each in repairs.items()))
            if self._is_sound(self._records[rev_id], repairer, repairs.get(rev_id))
        }
        trusted = {
            rev_id for rev_id in blamed.keys() & repairs if self._records[repairs[rev_id].rev_id].trusted
        }
        uncapped = trusted | {record.info.rev_id for record in self._before_blocks()}
        chosen = uncapped | set(self._capped({key: by for key, by in blamed.items() if key not in uncapped}))
        infos = (
            record.info
            for record in map(self._records.__getitem__, sorted(chosen))
            if self._is_settled(record.info)
            and self._has_text(record)
            and self._history.reviewed_users.get(record.info.user or "", True)
        )
        return [
            Labelled(info, True, Label.MINED, case.word_labels if (case := mined.get(info.rev_id)) else None)
            for info in sample_by_author(infos, VANDALISM_PER_AUTHOR, self._sampler)
        ]

    def _stated(self) -> Iterator[tuple[int, str | None]]:
        """The reverts that a source tells of, and that no stored revision shows."""
        for rev_id, record in self._records.items():
            revert, author = record.stated_revert, record.info.user
            if revert and not record.found_revert and revert.user != author and author in self._mostly_undone:
                yield rev_id, revert.user

    def _is_sound(self, record: EditRecord, repairer: str | None, repair: EditInfo | None) -> bool:
        author = record.info.user
        if record.trusted or record.repair or author in self._history.bots or BOT_NAME.search(author or ""):
            return False
        if self.is_vandal(repairer) or (repair and self._overturned(self._records[repair.rev_id])):
            return False
        # Two who undo each other are at war, until a third takes a side.
        at_war = author in self._reverters.get(repairer, ()) and len(self._reverters[author]) < 2
        return not at_war and (repairer is None or repairer not in self._mostly_undone)

    def _overturned(self, repair: EditRecord) -> bool:
        """Whether it was reverted, and stayed so."""
        overturned = False
        while repair.found_revert:
            overturned = not overturned
            if repair.found_revert.rev_id not in self._records:
                break
            repair = self._records[repair.found_revert.rev_id]
        return overturned

    def _lost_half(self, edits: list[EditRecord]) -> bool:
        """Repairs do not count, as vandals revert them."""
        own = [record for record in edits if not record.repair]
        lost = sum(bool(record.revert and record.revert.user != record.info.user) for record in own)
        return 2 * lost >= len(own) > 0

    def _before_blocks(self) -> Iterator[EditRecord]:
        """The edit that drew a block, and those before it that were undone."""
        for name, times in self.blocked.items():
            for time in times:
                own = self._by_author.get(name, ())
                run = [each for each in own if timedelta() <= time - each.info.timestamp <= _BEFORE_BLOCK]
                for record in run:
                    undone = record.revert.user != name if record.revert else record is run[-1]
                    if undone and not record.repair:
                        yield record

    def _capped(self, blamed: Mapping[int, str | None]) -> Iterator[int]:
        by_repairer = defaultdict(list)
        for rev_id, repairer in sorted(blamed.items()):
            by_repairer[repairer].append(rev_id)
        for repairer, own in by_repairer.items():
            most = _LABELS_PER_REPAIRER + self._standing[repairer] // _EDITS_PER_LABEL
            yield from own if repairer is None or len(own) <= most else self._sampler.sample(own, most)

    def _is_settled(self, info: EditInfo) -> bool:
        return info.timestamp <= self.settled_by

    def _has_text(self, record: EditRecord) -> bool:
        return record.info.key in self._history.texts.keys
