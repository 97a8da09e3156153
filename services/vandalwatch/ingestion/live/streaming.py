"""Follows any number of Wikimedia wikis through EventStreams."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

import structlog

from vandalwatch.domain.following import Source
from vandalwatch.ingestion.live.directory import API_PATH, public_wikis
from vandalwatch.ingestion.live.feed import Feed
from vandalwatch.ingestion.live.news import News
from vandalwatch.ingestion.live.site import Site
from vandalwatch.ingestion.live.stream_listener import Listener
from vandalwatch.ingestion.live.stream_place import Place
from vandalwatch.ingestion.live.web import Pacer
from vandalwatch.ingestion.pipeline import Pipeline
from vandalwatch.runtime.service import Context
from vandalwatch.store import following

log = structlog.get_logger(__name__)

_NOTHING_TO_FOLLOW_S = 1.0


class Streaming(Feed):
    def __init__(self, sources: Sequence[Source], pacer: Pacer, pipeline: Pipeline, context: Context) -> None:
        super().__init__(sources, pacer, pipeline, context)
        self._urls: dict[str, str] = {}
        self._listener: Listener | None = None
        self._in_hand: dict[str, list[News]] = defaultdict(list)  # By wiki, until it is committed.
        self._reached: Place | None = None
        self._saved: Place | None = None

    def problem_of(self, source: Source) -> str:
        if self._listener and source.address in self._intakes:
            return self._listener.problem or self._intakes[source.address].problem
        return "" if source.address in self._urls else f"Wikimedia has no public wiki {source.address}"

    def step(self) -> None:
        self._listener = self._listener or self._begin()
        if self._listener is None:
            self.stop.wait(_NOTHING_TO_FOLLOW_S)
            return
        owed = self._keep_up()
        if not self._in_hand:
            news, self._reached = self._listener.collect(wait=not owed)
            for each in news:
                self._in_hand[each.facts.wiki].append(each)
        for wiki in list(self._in_hand):
            self._intakes[wiki].take(self._in_hand[wiki])
            del self._in_hand[wiki]
        if self._reached and self._reached != self._saved:
            self._save(self._reached)

    def _begin(self) -> Listener | None:
        self._urls = self._urls or public_wikis(self._api(self._context.settings.wikimedia_api))
        now = datetime.now(UTC)
        checkpoints = {
            source.address: self._claim(
                source, source.address, Site(self._api(url + API_PATH), shared=True), now, url
            )
            for source in self.sources
            if (url := self._urls.get(source.address))
        }
        return Listener(checkpoints, self._context, self.stop, self.count_error) if checkpoints else None

    def _save(self, place: Place) -> None:
        with self._context.database.transaction() as transaction:
            gaps = following.skip(transaction, self._intakes, place.gap_end) if place.gap_end else {}
            following.advance(transaction, self._intakes, place.position, place.topics)
        self._saved = place
        for source, start in gaps.items():
            self._context.metrics.source_gaps.labels(source).inc()
            log.error(
                "a gap cannot be recovered, as EventStreams no longer has its events",
                source=source,
                start=start.isoformat(),
                end=place.gap_end and place.gap_end.isoformat(),
            )
