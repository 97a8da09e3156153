"""Keeps one connection to EventStreams, in a thread of its own, and queues the news of our wikis.

It waits when the queue is full, and the backlog then stays with Wikimedia.
"""

import queue
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import httpx2
import structlog
from pydantic_core import from_json

from vandalwatch.domain.facts import Facts
from vandalwatch.ingestion.live.news import News, screened
from vandalwatch.ingestion.live.stream_events import STREAMS, news_of, wiki_of
from vandalwatch.ingestion.live.stream_place import Place
from vandalwatch.ingestion.live.web import WikiError, check_status, open_client, reaching
from vandalwatch.runtime.service import Context
from vandalwatch.store.following import Checkpoint

log = structlog.get_logger(__name__)

STALL_S = 90.0
# Asked for more than the 7 days that it keeps, the server starts at the live end and says nothing.
KEPT = timedelta(days=7) - timedelta(hours=1)
REWIND = timedelta(minutes=1)
_LEAST_REWIND = timedelta(milliseconds=1)
_QUEUED = 2000
_MAX_EVENT_BYTES = 64 * 2**20  # Far more than Kafka carries. A larger event could never be got past.
_TICK_S = 0.25
_LONGEST_PAUSE_S = 30.0


class Listener:
    def __init__(
        self,
        checkpoints: Mapping[str, Checkpoint],
        context: Context,
        stop: threading.Event,
        count_error: Callable[[], None],
    ) -> None:
        self.problem = ""
        self._checkpoints, self._stop, self._count_error = checkpoints, stop, count_error
        self._settings, self._metrics = context.settings, context.metrics
        self._url = f"{self._settings.stream_url.rstrip('/')}/{','.join(STREAMS)}"
        self._queue: queue.Queue[News] = queue.Queue(_QUEUED)
        self._place = Place.earliest(checkpoints.values())  # All news up to it has been queued.
        self._events = 0
        threading.Thread(target=self._listen, name="stream", daemon=True).start()

    def collect(self, wait: bool) -> tuple[list[News], Place]:
        """The news that has come, and a place that has none of the rest before it."""
        news = []
        with suppress(queue.Empty):
            news.append(self._queue.get(wait, _TICK_S))
        place = self._place
        news += [self._queue.get() for _ in range(self._queue.qsize())]
        return news, place

    def _listen(self) -> None:
        rewind, pause_s = REWIND, 0.0
        with open_client(self._settings.contact, STALL_S) as client:
            while not self._stop.is_set():
                self._place = began = self._place.not_before(datetime.now(UTC) - KEPT)
                self._events, asked_s, failure = 0, 0.0, f"{self._url} ended with no event"
                try:
                    self._hear(client, rewind)
                except WikiError as error:
                    asked_s, failure = error.pause_s, str(error)
                except Exception:
                    log.exception("reading the stream failed")
                # The server cuts connections as a matter of course.
                if self._place != began:
                    rewind, pause_s = REWIND, 0.0
                elif self._events and rewind != _LEAST_REWIND:
                    # It did so before we were back where we had been, and might every time.
                    rewind, pause_s = _LEAST_REWIND, _TICK_S
                else:
                    pause_s = min(2 * pause_s or _TICK_S, _LONGEST_PAUSE_S)
                    self.problem = failure
                    self._count_error()
                self._stop.wait(max(pause_s, asked_s))

    def _hear(self, client: httpx2.Client, rewind: timedelta) -> None:
        request = self._place.request(rewind)
        with reaching(self._url), client.sse(self._url, max_event_size=_MAX_EVENT_BYTES, **request) as events:
            check_status(self._url, events.response, "see VANDALWATCH_STREAM_URL")
            for event in events:
                if self._stop.is_set():
                    return
                if event.event == "error":
                    raise WikiError(f"{self._url} has sent an error: {event.data[:200]}")
                if event.data:
                    self._events, self.problem = self._events + 1, ""
                    self._handle(event)

    def _handle(self, event: httpx2.ServerSentEvent) -> None:
        place = self._place

        def read() -> News | None:
            nonlocal place
            fields = from_json(event.data)
            place = place.after(event.id, fields["meta"])
            wiki = wiki_of(fields)
            return news_of(fields, wiki) if wiki and wiki in self._checkpoints else None

        news = screened(read, self._metrics)
        # A wiki that is new to us is spared the backlog of the others.
        if news and news != News(Facts(news.facts.wiki)) and not self._before_start(news, place):
            self._hand_over(news)
        if not self._stop.is_set():
            self._place = place

    def _before_start(self, news: News, place: Place) -> bool:
        return bool(news.notices) and place.position < self._checkpoints[news.facts.wiki].started_at - REWIND

    def _hand_over(self, news: News) -> None:
        while not self._stop.is_set():
            with suppress(queue.Full):
                self._queue.put(news, timeout=_TICK_S)
                return
