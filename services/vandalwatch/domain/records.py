"""All that is kept of one edit, and what follows from it. `score` and the platform share these rules."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from vandalwatch.domain.alerts import AlertStatus
from vandalwatch.domain.edits import NOTHING_HIDDEN, EditInfo, Hidden, Revert, Revision, Undone
from vandalwatch.domain.users import EventKind, UserEvent, UserKey
from vandalwatch.domain.verdicts import EditReport, Verdict

HIDDEN_TITLE = "[hidden]"  # No page can have it.


@dataclass(frozen=True, slots=True, kw_only=True)
class Hindsight:
    """What the wiki has done to a revision, to its parent and to its page."""

    hidden: Hidden
    parent_hidden: bool
    moved: bool
    deleted_at: datetime | None
    suppressed_at: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class EditRecord:
    info: EditInfo
    verdict: Verdict
    sha1: bytes | None
    parent_sha1: bytes | None
    stated_revert: Revert | None  # What a source said.
    found_revert: Revert | None = None  # What the page's later revisions show.
    undoes: Undone | None = None
    repair: bool = False  # The edit restored text that was in good standing.
    assumed_first: bool = False  # Its score rests on the guess that the page was new.
    trusted: bool = False
    hidden: Hidden = NOTHING_HIDDEN
    parent_hidden: bool = False
    moved: bool = False  # The page has had more than one title.
    blocked_at: datetime | None = None
    deleted_at: datetime | None = None

    @classmethod
    def of(cls, revision: Revision, verdict: Verdict) -> Self:
        return cls(
            info=revision.info,
            verdict=verdict,
            sha1=revision.sha1,
            parent_sha1=revision.parent_sha1,
            stated_revert=revision.revert,
            undoes=revision.undoes,
            assumed_first=revision.assumed_first and verdict.edit_score is not None,
            trusted=revision.trusted,
            hidden=revision.hidden,
        ).purged()

    def needs_score(self, assumed_first: bool) -> bool:
        """Whether a repeat's score is wanted, given whether that one would be a guess."""
        return self.unscored or (self.assumed_first and not assumed_first)

    def takes_score_of(self, repeat: Self) -> bool:
        wanted = self.needs_score(repeat.assumed_first) and not self.info.clashes_with(repeat.info)
        return wanted and not repeat.unscored

    def filled_from(self, repeat: Self) -> Self:
        """A repeat fills in what was missing, and overwrites nothing but a guess."""
        info, other = self.info, repeat.info
        if info.clashes_with(other):
            return self
        scored = repeat if self.takes_score_of(repeat) else self
        return replace(
            self,
            info=replace(
                info,
                user=info.user or other.user,
                comment=info.comment or other.comment,
                parent_id=info.parent_id or other.parent_id,
                page_id=info.page_id or other.page_id,
                categories=info.categories or other.categories,
            ),
            verdict=scored.verdict,
            assumed_first=scored.assumed_first,
            sha1=self.sha1 or repeat.sha1,
            parent_sha1=self.parent_sha1 or repeat.parent_sha1,
            stated_revert=self.stated_revert or repeat.stated_revert,
            undoes=self.undoes or repeat.undoes,
            trusted=self.trusted or repeat.trusted,
            hidden=self.hidden | repeat.hidden,
        ).purged()

    def with_hindsight(self, known: Hindsight) -> Self:
        time = self.info.timestamp
        deleted, suppressed = (bool(at and time <= at) for at in (known.deleted_at, known.suppressed_at))
        return replace(
            self,
            info=replace(self.info, title=HIDDEN_TITLE) if suppressed else self.info,
            hidden=self.hidden | known.hidden | Hidden(text=deleted, user=suppressed, comment=deleted),
            parent_hidden=self.parent_hidden or known.parent_hidden,
            moved=known.moved,
            deleted_at=known.deleted_at if deleted else None,
        ).purged()

    def purged(self) -> Self:
        """Without what the wiki hides. The hashes stay, or the reverts that they show would be lost."""
        hidden, info = self.hidden, self.info
        if not hidden and not self.parent_hidden:
            return self
        return replace(
            self,
            info=replace(
                info,
                user=None if hidden.user else info.user,
                comment=None if hidden.comment else info.comment,
                categories=() if hidden.text else info.categories,
            ),
            verdict=self.verdict if self.quotable else self.verdict.unquoted(),
        )

    @property
    def quotable(self) -> bool:
        """A diff holds text of both sides."""
        return not self.hidden.text and not self.parent_hidden

    @property
    def page(self) -> str:
        """As `page_of` in the schema."""
        return f"#{self.info.page_id}" if self.moved else self.info.title

    @property
    def author(self) -> UserKey | None:
        return None if self.info.user is None else UserKey(self.info.wiki, self.info.user)

    @property
    def unscored(self) -> bool:
        return self.verdict.edit_score is None

    @property
    def page_order(self) -> tuple[datetime, int]:
        return self.info.timestamp, self.info.rev_id

    @property
    def revert(self) -> Revert | None:
        """The first revert. Of two at one time the found one wins, as it names its revision."""
        reverts = [revert for revert in (self.found_revert, self.stated_revert) if revert]
        return min(reverts, key=lambda revert: revert.timestamp, default=None)

    @property
    def alert_status(self) -> AlertStatus | None:
        """None if the edit deserves no alert. A repair is not blamed for the text that it restores."""
        if not self.verdict.flagged or self.repair or self.trusted:
            return None
        dealt_with = self.revert or self.blocked_at or self.hidden.text or self.hidden.user
        return AlertStatus.RESOLVED if dealt_with else AlertStatus.OPEN

    def events(self) -> list[UserEvent]:
        """What the edit adds to its author's history. A self-revert is not held against them."""
        info, revert = self.info, self.revert
        if info.user is None:
            return []
        edit = UserEvent(
            info.timestamp,
            info.rev_id,
            EventKind.EDIT,
            info.title,
            info.namespace,
            edit_score=self.verdict.edit_score,
            repair=self.repair,
        )
        if not revert or revert.user == info.user or revert.timestamp < info.timestamp:
            return [edit]
        delay_s = (revert.timestamp - info.timestamp).total_seconds()
        return [edit, replace(edit, timestamp=revert.timestamp, kind=EventKind.REVERT, delay_s=delay_s)]

    def report(
        self, user_score: float | None = None, user_model: str = "", moved_to: str | None = None
    ) -> EditReport:
        alert = self.alert_status is not None
        verdict = replace(self.verdict, words=(), sentences=(), reasons=()) if self.repair else self.verdict
        return EditReport(
            info=self.info,
            verdict=verdict,
            alert=alert,
            user_score=user_score,
            user_model="" if user_score is None else user_model,
            revert=self.revert,
            text_hidden=not self.quotable,
            blocked_at=self.blocked_at,
            deleted_at=self.deleted_at,
            moved_to=None if moved_to == self.info.title else moved_to,
        )


def events_by_user(records: Iterable[EditRecord]) -> dict[UserKey, list[UserEvent]]:
    """Each author's events, in the model's order."""
    events: dict[UserKey, list[UserEvent]] = defaultdict(list)
    for record in records:
        if author := record.author:
            events[author] += record.events()
    return {user: sorted(own) for user, own in events.items()}
