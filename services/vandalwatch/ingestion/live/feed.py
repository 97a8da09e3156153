"""What the two kinds of source share: their wikis' intakes and checkpoints, and the work between batches."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import count

import structlog

from vandalwatch.domain.following import Source
from vandalwatch.ingestion.live.action_api import SILENCE_S, ActionApi
from vandalwatch.ingestion.live.intake import Intake
from vandalwatch.ingestion.live.site import Site
from vandalwatch.ingestion.live.web import Pacer, open_client
from vandalwatch.ingestion.pipeline import Pipeline
from vandalwatch.runtime.service import Context
from vandalwatch.runtime.settings import BotPassword
from vandalwatch.store import following, refetches, sites

log = structlog.get_logger(__name__)

RECHECK_PAUSE_S = 10.0


class Feed(ABC):
    """Sources that one thread follows together, from their stored checkpoints on."""

    def __init__(self, sources: Sequence[Source], pacer: Pacer, pipeline: Pipeline, context: Context) -> None:
        self.sources, self.stop = sources, threading.Event()
        self._pacer, self._pipeline, self._context = pacer, pipeline, context
        self._client = open_client(context.settings.contact, SILENCE_S)
        self._intakes: dict[str, Intake] = {}
        self._rechecks: Iterator[int] = count()
        self._recheck_at = time.monotonic() + RECHECK_PAUSE_S

    @abstractmethod
    def step(self) -> None:
        """Does a moment's work. After an error it may be called again, and loses nothing."""

    @abstractmethod
    def problem_of(self, source: Source) -> str:
        """What holds the source up although the steps go on."""

    def count_error(self) -> None:
        for source in self.sources:
            self._context.metrics.source_errors.labels(source.address).inc()

    def close(self) -> None:
        self._client.close()

    def _api(self, url: str, password: BotPassword | None = None) -> ActionApi:
        return ActionApi(url, self._client, self._pacer, self.stop, password)

    def _claim(
        self, source: Source, wiki: str, site: Site, now: datetime, main_page: str
    ) -> following.Checkpoint:
        start = self._context.settings.follow_from or now
        with self._context.database.transaction() as transaction:
            checkpoint = following.claim(transaction, source, wiki, min(start, now))
            sites.save(transaction, {wiki: main_page}, followed=True)
        self._intakes[wiki] = Intake(
            source.address, wiki, checkpoint.started_at, site, self._pipeline, self._context
        )
        log.info("following", source=source.address, wiki=wiki, since=checkpoint.position.isoformat())
        return checkpoint

    def _ready(self) -> list[str]:
        return [wiki for wiki, intake in self._intakes.items() if not intake.resting]

    def _keep_up(self) -> bool:
        """Asks again for some texts that are owed, and now and then for hidings. True if any were owed."""
        with self._context.database.transaction() as transaction:
            owing = refetches.due_wikis(transaction, self._ready())
        if owing:
            self._intakes[owing[0]].refetch()
        if time.monotonic() > self._recheck_at and (ready := self._ready()):
            self._recheck_at = time.monotonic() + RECHECK_PAUSE_S
            turn, walk = divmod(next(self._rechecks), len(refetches.Walk))
            self._intakes[ready[turn % len(ready)]].recheck(list(refetches.Walk)[walk])
        return bool(owing)
