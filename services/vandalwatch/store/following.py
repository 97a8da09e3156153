"""The checkpoints of live wikis, and the replicas that follow them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from vandalwatch.domain.errors import SetupError
from vandalwatch.domain.following import Source, SourceState
from vandalwatch.store.database import Transaction, as_json

# A replica that is silent this long counts as dead. With its successor's start, that stays under 30 s.
SILENCE = timedelta(seconds=15)


class Checkpoint(NamedTuple):
    started_at: datetime
    position: datetime
    topics: dict[str, datetime]


def register(transaction: Transaction, sources: Collection[Source]) -> None:
    transaction.run("following.register", sources=[source.address for source in sources])


def claim(transaction: Transaction, source: Source, wiki: str, start: datetime) -> Checkpoint:
    """A new wiki is followed from `start`. One that the operator has named keeps its place when it moves."""
    transaction.lock("followed wikis")
    rows = transaction.rows("following.holder", wiki=wiki)
    if not rows:
        transaction.run("following.begin", source=source.address, wiki=wiki, start=start)
        return Checkpoint(start, start, {})
    (row,) = rows
    if row["source"] != source.address:
        if source.wiki is None:
            raise SetupError(
                f"the wiki calls itself {wiki}, as {row['source']} does. If the two are one wiki, write the "
                f"source as {wiki}={source.address}; if not, put an id of your choice before the ="
            )
        transaction.run("following.forget", source=source.address)
        transaction.run("following.rename", source=source.address, wiki=wiki)
        row["topics"] = {}
    topics = {topic: datetime.fromisoformat(time) for topic, time in row["topics"].items()}
    return Checkpoint(row["started_at"], row["position"], topics)


def source_of(transaction: Transaction, wiki: str) -> str:
    """Empty if the wiki has never been followed."""
    return next((row["source"] for row in transaction.rows("following.holder", wiki=wiki)), "")


def advance(
    transaction: Transaction, wikis: Collection[str], position: datetime, topics: Mapping[str, datetime]
) -> None:
    transaction.run("following.advance", wikis=list(wikis), position=position, topics=as_json(topics))


def skip(transaction: Transaction, wikis: Collection[str], end: datetime) -> dict[str, datetime]:
    """Gives up what lies before `end`. Says where that leaves a gap, and from when, by source."""
    rows = transaction.rows("following.skip", wikis=list(wikis), end=end)
    return {row["source"]: row["gap_start"] for row in rows}


def save_problems(transaction: Transaction, problems: Mapping[str, str]) -> None:
    transaction.run("following.save_problems", problems=as_json(problems))


def states(transaction: Transaction) -> list[SourceState]:
    active = {source for feeds in replicas(transaction).values() for feed in feeds for source in feed}
    rows = (row for row in transaction.rows("following.states") if row["wiki"] or row["source"] in active)
    return [SourceState(**row, active=row["source"] in active) for row in rows]


def beat(transaction: Transaction, replica: str, feeds: Collection[Sequence[str]]) -> None:
    """Says that the replica is alive, and could follow these. A feed is the sources that go together."""
    transaction.run("following.beat", id=replica, feeds=as_json(list(feeds)))


def replicas(transaction: Transaction) -> dict[str, set[tuple[str, ...]]]:
    rows = transaction.rows("following.alive", silence=SILENCE)
    return {row["id"]: set(map(tuple, row["feeds"])) for row in rows}


def leave(transaction: Transaction, replica: str) -> None:
    transaction.run("following.leave", id=replica)
