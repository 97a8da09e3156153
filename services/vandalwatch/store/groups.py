"""Groups, the evidence that they are made from, and the marks on wikis whose groups are out of date."""

from collections.abc import Iterable, Sequence

from vandalwatch.domain.groups import SUSPECT_SCORE, Group, Sighting
from vandalwatch.domain.users import UserEvent, UserKey
from vandalwatch.domain.verdicts import SOUND_SCORE
from vandalwatch.store.codecs import codec
from vandalwatch.store.database import Transaction, as_json
from vandalwatch.store.events import event_of


def mark(transaction: Transaction, wikis: Iterable[str]) -> None:
    if distinct := list(set(wikis)):
        transaction.run("groups.mark", wikis=distinct)


def marked_wikis(transaction: Transaction) -> list[str]:
    return [row["wiki"] for row in transaction.rows("groups.marked")]


def lock(transaction: Transaction, wiki: str) -> None:
    transaction.lock(f"groups of {wiki}")


def clear_marks(transaction: Transaction, wiki: str) -> bool:
    """Whether the wiki was marked. What is read after this reflects every mark that it cleared."""
    lock(transaction, wiki)
    return transaction.run("groups.clear_marks", wiki=wiki).rowcount > 0


def sightings(transaction: Transaction, wiki: str) -> list[Sighting]:
    rows = transaction.run(
        "groups.sightings", wiki=wiki, suspect_score=SUSPECT_SCORE, sound_score=SOUND_SCORE
    )
    return [Sighting(*row.values()) for row in rows]


def embeddings(transaction: Transaction, wiki: str, names: Iterable[str]) -> dict[str, list[float]]:
    rows = transaction.run("groups.embeddings", wiki=wiki, names=list(set(names)))
    return {row["user_name"]: row["embedding"] for row in rows}


def of_wiki(transaction: Transaction, wiki: str) -> list[Group]:
    return codec(list[Group]).validate_python(transaction.rows("groups.of_wiki", wiki=wiki))


def by_id(transaction: Transaction, ids: Sequence[str]) -> dict[str, Group]:
    rows = transaction.rows("groups.by_id", ids=ids) if ids else []
    return {group.id: group for group in codec(list[Group]).validate_python(rows)}


def of_user(transaction: Transaction, user: UserKey) -> list[Group]:
    return codec(list[Group]).validate_python(transaction.rows("groups.of_user", **user._asdict()))


def edits(transaction: Transaction, group: Group, members: int, each: int) -> dict[str, list[UserEvent]]:
    """So many edits of so many members, those to shared pages first. Both are in order of time."""
    rows = transaction.run("groups.edits", id=group.id, members=members, each=each)
    found: dict[str, list[UserEvent]] = {}
    for row in rows:
        found.setdefault(row["user_name"], []).append(event_of(row))
    return found


def replace(transaction: Transaction, before: Sequence[Group], after: Sequence[Group]) -> None:
    """Writes only what differs."""
    transaction.run("groups.delete", ids=[group.id for group in set(before).difference(after)])
    transaction.run("groups.insert", rows=as_json(list(set(after).difference(before))))


def page(transaction: Transaction, wiki: str, after: tuple[float, str], limit: int) -> list[Group]:
    """The groups that rank below the one with that score and id."""
    rows = transaction.rows("groups.list", wiki=wiki, after_score=after[0], after_id=after[1], limit=limit)
    return codec(list[Group]).validate_python(rows)
