"""Scores of revisions by their ids: stored ones, else fetched ones, and all under the wiki's cap."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from vandalwatch.domain.edits import EditKey
from vandalwatch.domain.errors import InvalidInputError, NotFoundError, UnavailableError
from vandalwatch.domain.goals import SCORE_CAP, Tradeoff
from vandalwatch.domain.scores import Obstacle, RevisionScore
from vandalwatch.gateway.judging import Judging
from vandalwatch.models.bundle import EDIT_MODEL
from vandalwatch.store import edits, following, goals, models, sites
from vandalwatch.store.database import Database

_FETCHES_AT_ONCE = 16  # Each holds a thread, and must leave most of them to stored revisions and the console.


class Answers(NamedTuple):
    version: str  # Of the model in use.
    scores: list[RevisionScore]


class Scores:
    def __init__(self, database: Database, judging: Judging) -> None:
        self._database, self._judging = database, judging
        self._fetches = threading.BoundedSemaphore(_FETCHES_AT_ONCE)

    def wiki_of(self, lang: str) -> str:
        """Extensions send a wiki's id up to `wiki`, or nothing. A wrong guess could revert an edit."""
        with self._database.reading(rows=1) as transaction:
            wikis = sites.known(transaction)
        codes = {lang, lang.replace("-", "_")}
        fitting = [wiki for wiki in wikis if wiki == lang or wiki[: max(wiki.find("wiki"), 0)] in codes]
        if len(fitting) != 1:
            raise InvalidInputError(
                f"{'several wikis fit' if fitting else 'no wiki here fits'} the lang {lang[:100]!r}; "
                "name the wiki in the URL, as in /WIKI/v1/models/"
            )
        return fitting[0]

    def of(self, wiki: str, rev_ids: Sequence[int]) -> Answers:
        with self._database.reading(rows=len(rev_ids)) as transaction:
            stored = edits.load(transaction, (EditKey(wiki, rev_id) for rev_id in rev_ids))
            found = {key.rev_id: RevisionScore.of(record) for key, record in stored.items()}
            owed = {n for n in rev_ids if n not in found or found[n].obstacle is Obstacle.UNSCORABLE}
            followed = bool(owed or not stored) and following.source_of(transaction, wiki)
            if not stored and not followed and not edits.has_wiki(transaction, wiki):
                raise NotFoundError(f"there is no wiki {wiki[:100]!r} here")
            version = models.version_in_use(transaction, wiki, EDIT_MODEL)
        if owed and followed:
            found |= {each.rev_id: each for each in self._fetched(wiki, owed)}
        scores = [found.get(rev_id) or RevisionScore(rev_id, obstacle=Obstacle.MISSING) for rev_id in rev_ids]
        high = {each.model for each in scores if each.score and each.score > SCORE_CAP}
        ceilings = {model: ceiling(self.tradeoff(wiki, model)) for model in high}
        return Answers(version, [_bounded(each, ceilings.get(each.model, SCORE_CAP)) for each in scores])

    def tradeoff(self, wiki: str, version: str) -> Tradeoff | None:
        with self._database.reading(rows=1) as transaction:
            return goals.tradeoff(transaction, wiki, EDIT_MODEL, version)

    def _fetched(self, wiki: str, rev_ids: set[int]) -> list[RevisionScore]:
        """If that fails, the stored revisions of the batch are still answered."""
        unavailable = [RevisionScore(rev_id, obstacle=Obstacle.UNAVAILABLE) for rev_id in rev_ids]
        if not self._fetches.acquire(blocking=False):
            return unavailable
        try:
            return self._judging.fetched(wiki, rev_ids)
        except UnavailableError:
            return unavailable
        finally:
            self._fetches.release()


def ceiling(measured: Tradeoff | None) -> float:
    return 1.0 if measured and measured.cap.lifted else SCORE_CAP


def _bounded(answer: RevisionScore, highest: float) -> RevisionScore:
    return answer if answer.score is None else replace(answer, score=min(answer.score, highest))
