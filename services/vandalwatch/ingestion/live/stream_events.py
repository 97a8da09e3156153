"""The news in the events of Wikimedia's EventStreams."""

from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel

from vandalwatch.domain.edits import Edit, Hidden, Undone
from vandalwatch.domain.facts import Facts, Hiding, PageAction, PageEvent
from vandalwatch.domain.users import Editor
from vandalwatch.ingestion.live.log_entries import LogEntry
from vandalwatch.ingestion.live.news import UNKNOWN_BYTES, News, Notice, named_groups

PAGE_CHANGES = "mediawiki.page_change.v1"
# Blocks are only in the second. The first tells of a hiding only for a page's latest revision.
STREAMS = (PAGE_CHANGES, "mediawiki.recentchange", "mediawiki.revision-visibility-change")


class _Editor(BaseModel):
    user_text: str | None = None
    user_id: int | None = None
    groups: list[str] = []
    edit_count: int | None = None
    registration_dt: AwareDatetime | None = None

    def details(self, seen_at: datetime) -> Editor | None:
        if not self.user_text or not self.user_id:
            return None
        return Editor(
            self.user_text, seen_at, named_groups(self.groups), self.edit_count, self.registration_dt
        )


class _Revert(BaseModel):
    method: str | None = None
    rev_reverted_oldest_id: int | None = None
    rev_reverted_newest_id: int | None = None

    def undone(self) -> Undone | None:
        """A manual revert is no more than a matching hash, which we judge for ourselves."""
        first, last = self.rev_reverted_oldest_id, self.rev_reverted_newest_id
        return Undone(first, last) if first and last and self.method != "manual" else None


class _Revision(BaseModel):
    rev_id: int
    rev_dt: AwareDatetime
    rev_parent_id: int | None = None
    rev_size: int = UNKNOWN_BYTES
    comment: str | None = None
    editor: _Editor = _Editor()
    revert: _Revert = _Revert()
    is_content_visible: bool = True
    is_editor_visible: bool = True
    is_comment_visible: bool = True

    @property
    def hidden(self) -> Hidden:
        return Hidden(not self.is_content_visible, not self.is_editor_visible, not self.is_comment_visible)


class _Page(BaseModel):
    page_id: int
    page_title: str
    namespace_id: int | None = None


class _PageChange(BaseModel):
    page_change_kind: str
    dt: AwareDatetime
    page: _Page
    revision: _Revision
    performer: _Editor | None = None

    def news(self, wiki: str) -> News:
        kind, page, revision = self.page_change_kind, self.page, self.revision
        title = page.page_title.replace("_", " ")
        if kind in ("create", "edit"):
            return News(Facts(wiki), (self._notice(wiki, title),))
        if kind == "move":
            return News(Facts(wiki, page_events=(PageEvent(page.page_id, PageAction.MOVE, self.dt, title),)))
        if kind == "delete":
            suppressed = self.performer is None and revision.hidden == Hidden(True, True, True)
            action = PageAction.SUPPRESS if suppressed else PageAction.DELETE
            return News(Facts(wiki, page_events=(PageEvent(page.page_id, action, self.dt),)))
        return News(
            Facts(wiki, hidings=(Hiding(revision.rev_id, revision.hidden),) if revision.hidden else ())
        )

    def _notice(self, wiki: str, title: str) -> Notice:
        revision = self.revision
        edit = Edit(
            wiki=wiki,
            rev_id=revision.rev_id,
            title=title,
            user=revision.editor.user_text,
            timestamp=revision.rev_dt,
            comment=revision.comment,
            parent_id=revision.rev_parent_id,
            page_id=self.page.page_id,
            namespace=self.page.namespace_id,
        )
        # A name is left out on purpose, so nothing that comes later may fill it in.
        hidden = revision.hidden | Hidden(user=edit.user is None)
        editor = None if hidden.user else revision.editor.details(self.dt)
        return Notice(edit, revision.rev_size, hidden, revision.revert.undone(), editor)


class _Visibility(BaseModel):
    text: bool
    user: bool
    comment: bool


class _VisibilityChange(BaseModel):
    rev_id: int
    visibility: _Visibility

    def news(self, wiki: str) -> News:
        shown = self.visibility
        hiding = Hiding(self.rev_id, Hidden(not shown.text, not shown.user, not shown.comment))
        return News(Facts(wiki, hidings=(hiding,)))


def wiki_of(event: dict[str, Any]) -> str | None:
    """None for a canary, which only shows that the stream works."""
    if event["meta"].get("domain") == "canary":
        return None
    return event.get("wiki_id") or event.get("wiki") or event.get("database")


def news_of(event: dict[str, Any], wiki: str) -> News:
    if "page_change_kind" in event:
        return _PageChange.model_validate(event).news(wiki)
    if "visibility" in event:
        return _VisibilityChange.model_validate(event).news(wiki)
    if event.get("type") == "log":
        return LogEntry.model_validate(event).news(wiki)
    return News(Facts(wiki))
