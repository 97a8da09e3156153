"""Takes revisions through diffing and labeling into the store, and has their authors scored."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import structlog

from vandalwatch.domain.alerts import AlertKind
from vandalwatch.domain.edits import Revision, describe_clash
from vandalwatch.domain.errors import InternalError
from vandalwatch.domain.facts import Facts
from vandalwatch.domain.imports import BatchReceipt, ImportState
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.users import UserKey
from vandalwatch.domain.verdicts import EditReport, Verdict, textless
from vandalwatch.ingestion.batches import batches, weight
from vandalwatch.ingestion.clients import Clients
from vandalwatch.ingestion.gathering import Gathering
from vandalwatch.ingestion.recording import Judged, Recorded, record, record_facts, record_marked
from vandalwatch.runtime.gate import TINY_EDITS
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.store import alerts, edits, facts, replays, sites, sources
from vandalwatch.store.database import Database

log = structlog.get_logger(__name__)

_SHARED_CHARS = 2**18  # A call with more would hold the others up.
_SCORING_ROUNDS = 5  # Another call's commit may void a user's score before we have read it.
_REPLAY_PAUSE_S = 0.2  # Groups wait for a replay, and the caller asks again at once.


class Pipeline:
    def __init__(self, database: Database, clients: Clients, metrics: Metrics) -> None:
        self._database, self._clients, self._metrics = database, clients, metrics
        self._submit_together = Gathering(self._submit)

    def score(self, revisions: Sequence[Revision], explain: bool) -> list[EditReport]:
        return [each.report() for each in self.judged(revisions, explain)]

    def judged(self, revisions: Sequence[Revision], explain: bool = False) -> list[EditRecord]:
        return [judged.record for judged in self._judge(revisions, explain, to_store=False)]

    def submit(self, revisions: Sequence[Revision]) -> list[EditReport]:
        """The two transactions cost far more than a light edit in them, so such calls share them."""
        light = len(revisions) <= TINY_EDITS and sum(map(weight, revisions)) <= _SHARED_CHARS
        return self._submit_together(revisions) if light else self._submit(revisions)

    def _submit(self, revisions: Sequence[Revision]) -> list[EditReport]:
        infos = [revision.info for revision in revisions]
        # The authors of repeats too: the first attempt may have died between the two commits.
        authors = {UserKey(info.wiki, info.user) for info in infos if info.user}
        waiting = self.commit(revisions) | authors
        for _ in range(_SCORING_ROUNDS):
            self.score_users(waiting)
            with self._database.reading(rows=len(infos)) as transaction:
                reports = edits.reports(transaction, (info.key for info in infos))
            unscored = (each.info for each in reports.values() if each.user_score is None)
            if not (waiting := {UserKey(info.wiki, info.user) for info in unscored if info.user}):
                break
        return [reports[info.key] for info in infos]

    def commit(self, revisions: Sequence[Revision]) -> set[UserKey]:
        """Stores live edits, and names the users who now wait for a score."""
        judged = self._judge(self._less_what_is_known(revisions))
        with self._database.transaction(rows=len(judged)) as transaction:
            recorded = record(transaction, judged, live=True)
        self._count(recorded, "live")
        return recorded.users

    def commit_facts(self, reported: Facts) -> set[UserKey]:
        """Likewise."""
        with self._database.transaction() as transaction:
            users = record_facts(transaction, reported)
        return users | self._catch_up_with_facts(reported.wiki)

    def score_users(self, users: Collection[UserKey]) -> None:
        if users:
            self._clients.score_users(users)

    def sweep(self) -> bool:
        """Finishes with the facts that a crash has left half done, or that an import has brought."""
        with self._database.transaction() as transaction:
            wikis = facts.marked_wikis(transaction)
        self.score_users({user for wiki in wikis for user in self._catch_up_with_facts(wiki)})
        return False

    def _catch_up_with_facts(self, wiki: str) -> set[UserKey]:
        users: set[UserKey] = set()
        while True:
            with self._database.transaction() as transaction:
                recorded = record_marked(transaction, wiki)
            if recorded is None:
                return users
            self._count(recorded, "live")
            users |= recorded.users

    def checkpoint(self, source: str) -> int:
        with self._database.transaction() as transaction:
            return sources.checkpoint(transaction, source)

    def import_batch(self, source: str, position: int, revisions: Sequence[Revision]) -> BatchReceipt:
        judged = self._judge(self._less_what_is_known(revisions))
        with self._database.transaction() as transaction:
            sources.commit_range(transaction, source, range(position, position + len(revisions)))
            recorded = record(transaction, judged, live=False)
        self._count(recorded, "import")
        unscored = sum(each.unscored for each in recorded.new)
        return BatchReceipt(len(recorded.new), unscored, tuple(map(describe_clash, recorded.clashes)))

    def finish_import(self, source: str, wikis: Sequence[str], main_pages: Mapping[str, str]) -> ImportState:
        self.sweep()
        with self._database.transaction() as transaction:
            sites.save(transaction, {wiki: main_pages.get(wiki, "") for wiki in wikis}, followed=False)
            last_commit = sources.last_commit(transaction, source)
        if pending := self._clients.score_backlog(last_commit):
            return ImportState(pending)
        with self._database.transaction() as transaction:
            replaying = sum(replays.under_way(transaction, wiki) for wiki in wikis)
        if replaying:
            time.sleep(_REPLAY_PAUSE_S)
            return ImportState(replaying)
        self._clients.refresh_groups(wikis)
        with self._database.transaction() as transaction:
            return ImportState(0, alerts.totals(transaction, wikis))

    def _less_what_is_known(self, revisions: Sequence[Revision]) -> list[Revision]:
        """Drops the text of those that need no score."""
        with self._database.reading(rows=len(revisions)) as transaction:
            stored = edits.load(transaction, (revision.info.key for revision in revisions))
        return [
            replace(each, change=None)
            if (known := stored.get(each.info.key)) and not known.needs_score(each.assumed_first)
            else each
            for each in revisions
        ]

    def _judge(
        self, revisions: Sequence[Revision], explain: bool = False, to_store: bool = True
    ) -> list[Judged]:
        return [
            judged for batch in batches(revisions) for judged in self._judge_batch(batch, explain, to_store)
        ]

    def _judge_batch(self, batch: Sequence[Revision], explain: bool, to_store: bool) -> list[Judged]:
        """If a service fails on the batch, halving it finds the edit to blame and spares the others."""
        changed = [(revision.info, revision.change) for revision in batch if revision.change]
        try:
            results = iter(self._clients.judge(changed, explain, to_store) if changed else ())
        except InternalError as error:
            if len(batch) > 1:
                halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
                return [each for half in halves for each in self._judge_batch(half, explain, to_store)]
            log.error("edit left unscored", **batch[0].info.key._asdict(), cause=str(error))
            self._metrics.edit_failures.inc()
            return [Judged(EditRecord.of(batch[0], Verdict(unscored_reason=str(error))), None)]
        outcomes = (next(results) if revision.change else (textless(revision), None) for revision in batch)
        return [
            Judged(EditRecord.of(revision, verdict), diff)
            for revision, (verdict, diff) in zip(batch, outcomes, strict=True)
        ]

    def _count(self, recorded: Recorded, origin: str) -> None:
        metrics, new = self._metrics, Counter(each.info.wiki for each in recorded.new)
        for wiki, count in new.items():
            metrics.edits.labels(metrics.wiki(wiki), origin).inc(count)
        metrics.count_alerts(AlertKind.EDIT, new, recorded.raised)
        for each in recorded.scored if origin == "live" else ():
            if not each.trusted and (score := each.verdict.edit_score) is not None:
                metrics.edit_scores.labels(metrics.wiki(each.info.wiki)).observe(score)
