"""The rows of the Action API. With a privileged login a hidden value comes too, so only its flag counts."""

from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel

from vandalwatch.domain.edits import Edit, Hidden
from vandalwatch.domain.users import Editor
from vandalwatch.ingestion.live.news import UNKNOWN_BYTES, Notice, named_groups


class Slot(BaseModel):
    content: str | None = None
    texthidden: bool = False


class RevisionRow(BaseModel):
    revid: int
    parentid: int | None = None
    timestamp: AwareDatetime
    user: str | None = None
    comment: str | None = None
    size: int = UNKNOWN_BYTES
    sha1: str | None = None
    tags: list[str] = []
    slots: dict[str, Slot] = {}
    userhidden: bool = False
    commenthidden: bool = False
    sha1hidden: bool = False
    title: str = ""
    ns: int = 0
    pageid: int | None = None

    @property
    def hidden(self) -> Hidden:
        text = self.sha1hidden or any(slot.texthidden for slot in self.slots.values())
        return Hidden(text, self.userhidden, self.commenthidden)

    @property
    def text(self) -> str | None:
        return None if self.hidden.text or "main" not in self.slots else self.slots["main"].content

    @property
    def reverts(self) -> bool:
        return not {"mw-rollback", "mw-undo", "mw-manual-revert"}.isdisjoint(self.tags)

    def notice(self, wiki: str) -> Notice:
        edit = Edit(
            wiki=wiki,
            rev_id=self.revid,
            title=self.title,
            user=self.user,
            timestamp=self.timestamp,
            comment=self.comment,
            parent_id=self.parentid,
            page_id=self.pageid,
            namespace=self.ns,
        )
        return Notice(edit, self.size, self.hidden)


class ListedRevision(RevisionRow):
    """One that we learn of from a list, which must name its page."""

    title: str
    ns: int
    pageid: int

    @classmethod
    def of_change(cls, row: dict[str, Any]) -> "ListedRevision":
        """From a row of recent changes."""
        size = max(row.get("oldlen") or 0, row.get("newlen") or 0)
        return cls.model_validate({**row, "parentid": row.get("old_revid"), "size": size})


class UserRow(BaseModel):
    name: str
    groups: list[str] = []
    editcount: int | None = None
    registration: AwareDatetime | None = None

    def editor(self, seen_at: datetime) -> Editor:
        return Editor(self.name, seen_at, named_groups(self.groups), self.editcount, self.registration)
