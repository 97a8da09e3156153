"""The block log."""

from collections.abc import Iterable, Sequence

from vandalwatch.domain.blocks import Block, BlockAction, Terms
from vandalwatch.domain.users import UserKey, window_span
from vandalwatch.store.database import Transaction, as_json
from vandalwatch.store.marks import user_keys, user_of


def save(transaction: Transaction, wiki: str, entries: Sequence[Block]) -> list[UserKey]:
    """Names the known users whom the new entries concern."""
    rows = transaction.rows("blocks.save", wiki=wiki, rows=as_json(entries)) if entries else []
    return [UserKey(wiki, row["user_name"]) for row in rows]


def purge_reasons(transaction: Transaction, wiki: str, log_ids: Sequence[int]) -> None:
    if log_ids:
        transaction.run("blocks.purge_reasons", wiki=wiki, log_ids=list(log_ids))


def of_users(transaction: Transaction, users: Iterable[UserKey]) -> dict[UserKey, list[Block]]:
    """Oldest first. An address has the entries of the ranges that hold it too."""
    found: dict[UserKey, list[Block]] = {user: [] for user in users}
    for row in transaction.rows("blocks.of_users", users=user_keys(found)) if found else ():
        action = BlockAction(row["action"])
        block = Block(row["target"], action, row["logged_at"], row["until"], row["reason"], row["log_id"])
        found[user_of(row)].append(block)
    return found


def terms(transaction: Transaction, users: Iterable[UserKey]) -> dict[UserKey, Terms]:
    return {user: Terms(own, window_span(user.name)) for user, own in of_users(transaction, users).items()}
