"""Stored edits, with their verdicts and diffs."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from psycopg.types.json import Json

from vandalwatch.domain.edits import EditInfo, EditKey, Hidden, Revert, Undone
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import EditReport, Passage, Reason, Verdict, Word
from vandalwatch.store.database import Row, Transaction, as_json
from vandalwatch.store.diffs import DIFF_FORMAT


def load(transaction: Transaction, keys: Iterable[EditKey]) -> dict[EditKey, EditRecord]:
    """Records whose verdicts have their scores, but no words."""
    records = map(_record, transaction.rows("edits.load", keys=_keys(keys)))
    return {record.info.key: record for record in records}


def around(
    transaction: Transaction, histories: Iterable[Sequence[EditRecord]], margin: int
) -> list[EditRecord]:
    """What is stored of each page from its first given record to its last, and `margin` more each side."""
    spans = [
        {
            "wiki": first.info.wiki,
            "page": first.page,
            "first_at": first.info.timestamp,
            "first_id": first.info.rev_id,
            "last_at": last.info.timestamp,
            "last_id": last.info.rev_id,
        }
        for first, last in ((history[0], history[-1]) for history in histories)
    ]
    return [_record(row) for row in transaction.rows("edits.around", spans=as_json(spans), margin=margin)]


def made_at(transaction: Transaction, wiki: str, title: str, times: Iterable[datetime]) -> list[int]:
    """The revisions of these times, of the page that last had the title."""
    return [
        row["rev_id"] for row in transaction.rows("edits.made_at", wiki=wiki, title=title, times=list(times))
    ]


def reports(transaction: Transaction, keys: Iterable[EditKey]) -> dict[EditKey, EditReport]:
    result = {}
    for row in transaction.rows("edits.reports", keys=_keys(keys)):
        record = _record(row, **_shown(row["highlights"]))
        result[record.info.key] = record.report(row["user_score"], row["user_model"], row["moved_to"])
    return result


def _shown(highlights: Row | None) -> Row:
    if not highlights:
        return {}
    return {
        "words": tuple([Word(**word) for word in highlights["words"]]),
        "sentences": tuple([Passage(**sentence) for sentence in highlights["sentences"]]),
        "reasons": tuple([Reason(**reason) for reason in highlights.get("reasons", ())]),
        "removed_text": highlights["removed_text"],
        "size_change": highlights["size_change"],
    }


def save(transaction: Transaction, records: Iterable[EditRecord]) -> None:
    transaction.run("edits.save", rows=as_json([_row(record) for record in records]))


def save_diffs(transaction: Transaction, judged: Iterable[tuple[EditRecord, bytes]]) -> None:
    rows = [
        {
            **record.info.key._asdict(),
            "format": DIFF_FORMAT,
            "diff": _bytea(diff) if record.quotable else None,
            "highlights": {
                field: getattr(record.verdict, field)
                for field in ("words", "sentences", "reasons", "removed_text", "size_change")
            },
        }
        for record, diff in judged
    ]
    transaction.run("edits.save_diffs", rows=as_json(rows))


def packed_diffs(transaction: Transaction, keys: Iterable[EditKey]) -> dict[EditKey, bytes]:
    rows = transaction.rows("edits.diffs", keys=_keys(keys))
    return {EditKey(row["wiki"], row["rev_id"]): row["diff"] for row in rows}


def has_wiki(transaction: Transaction, wiki: str) -> bool:
    return bool(transaction.rows("edits.has_wiki", wiki=wiki)[0]["exists"])


def drop_diffs(transaction: Transaction, keys: Sequence[EditKey]) -> None:
    if keys:
        transaction.run("edits.drop_diffs", keys=_keys(keys))


def purge_diffs(transaction: Transaction, keys: Sequence[EditKey]) -> None:
    if keys:
        transaction.run("edits.purge_diffs", keys=_keys(keys))


def lock(transaction: Transaction, wikis: Iterable[str]) -> None:
    """A revert spans revisions that other batches bring, so a wiki's batches commit one at a time."""
    for wiki in sorted(set(wikis)):
        transaction.lock(f"edits of {wiki}")


def _keys(keys: Iterable[EditKey]) -> Json:
    return as_json([key._asdict() for key in set(keys)])


def _bytea(data: bytes | None) -> str | None:
    return None if data is None else rf"\x{data.hex()}"


def _row(record: EditRecord) -> Row:
    info, verdict, stated, found = record.info, record.verdict, record.stated_revert, record.found_revert
    return {
        "wiki": info.wiki,
        "rev_id": info.rev_id,
        "title": info.title,
        "user_name": info.user,
        "edited_at": info.timestamp,
        "comment": info.comment,
        "parent_id": info.parent_id,
        "page_id": info.page_id,
        "namespace": info.namespace,
        "lang": info.lang,
        "categories": info.categories,
        "sha1": _bytea(record.sha1),
        "parent_sha1": _bytea(record.parent_sha1),
        "edit_score": verdict.edit_score,
        "flagged": verdict.flagged,
        "model": verdict.model,
        "unscored_reason": verdict.unscored_reason,
        "stated_revert_at": stated and stated.timestamp,
        "stated_revert_by": stated and stated.user,
        "found_revert_at": found and found.timestamp,
        "found_revert_by": found and found.user,
        "found_revert_rev_id": found and found.rev_id,
        "repair": record.repair,
        "assumed_first": record.assumed_first,
        "text_hidden": record.hidden.text,
        "user_hidden": record.hidden.user,
        "comment_hidden": record.hidden.comment,
        "parent_hidden": record.parent_hidden,
        "undoes_from": record.undoes and record.undoes.first_rev_id,
        "undoes_to": record.undoes and record.undoes.last_rev_id,
        "trusted": record.trusted,
        "moved": record.moved,
        "blocked_at": record.blocked_at,
        "deleted_at": record.deleted_at,
    }


def _record(row: Row, **shown: Any) -> EditRecord:
    stated_at, found_at = row["stated_revert_at"], row["found_revert_at"]
    return EditRecord(
        info=EditInfo(
            wiki=row["wiki"],
            rev_id=row["rev_id"],
            title=row["title"],
            user=row["user_name"],
            timestamp=row["edited_at"],
            comment=row["comment"],
            parent_id=row["parent_id"],
            page_id=row["page_id"],
            namespace=row["namespace"],
            lang=row["lang"],
            categories=tuple(row["categories"]),
        ),
        verdict=Verdict(
            edit_score=row["edit_score"],
            flagged=row["flagged"],
            model=row["model"],
            unscored_reason=row["unscored_reason"],
            **shown,
        ),
        sha1=row["sha1"],
        parent_sha1=row["parent_sha1"],
        stated_revert=stated_at and Revert(stated_at, row["stated_revert_by"]),
        found_revert=found_at and Revert(found_at, row["found_revert_by"], row["found_revert_rev_id"]),
        repair=row["repair"],
        assumed_first=row["assumed_first"],
        undoes=None if row["undoes_from"] is None else Undone(row["undoes_from"], row["undoes_to"]),
        trusted=row["trusted"],
        hidden=Hidden(row["text_hidden"], row["user_hidden"], row["comment_hidden"]),
        parent_hidden=row["parent_hidden"],
        moved=row["moved"],
        blocked_at=row["blocked_at"],
        deleted_at=row["deleted_at"],
    )
