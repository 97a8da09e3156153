"""Joins a notice with what the wiki gave for the revision and its parent."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from vandalwatch.domain.edits import Revision, Undone
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.live.news import Notice
from vandalwatch.ingestion.live.rows import RevisionRow
from vandalwatch.ingestion.live.site import Fetched

BATCH_BYTES = 7 * 2**20  # Just under what fits in one reply.
NOT_ASKED = "the wiki could not be asked for the text"
_NOT_FOUND = "the wiki does not have the revision or its parent"
# Not a part of an address or of a temporary account's name.
_NUMBER = re.compile(r"(?<![0-9A-Za-z.~])(?<![0-9A-F:]:)(?<!\d-)\d{1,18}(?![0-9A-Z]|[.:-][0-9A-F:])")


def rev_ids(notices: Iterable[Notice]) -> set[int]:
    return {rev_id for each in notices for rev_id in (each.edit.rev_id, each.edit.parent_id) if rev_id}


def portions(notices: Iterable[Notice], ids_at_once: int) -> Iterator[list[Notice]]:
    """As many as one request can fetch, which also bounds the text that is held."""
    portion: list[Notice] = []
    ids, size = set[int](), 0
    for notice in notices:
        own = rev_ids([notice])
        if portion and (len(ids | own) > ids_at_once or size + len(own - ids) * notice.size > BATCH_BYTES):
            yield portion
            portion, ids, size = [], set(), 0
        portion.append(notice)
        size += len(own - ids) * notice.size
        ids |= own
    if portion:
        yield portion


def bare_revision(notice: Notice, lang: str | None, problem: str) -> Revision:
    revision = admit(replace(notice.edit, lang=lang))
    return replace(revision, hidden=notice.hidden, undoes=notice.undoes, problem=problem)


def whole_revision(notice: Notice, lang: str, fetched: Fetched) -> Revision:
    edit = notice.edit
    own, parent = fetched.found.get(edit.rev_id), fetched.found.get(edit.parent_id or 0)
    if own is None:
        return bare_revision(notice, lang, fetched.failed.get(edit.rev_id, _NOT_FOUND))
    notice = replace(notice, hidden=notice.hidden | own.hidden, undoes=notice.undoes or _undone(own))
    old_text = (parent.text if parent else None) if edit.parent_id or own.parentid else ""
    edit = replace(edit, parent_id=edit.parent_id or own.parentid)
    problem = fetched.failed.get(edit.parent_id, _NOT_FOUND) if edit.parent_id and not parent else ""
    try:
        texts = replace(edit, old_text=old_text, new_text=own.text)
        return bare_revision(replace(notice, edit=texts), lang, problem)
    except InvalidInputError as error:
        return bare_revision(replace(notice, edit=edit), lang, str(error))


def hashed_revision(row: RevisionRow, wiki: str) -> Revision:
    """Enough to find reverts by."""
    sha1 = bytes.fromhex(row.sha1) if row.sha1 and not row.hidden.text else None
    return replace(bare_revision(row.notice(wiki), None, ""), sha1=sha1, undoes=_undone(row))


def _undone(row: RevisionRow) -> Undone | None:
    """In every language, the comment that MediaWiki offers for an undo has the revision's id."""
    if "mw-rollback" in row.tags and row.parentid:
        return Undone(row.parentid, row.parentid)
    if "mw-undo" in row.tags and not row.commenthidden and (rev_id := undone_id(row.comment or "")):
        return Undone(rev_id, rev_id)
    return None


def undone_id(comment: str) -> int | None:
    number = _NUMBER.search(comment)
    return int(number[0]) if number else None
