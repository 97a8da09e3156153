"""Checks an edit, fills in its defaults, hashes its texts and trims them for the first hop."""

import hashlib
from datetime import UTC, datetime

from rapidfuzz.distance import Postfix, Prefix

from vandalwatch.domain.edits import MAX_ID, MAX_TEXT_BYTES, Change, Edit, EditInfo, Revert, Revision
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.facts import Facts, PageAction
from vandalwatch.ingestion.wikis import language_of_wiki, namespace_of_title

MAX_NAME_BYTES = 1000  # Four times MediaWiki's limit on titles and names; two of them fit an index entry.
MAX_COMMENT_CHARS = 65_535  # What MediaWiki's comment store holds.
_MAX_NAMESPACE = 2**31 - 1
# An unset protobuf time reads as the first; a time in the wrong unit lands far beyond the second.
_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)


def admit(edit: Edit) -> Revision:
    """The revision for an edit that is to be stored."""
    revision = prepare(edit)
    check(revision)
    return revision


def prepare(edit: Edit) -> Revision:
    """The revision for an edit that is only to be scored, and so needs no identity."""
    if edit.old_size is not None and not 0 <= edit.old_size <= MAX_ID:
        raise InvalidInputError(f"old_size is {edit.old_size}, which is not a page's size")
    old, new = _encoded("old_text", edit.old_text), _encoded("new_text", edit.new_text)
    info = EditInfo(
        wiki=_name(edit.wiki),
        rev_id=edit.rev_id,
        title=_name(edit.title),
        user=_name(edit.user) or None,
        timestamp=edit.timestamp,
        comment=_storable(edit.comment[:MAX_COMMENT_CHARS]) if edit.comment else None,
        parent_id=edit.parent_id or None,
        page_id=edit.page_id or None,
        namespace=namespace_of_title(edit.title) if edit.namespace is None else edit.namespace,
        lang=(_name(edit.lang) or language_of_wiki(_name(edit.wiki))).lower(),
        categories=tuple(_storable(category) for category in edit.categories),
    )
    change = None
    if old is not None and new is not None:
        offset, old_text, new_text = _trim(edit.old_text or "", edit.new_text or "")
        change = Change(
            old_text=_storable(old_text),
            new_text=_storable(new_text),
            offset=offset,
            old_size=edit.old_size if edit.excerpt else len(old),
            size_change=len(new) - len(old),
            lang=info.lang,
        )
    return Revision(
        info=info,
        change=change,
        sha1=None if edit.excerpt or new is None else hashlib.sha1(new).digest(),
        # An empty old text is most often a page that did not exist, which no edit can restore.
        parent_sha1=None if edit.excerpt or not old else hashlib.sha1(old).digest(),
        revert=Revert(edit.reverted_at, _name(edit.reverted_by) or None) if edit.reverted_at else None,
    )


def check(revision: Revision) -> None:
    """Refuses a revision that cannot be stored, or whose facts contradict each other."""
    info, revert = revision.info, revision.revert
    for field in ("wiki", "title"):
        _check_required(field, getattr(info, field))
    for field in ("user", "lang"):
        check_name(field, getattr(info, field))
    for field in ("rev_id", "parent_id", "page_id"):
        _check_id(field, getattr(info, field))
    if abs(info.namespace) > _MAX_NAMESPACE:
        raise InvalidInputError(f"namespace is {info.namespace}, which no wiki has")
    _check_time(info.timestamp)
    if revert is not None:
        check_name("reverted_by", revert.user)
        if not info.timestamp <= revert.timestamp < _LATEST:
            raise InvalidInputError("reverted_at is before the edit's timestamp, or after the year 2200")


def check_facts(facts: Facts) -> None:
    _check_required("wiki", facts.wiki)
    for hiding in facts.hidings:
        _check_id("rev_id", hiding.rev_id)
    for name in facts.hidden_names:
        _check_required("a hidden name", name)
    for log_id in (*facts.hidden_log_ids, *(block.log_id for block in facts.blocks)):
        _check_id("log_id", log_id or None)
    for block in facts.blocks:
        _check_required("target", block.target)
        _check_required("action", block.action)
        _check_time(block.timestamp)
        if "\0" in block.reason or len(block.reason) > MAX_COMMENT_CHARS:
            raise InvalidInputError(f"reason holds a NUL character, or more than {MAX_COMMENT_CHARS:,}")
    for event in facts.page_events:
        _check_id("page_id", event.page_id)
        _check_required("action", event.action)
        _check_time(event.timestamp)
        if event.action is PageAction.MOVE:
            _check_required("new_title", event.new_title)
    for editor in facts.editors:
        for name in (editor.name, *editor.groups):
            _check_required("an editor's name or group", name)
        _check_time(editor.seen_at)
        _check_id("edit_count", editor.edit_count or None)


def _check_id(field: str, number: int | None) -> None:
    if number is not None and not 0 < number <= MAX_ID:
        raise InvalidInputError(f"{field} is {number}, but must be from 1 to {MAX_ID}")


def _check_time(timestamp: datetime) -> None:
    if not _EARLIEST < timestamp < _LATEST:
        raise InvalidInputError("timestamp is missing, or not between the years 1970 and 2200")


def _check_required(field: str, name: str | None) -> None:
    if not name or not name.strip():
        raise InvalidInputError(f"{field} is empty")
    check_name(field, name)


def check_name(field: str, name: str | None) -> None:
    if name and len(name.encode()) > MAX_NAME_BYTES:
        raise InvalidInputError(f"{field} is longer than the limit of {MAX_NAME_BYTES} bytes")
    if name and "\0" in name:
        raise InvalidInputError(f"{field} holds a NUL character")


def _name(name: str | None) -> str:
    """MediaWiki has no name with these spaces, so they must not split a page's or a user's history."""
    return (name or "").replace("\N{NO-BREAK SPACE}", " ").strip()


def _storable(text: str) -> str:
    """PostgreSQL cannot hold NUL. MediaWiki makes the same swap, which moves no offset."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def _encoded(field: str, text: str | None) -> bytes | None:
    if text is None:
        return None
    data = text.encode()
    if len(data) > MAX_TEXT_BYTES:
        raise InvalidInputError(f"{field} has {len(data):,} bytes; the limit is {MAX_TEXT_BYTES >> 20} MiB")
    return data


def _trim(old: str, new: str) -> tuple[int, str, str]:
    """Drops the whole lines that both texts begin and end with; says how many characters went in front."""
    offset = old.rfind("\n", 0, Prefix.similarity(old, new)) + 1
    shared_end = min(Postfix.similarity(old, new), len(old) - offset, len(new) - offset)
    line_break = old.find("\n", len(old) - shared_end)
    tail = len(old) - line_break if line_break >= 0 else 0
    return offset, old[offset : len(old) - tail], new[offset : len(new) - tail]
