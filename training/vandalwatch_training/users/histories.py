"""Labels the accounts of page histories by what became of their edits."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.edits import EditInfo, Revision
from vandalwatch.domain.records import events_by_user
from vandalwatch.domain.users import UserKey, is_address, is_logged_out
from vandalwatch.ingestion.batches import batches
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch.labeling.model import EditModel
from vandalwatch.offline_edits import Judge, with_histories
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.edit_corpus import refuse
from vandalwatch_training.repairs import Miner
from vandalwatch_training.users.accounts import Account

KINDS = ("ip_address", "temporary", "bot", "patroller", "registered")
BOT_NAME = re.compile(r"bot\d*\b", re.IGNORECASE)  # An export does not list an account's groups.
_PATROLLER_REPAIRS = 10


@dataclass(frozen=True, kw_only=True)
class MinedAccount(Account):
    """A vandal if most of its edits were repaired as vandalism."""

    wiki: str
    surviving_edits: int

    @property
    def good(self) -> bool:
        """Most of its edits survived. An account may be neither this nor a vandal."""
        return 2 * self.surviving_edits > len(self.edit_positions)

    @property
    def kind(self) -> str:
        if is_logged_out(self.name):
            return "ip_address" if is_address(self.name) else "temporary"
        if BOT_NAME.search(self.name):
            return "bot"
        repairs = sum(self.events[position].repair for position in self.edit_positions)
        return "patroller" if repairs >= _PATROLLER_REPAIRS else "registered"


class Histories:
    def __init__(self, paths: Sequence[Path], differ: Differ, comments: RepairComments) -> None:
        self.revisions = list(FileSource(paths, refuse).revisions())
        self._differ = differ
        miner = Miner.of_revisions(self.revisions, differ, comments)
        self._repaired = _by_author(case.info for case in miner.vandalism)
        self._surviving = _by_author(miner.standing())

    def accounts(self, model: EditModel, scored_edits: int | None = None) -> list[MinedAccount]:
        """Scoring only so many of each account's first edits saves most of the time, which goes on bots."""
        revisions = self.revisions if scored_edits is None else self._only_first(scored_edits)
        records, problems = with_histories(Judge(self._differ, model).records(batches(revisions)))
        for problem in problems:
            refuse(problem)
        edits = _by_author(record.info for record in records)
        return [
            MinedAccount(
                user.name,
                events,
                2 * self._repaired[user] > edits[user],
                wiki=user.wiki,
                surviving_edits=self._surviving[user],
            )
            for user, events in events_by_user(records).items()
        ]

    def _only_first(self, edits: int) -> Iterator[Revision]:
        seen: Counter[tuple[str, str | None]] = Counter()
        for revision in sorted(self.revisions, key=lambda each: each.info.timestamp):
            author = revision.info.wiki, revision.info.user
            seen[author] += 1
            yield revision if seen[author] <= edits else replace(revision, change=None)


def _by_author(edits: Iterable[EditInfo]) -> Counter[UserKey]:
    return Counter(UserKey(info.wiki, info.user) for info in edits if info.user is not None)
