"""Groups, the evidence that they are made from, and the marks on wikis whose groups are out of date."""

from collections.abc import Iterable, Sequence

from vandalwatch.domain.groups import Group, Sighting
from vandalwatch.store.database import Transaction, as_json


def mark(transaction: Transaction, wikis: Iterable[str]) -> None:
    transaction.run("groups.mark", wikis=list(set(wikis)))


def marked_wikis(transaction: Transaction) -> list[str]:
    return [row["wiki"] for row in transaction.rows("groups.marked")]


def clear_marks(transaction: Transaction, wiki: str) -> bool:
    """Whether the wiki was marked. What is read after this reflects every mark that it cleared."""
    transaction.lock(f"groups of {wiki}")
    return transaction.run("groups.clear_marks", wiki=wiki).rowcount > 0


def sightings(transaction: Transaction, wiki: str) -> list[Sighting]:
    rows = transaction.rows("groups.sightings", wiki=wiki)
    return [Sighting(row["title"], row["edited_at"], row["user_name"]) for row in rows]


def embeddings(transaction: Transaction, wiki: str, names: Iterable[str]) -> dict[str, list[float]]:
    rows = transaction.rows("groups.embeddings", wiki=wiki, names=list(set(names)))
    return {row["user_name"]: row["embedding"] for row in rows}


def replace(transaction: Transaction, wiki: str, groups: Sequence[Group]) -> None:
    transaction.run("groups.delete", wiki=wiki)
    transaction.run("groups.insert", rows=as_json(groups))


def page(transaction: Transaction, wiki: str, after: tuple[float, str], limit: int) -> list[Group]:
    """The groups that rank below the one with that score and id."""
    rows = transaction.rows("groups.list", wiki=wiki, after_score=after[0], after_id=after[1], limit=limit)
    return [Group(**{**row, "users": tuple(row["users"]), "pages": tuple(row["pages"])}) for row in rows]
