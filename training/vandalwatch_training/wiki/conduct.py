"""What a wiki's history says of its editors, and so whose reverts are to be believed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from vandalwatch.domain.blocks import Block, BlockAction
from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.records import EditRecord
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.users.histories import BOT_NAME
from vandalwatch_training.wiki.history import WikiHistory

# A block for vandalism labels edits of the first span before it, and casts doubt on all of the second.
_LABELLED_SPAN, _DOUBTED_SPAN = timedelta(days=1), timedelta(days=30)
_MISTAKE_SPAN = timedelta(days=1)  # A block that is lifted this soon was a mistake.


class Conduct:
    def __init__(self, history: WikiHistory, comments: RepairComments) -> None:
        self._history = history
        self.records = {record.info.rev_id: record for record in history.records}
        self.reviewed = {name: found for name, found in history.reviewed_users.items() if found is not None}
        self.blocked = {
            name: list(_for_vandalism(name, own, comments)) for name, own in history.blocks.items()
        }
        self._edits: dict[str | None, list[EditRecord]] = defaultdict(list)
        self._reverters: dict[tuple[str | None, str], set[str | None]] = defaultdict(
            set
        )  # By author and page.
        for record in sorted(history.records, key=lambda record: record.page_order):
            self._edits[record.info.user].append(record)
            if record.revert and record.revert.user != record.info.user:
                self._reverters[record.info.user, record.page].add(record.revert.user)
        self.mostly_undone = {
            name for name, own in self._edits.items() if 2 * sum(map(self.lost, own)) >= len(own)
        }

    def is_vandal(self, name: str | None, at: datetime) -> bool:
        """By the word of reviewers, or else of a block that soon followed."""
        blocked = any(timedelta() <= time - at <= _DOUBTED_SPAN for time in self.blocked.get(name or "", ()))
        return self.reviewed.get(name or "", blocked)

    def lost(self, record: EditRecord) -> bool:
        """Whether someone else undid it for good. A repair is not counted, as vandals revert those."""
        revert = record.revert
        if not revert or record.repair or revert.user == record.info.user:
            return False
        return not self.is_vandal(revert.user, revert.timestamp) and not self._overturned(revert.rev_id)

    def may_blame(self, record: EditRecord) -> bool:
        cleared = self.reviewed.get(record.info.user or "") is False
        return not (cleared or record.trusted or record.repair or record.info.user in self._history.bots)

    def is_believed(self, record: EditRecord, repair: EditInfo | None) -> bool:
        """Whether the repair, or else the revert that a source states, shows the edit to be vandalism."""
        undone = repair or record.stated_revert
        assert undone
        author, repairer = record.info.user, undone.user
        # A name alone could be anyone's.
        if BOT_NAME.search(author or "") and (
            BOT_NAME.search(repairer or "") or repairer in self._history.bots
        ):
            return False
        if self.is_vandal(repairer, undone.timestamp) or self._overturned(undone.rev_id):
            return False
        # Two who undo each other on a page are at war, until a third takes a side.
        mutual = author in self._reverters.get((repairer, record.page), ())
        if mutual and len(self._reverters.get((author, record.page), ())) < 2:
            return False
        return repairer is None or repairer not in self.mostly_undone or self.is_trusted(repair)

    def is_trusted(self, repair: EditInfo | None) -> bool:
        return bool(repair and self.records[repair.rev_id].trusted)

    def before_blocks(self) -> Iterator[EditRecord]:
        """The edit that drew a block, and those before it that were undone."""
        for name, times in self.blocked.items():
            for time in times:
                own = self._edits.get(name, ())
                run = [each for each in own if timedelta() <= time - each.info.timestamp <= _LABELLED_SPAN]
                yield from (each for each in run if self.lost(each) or (each is run[-1] and not each.revert))

    def _overturned(self, rev_id: int | None) -> bool:
        """Whether that revert was reverted, and stayed so."""
        overturned = False
        while rev_id in self.records and (revert := self.records[rev_id].found_revert):
            overturned, rev_id = not overturned, revert.rev_id
        return overturned


def _for_vandalism(name: str, blocks: Sequence[Block], comments: RepairComments) -> Iterator[datetime]:
    """A range's block says nothing of one address in it."""
    own = [block for block in blocks if block.target == name]
    lifted = [block.timestamp for block in own if block.action is BlockAction.UNBLOCK]
    for block in own:
        mistake = any(timedelta() <= time - block.timestamp <= _MISTAKE_SPAN for time in lifted)
        if block.action is BlockAction.BLOCK and not mistake and comments.blocks_a_vandal(block.reason):
            yield block.timestamp
