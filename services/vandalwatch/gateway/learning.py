"""The gateway's requests about verdicts, jobs and models, free of any transport."""

import time
from collections.abc import Sequence
from datetime import datetime

from vandalwatch.domain.edits import check_batch_size
from vandalwatch.domain.errors import InvalidInputError, NotFoundError
from vandalwatch.domain.goals import Goal
from vandalwatch.domain.jobs import Job, JobKind, JobPage
from vandalwatch.domain.registry import ModelEntry, Origin
from vandalwatch.domain.reviews import Review
from vandalwatch.gateway.lookups import page_size_of, parse_position
from vandalwatch.gateway.vetting import Vetting
from vandalwatch.models.bundle import WIKI_MODELS
from vandalwatch.store import edits, goals, jobs, models, registry, reviews
from vandalwatch.store.database import Database, Transaction

_MAX_WIKI_CHARS = 255


class Learning:
    def __init__(self, database: Database) -> None:
        self._database, self._vetting = database, Vetting()

    def review(self, given: Sequence[Review], by: str, at: datetime | None = None) -> None:
        check_batch_size(given, "reviews")
        with self._database.transaction() as transaction:
            reviews.save(transaction, given, by, at)

    def retrain(self, wiki: str, by: str) -> Job:
        with self._database.transaction() as transaction:
            _require_edits(transaction, wiki)
            return jobs.add(transaction, JobKind.RETRAIN, wiki, by)

    def job(self, job_id: int) -> Job:
        with self._database.transaction() as transaction:
            return jobs.load(transaction, job_id)

    def jobs(self, wiki: str, page_size: int, page_token: str) -> JobPage:
        size = page_size_of(page_size)
        before = parse_position(page_token, "page token") if page_token else None
        with self._database.transaction() as transaction:
            found = jobs.page(transaction, wiki, before, size + 1)
        return JobPage(tuple(found[:size]), str(found[size - 1].id) if len(found) > size else "")

    def models(self, wiki: str) -> list[ModelEntry]:
        with self._database.transaction() as transaction:
            return registry.entries(transaction, wiki)

    def promote(self, wiki: str, version: str, force: bool, by: str) -> Job | None:
        with self._database.transaction() as transaction:
            registry.lock(transaction, _checked_wiki(wiki))
            entry = registry.entry(transaction, wiki, version)
            if entry.in_use:
                return None
            if not force:
                return jobs.add(transaction, JobKind.COMPARE, wiki, by, version)
            registry.promote(transaction, wiki, entry.name, version, by)
            goals.queue_measuring(transaction, by)
        time.sleep(registry.SWAP_S)
        return None

    def roll_back(self, wiki: str, name: str) -> ModelEntry:
        with self._database.transaction() as transaction:
            registry.lock(transaction, wiki)
            name = registry.roll_back(transaction, wiki, name and _checked_name(name))
            entry = registry.entry(transaction, wiki, models.version_in_use(transaction, wiki, name))
        time.sleep(registry.SWAP_S)
        return entry

    def export(self, version: str) -> bytes:
        with self._database.transaction() as transaction:
            return models.load(transaction, version).archive

    def import_model(self, wiki: str, archive: bytes) -> ModelEntry:
        _checked_wiki(wiki)
        bundle = self._vetting.vetted(archive)
        with self._database.transaction() as transaction:
            registry.add(transaction, wiki, bundle, Origin.IMPORTED)
            return registry.entry(transaction, wiki, bundle.version)

    def set_goal(self, wiki: str, name: str, goal: Goal | None, by: str) -> Job | None:
        """A goal that the model in use is known to miss is refused, and the earlier one stays."""
        with self._database.transaction() as transaction:
            registry.lock(transaction, wiki)
            measured = goals.tradeoff(transaction, wiki, _checked_name(name))
            if goal:
                goal.check()
                _require_edits(transaction, wiki)
            if goal and measured:
                measured.meeting(goal)
            goals.save(transaction, wiki, name, goal)
            if goal and not measured:
                return jobs.add(transaction, JobKind.MEASURE, wiki, by)
        time.sleep(registry.SWAP_S)
        return None


def _require_edits(transaction: Transaction, wiki: str) -> None:
    if not edits.has_wiki(transaction, wiki):
        raise NotFoundError(f"no edit of {wiki[:100]!r} is stored")


def _checked_wiki(wiki: str) -> str:
    if not 0 < len(wiki) <= _MAX_WIKI_CHARS:
        raise InvalidInputError(f"a wiki's id has from 1 to {_MAX_WIKI_CHARS} characters")
    return wiki


def _checked_name(name: str) -> str:
    if name not in WIKI_MODELS:
        raise InvalidInputError(f"the model's name must be {' or '.join(WIKI_MODELS)}")
    return name
