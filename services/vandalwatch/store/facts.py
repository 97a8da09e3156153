"""Hidings, moves and deletions, and the marks on the stored edits that they bear on.

Write them, and read them for an edit, only under the wiki's lock: then neither can miss the other.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict

from vandalwatch.domain.edits import EditInfo, EditKey, Hidden
from vandalwatch.domain.facts import Facts, Hiding, PageAction
from vandalwatch.domain.records import HIDDEN_TITLE, Hindsight
from vandalwatch.domain.users import UserKey
from vandalwatch.store import blocks, examples
from vandalwatch.store.database import Transaction, as_json


def save(transaction: Transaction, facts: Facts) -> list[UserKey]:
    """Names the users whose alerts may have changed."""
    wiki = facts.wiki
    named = (
        transaction.rows("facts.edits_of", wiki=wiki, names=list(facts.hidden_names))
        if facts.hidden_names
        else []
    )
    nameless = (Hiding(row["rev_id"], Hidden(user=True)) for row in named)
    save_hidings(transaction, wiki, [*facts.hidings, *nameless], live=True)
    if facts.page_events:
        rows, page_ids = as_json(facts.page_events), [event.page_id for event in facts.page_events]
        transaction.run("facts.save_page_events", wiki=wiki, rows=rows, no_title=HIDDEN_TITLE)
        transaction.run("facts.join_moved_pages", wiki=wiki, page_ids=page_ids)
        deleted = [event.page_id for event in facts.page_events if event.action is not PageAction.MOVE]
        examples.purge(transaction, wiki, page_ids=deleted)
    if facts.editors:
        transaction.run("facts.save_editors", wiki=wiki, rows=as_json(facts.editors))
    blocked = blocks.save(transaction, wiki, facts.blocks)
    if blocked:
        transaction.run("facts.mark_flagged", wiki=wiki, names=[user.name for user in blocked])
    blocks.purge_reasons(transaction, wiki, facts.hidden_log_ids)
    return blocked


def save_hidings(transaction: Transaction, wiki: str, hidings: Sequence[Hiding], live: bool) -> None:
    if rows := [{"rev_id": each.rev_id, **asdict(each.hidden)} for each in hidings if each.hidden]:
        transaction.run("facts.save_hidings", wiki=wiki, rows=as_json(rows), live=live)
        examples.purge(transaction, wiki, [row["rev_id"] for row in rows])


def hindsight(transaction: Transaction, infos: Collection[EditInfo]) -> dict[EditKey, Hindsight]:
    """For those of the edits that any fact bears on."""
    wanted = [
        {"wiki": each.wiki, "rev_id": each.rev_id, "parent_id": each.parent_id, "page_id": each.page_id}
        for each in infos
    ]
    return {
        EditKey(row["wiki"], row["rev_id"]): Hindsight(
            hidden=Hidden(bool(row["text_hidden"]), bool(row["user_hidden"]), bool(row["comment_hidden"])),
            parent_hidden=bool(row["parent_hidden"]),
            moved=bool(row["moved_at"] or row["suppressed_at"]),
            deleted_at=row["deleted_at"],
            suppressed_at=row["suppressed_at"],
        )
        for row in transaction.rows("facts.hindsight", edits=as_json(wanted))
    }


def marked_wikis(transaction: Transaction) -> Iterable[str]:
    return [row["wiki"] for row in transaction.rows("facts.marked_wikis")]


def take_marks(transaction: Transaction, wiki: str, limit: int) -> tuple[list[EditKey], bool]:
    """The edits, and whether a live source has marked any of them."""
    rows = transaction.rows("facts.take_marks", wiki=wiki, limit=limit)
    return [EditKey(wiki, row["rev_id"]) for row in rows], any(row["live"] for row in rows)
