"""Fetches and scores revisions that a caller asks for. It stores none, as anyone may name any revision."""

import threading
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import structlog

from vandalwatch.domain.errors import InvalidInputError, OverloadedError, UnavailableError
from vandalwatch.domain.following import Source
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.scores import MAX_REVISIONS, Obstacle, RevisionScore
from vandalwatch.domain.verdicts import NO_TEXT, SOUND_SCORE
from vandalwatch.ingestion.live.action_api import SILENCE_S, ActionApi
from vandalwatch.ingestion.live.directory import API_PATH, public_wikis
from vandalwatch.ingestion.live.revisions import hashed_revision, whole_revision
from vandalwatch.ingestion.live.rows import RevisionRow
from vandalwatch.ingestion.live.site import Fetched, Site
from vandalwatch.ingestion.live.web import Pacer, WikiError, open_client
from vandalwatch.ingestion.pipeline import Pipeline
from vandalwatch.ingestion.reverts import REACH, with_reverts
from vandalwatch.runtime.peers import caller_deadline
from vandalwatch.runtime.service import Context
from vandalwatch.store import following

log = structlog.get_logger(__name__)

_LEAST_REST_S = 2.0


@dataclass(eq=False)
class _Ask:
    wiki: str
    rev_ids: set[int]
    answers: dict[int, RevisionScore] | None = None


@dataclass
class _Host:
    """One caller at a time asks it, so that following keeps its share of the pacer's turns."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    waiting: list[_Ask] = field(default_factory=list)


class Fetcher:
    def __init__(self, pipeline: Pipeline, pacers: Mapping[str, Pacer], context: Context) -> None:
        self._pipeline, self._pacers, self._context = pipeline, pacers, context
        self._sources = {source.address: source for source in context.settings.sources}
        self._hosts = {host: _Host() for host in pacers}
        self._sites: dict[Source, Site] = {}
        self._directory: dict[str, str] = {}
        self._rest_until: dict[Source, float] = {}

    def scores(self, wiki: str, rev_ids: Collection[int]) -> list[RevisionScore]:
        """Gives none if the wiki is not among our sources."""
        if len(rev_ids) > MAX_REVISIONS:
            raise InvalidInputError(f"at most {MAX_REVISIONS} revisions can be fetched at once")
        with self._context.database.transaction() as transaction:
            source = self._sources.get(following.source_of(transaction, wiki))
        if source is None:
            return []
        host, ask = self._hosts[source.host], _Ask(wiki, set(rev_ids))
        host.waiting.append(ask)
        try:
            if not host.turn.acquire(timeout=max(caller_deadline.get() - time.monotonic(), 0)):
                raise OverloadedError("the call's deadline passed while others asked the wiki")
            try:
                answers = ask.answers or self._answer(source, ask, list(host.waiting))
            finally:
                host.turn.release()
        finally:
            host.waiting.remove(ask)
        return [answers[rev_id] for rev_id in rev_ids]

    def _answer(self, source: Source, own: _Ask, waiting: list[_Ask]) -> dict[int, RevisionScore]:
        """Also for those who wait, as far as they fit into the same requests."""
        wanted, served = set(own.rev_ids), []
        for ask in waiting:
            if ask.wiki == own.wiki and not ask.answers and len(wanted | ask.rev_ids) <= MAX_REVISIONS:
                wanted |= ask.rev_ids
                served.append(ask)
        if time.monotonic() < self._rest_until.get(source, 0):
            raise UnavailableError("the wiki has failed, and is left alone for a while")
        try:
            answers = self._fetch(self._site(source), own.wiki, wanted)
        except WikiError as error:
            log.warning("cannot fetch revisions for a caller", source=source.address, cause=str(error))
            self._rest_until[source] = time.monotonic() + max(error.pause_s, _LEAST_REST_S)
            raise UnavailableError(
                "the wiki cannot be asked; the ingestion service's log has the cause"
            ) from error
        for ask in served:
            ask.answers = answers
        return answers

    def _fetch(self, site: Site, wiki: str, rev_ids: set[int]) -> dict[int, RevisionScore]:
        fetched = site.revisions(rev_ids, with_text=True)
        parents = {row.parentid for row in fetched.found.values() if row.parentid and not row.hidden.text}
        site.revisions(parents - rev_ids, with_text=True, fetched=fetched)
        obstacles = {rev_id: _obstacle(rev_id, fetched) for rev_id in rev_ids}
        revisions = []
        for rev_id in rev_ids:
            try:
                if not obstacles[rev_id]:
                    notice = fetched.found[rev_id].notice(wiki)
                    revisions.append(whole_revision(notice, site.about.lang, fetched))
            except InvalidInputError:
                obstacles[rev_id] = Obstacle.UNSCORABLE
        answers = {rev_id: RevisionScore(rev_id, obstacle=obstacle) for rev_id, obstacle in obstacles.items()}
        for record in self._pipeline.judged(revisions):
            row, score = fetched.found[record.info.rev_id], record.verdict.edit_score or 0
            # It takes a request of its own, so it is asked only where it would change the score.
            repair = row.reverts and score > SOUND_SCORE and _is_repair(site, wiki, row)
            answers[row.revid] = RevisionScore.of(replace(record, repair=repair))
        return answers

    def _site(self, source: Source) -> Site:
        settings = self._context.settings
        if source not in self._sites:
            url = source.address
            if not source.polled:
                self._directory = self._directory or public_wikis(self._api(source, settings.wikimedia_api))
                if url not in self._directory:
                    raise WikiError(f"Wikimedia has no public wiki {url}")
                url = self._directory[url] + API_PATH
            self._sites[source] = Site(self._api(source, url), shared=True)
        return self._sites[source]

    def _api(self, source: Source, url: str) -> ActionApi:
        settings, stop = self._context.settings, self._context.stopping
        client, password = (
            open_client(settings.contact, SILENCE_S),
            settings.bot_passwords.get(source.address),
        )
        return ActionApi(url, client, self._pacers[source.host], stop, password)


def _is_repair(site: Site, wiki: str, row: RevisionRow) -> bool:
    rows = site.history(row, REACH + 1)
    with site.understood():
        history = [EditRecord.of(hashed_revision(each, wiki), NO_TEXT) for each in rows]
    return any(each.repair for each in with_reverts(history) if each.info.rev_id == row.revid)


def _obstacle(rev_id: int, fetched: Fetched) -> Obstacle | None:
    own = fetched.found.get(rev_id)
    parent_id = own and own.parentid
    if own and own.hidden.text:
        return Obstacle.HIDDEN
    if fetched.skipped & {rev_id, parent_id} or fetched.failed.keys() & {rev_id, parent_id}:
        return Obstacle.UNAVAILABLE
    if own is None:
        return Obstacle.MISSING
    if parent_id and parent_id not in fetched.found:
        return Obstacle.PARENT_MISSING
    return Obstacle.PARENT_HIDDEN if parent_id and fetched.found[parent_id].hidden.text else None
