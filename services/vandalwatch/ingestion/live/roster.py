"""Shares the sources among the ingestion replicas, and follows this one's share.

Each replica reports that it is alive, and all work out the same shares from those reports. For a moment
two may follow one source. That does no harm, as repeats store nothing and checkpoints never go back.
"""

import time
import uuid
from collections import Counter
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from functools import partial

import structlog

from vandalwatch.domain.following import SourceState
from vandalwatch.ingestion.live.follower import Follower
from vandalwatch.ingestion.live.polling import Polling
from vandalwatch.ingestion.live.streaming import Streaming
from vandalwatch.ingestion.live.web import Pacer
from vandalwatch.ingestion.pipeline import Pipeline
from vandalwatch.runtime.service import Context
from vandalwatch.store import following

log = structlog.get_logger(__name__)

BEAT_S = 2.0
_BEHIND_S = 120.0
_REMINDER_S = 300.0

FeedKey = tuple[str, ...]


def shares(replicas: Mapping[str, Collection[FeedKey]]) -> dict[FeedKey, str]:
    """Each feed goes to the replica that has the fewest so far, of those that could follow it."""
    holders: dict[FeedKey, str] = {}
    load = Counter[str]()
    for feed in sorted({feed for feeds in replicas.values() for feed in feeds}):
        able = sorted(replica for replica, feeds in replicas.items() if feed in feeds)
        holders[feed] = min(able, key=load.__getitem__)
        load[holders[feed]] += 1
    return holders


class Roster:
    def __init__(self, pipeline: Pipeline, pacers: Mapping[str, Pacer], context: Context) -> None:
        self._pipeline, self._context, self._id = pipeline, context, uuid.uuid4().hex
        sources = sorted(context.settings.sources, key=lambda source: source.address)
        streamed = [source for source in sources if not source.polled]
        feeds = [streamed, *([source] for source in sources if source.polled)]
        self._feeds = {tuple(source.address for source in feed): feed for feed in feeds if feed}
        self._pacers = pacers
        self._followers: dict[FeedKey, Follower] = {}
        self._positions: dict[str, datetime] = {}
        self._warned_at: dict[str, float] = {}
        with context.database.transaction() as transaction:
            following.register(transaction, sources)
            following.beat(transaction, self._id, self._feeds)
        for source in sources:
            context.metrics.source_errors.labels(source.address)
            context.metrics.source_gaps.labels(source.address)
            # Worked out when it is read, so that it grows even while the database is away.
            context.metrics.source_lag.labels(source.address).set_function(
                partial(self._lag_s, source.address)
            )
            self._positions[source.address] = datetime.now(UTC)

    def beat(self) -> bool:
        with self._context.database.transaction() as transaction:
            following.beat(transaction, self._id, self._feeds)
            holders, states = shares(following.replicas(transaction)), following.states(transaction)
        own = {key for key, holder in holders.items() if holder == self._id}
        for key in self._followers.keys() - own:
            log.info("handing over", sources=key)
            self._followers.pop(key).stop()
        for key in own - self._followers.keys():
            sources = self._feeds[key]
            kind = Polling if sources[0].polled else Streaming
            feed = kind(sources, self._pacers[sources[0].host], self._pipeline, self._context)
            self._followers[key] = Follower(feed, self._context.database)
        held = {source for key in own for source in key}
        self._context.metrics.sources_held.set(len(held))
        for state in states:
            if state.source in self._positions:
                self._observe(state, state.source in held)
        return False

    def leave(self) -> None:
        """So that another replica need not wait for our silence."""
        for follower in self._followers.values():
            follower.stop()
        for follower in self._followers.values():
            follower.join()
        with self._context.database.transaction() as transaction:
            following.leave(transaction, self._id)

    def _lag_s(self, source: str) -> float:
        return max((datetime.now(UTC) - self._positions[source]).total_seconds(), 0.0)

    def _observe(self, state: SourceState, held: bool) -> None:
        source = state.source
        self._positions[source] = state.position or self._positions[source]
        self._context.metrics.source_texts_waiting.labels(source).set(state.waiting)
        lag_s, warned_at = self._lag_s(source), self._warned_at.get(source)
        if held and lag_s > _BEHIND_S and (warned_at is None or time.monotonic() > warned_at + _REMINDER_S):
            log.warning("behind the wiki", source=source, seconds=round(lag_s))
            self._warned_at[source] = time.monotonic()
        elif warned_at is not None and lag_s < _BEHIND_S / 2:
            log.warning("caught up with the wiki", source=source)
            del self._warned_at[source]
