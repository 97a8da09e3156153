"""The jobs that learn from a wiki: each labels its history, and then retrains, compares or measures."""

import time
from dataclasses import replace
from datetime import timedelta

from vandalwatch.domain.jobs import SCHEDULE, Job, JobKind
from vandalwatch.domain.registry import Decision, Origin
from vandalwatch.models.bundle import EDIT_MODEL
from vandalwatch.runtime.settings import Settings
from vandalwatch.store import examples, goals, jobs, models, registry
from vandalwatch.store.database import Database, Transaction
from vandalwatch.worker.history import read_history
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.wiki import attempts
from vandalwatch_training.wiki.edit_learner import EditLearner
from vandalwatch_training.wiki.labels import Labels
from vandalwatch_training.wiki.trials import threshold_problem
from vandalwatch_training.wiki.user_learner import UserLearner

# Rough shares of a job's time, for its progress: reading, and each step of fitting.
_READING, _STEP = 0.1, 0.055


class Retraining:
    def __init__(self, database: Database, settings: Settings, job: Job) -> None:
        self._database, self._settings, self._job, self._progress = database, settings, job, 0.0

    def run(self) -> None:
        wiki, survival = self._job.wiki, timedelta(days=self._settings.survival_days)
        history = read_history(self._database, wiki, survival, self._report_reading)
        self._report("labelling its edits")
        labels = Labels(history, RepairComments([*filter(None, [self._settings.patterns])]), survival)
        of_edits = EditLearner(history, labels)
        sample = [(each.info.rev_id, each.vandalism, each.word_labels) for each in of_edits.sample()]
        with self._database.transaction() as transaction:
            jobs.update(transaction, self._job)
            examples.save_labels(transaction, wiki, sample)
        # An earlier attempt may have got through one of the models.
        done = {outcome.name for outcome in self._job.outcomes}
        for learner in (of_edits, UserLearner(history, labels)):
            if learner.name not in done and (attempt := self._attempt(learner)):
                self._commit(attempt)
            if self._job.kind is JobKind.RETRAIN and (attempt := self._fall_back(learner)):
                self._commit(attempt)

    def _attempt(self, learner: attempts.Learner) -> attempts.Attempt | None:
        job, name = self._job, learner.name
        with self._database.transaction() as transaction:
            current = models.load(transaction, models.version_in_use(transaction, job.wiki, name))
            other = models.load(transaction, job.version or models.default_versions(transaction)[name])
        if job.kind is JobKind.RETRAIN:
            return attempts.retrain(
                learner, job.wiki, current, other, lambda step: self._report(f"{name}: {step}")
            )
        if other.manifest.name != name:
            return None
        self._report(f"{name}: scoring the labelled {learner.noun}")
        if job.kind is JobKind.COMPARE:
            return attempts.judge(learner, job.wiki, current, other)
        return attempts.measure(learner, job.wiki, current)

    def _fall_back(self, learner: attempts.Learner) -> attempts.Attempt | None:
        """An imported model stays, as it may be there for the sake of its terms."""
        wiki, name = self._job.wiki, learner.name
        with self._database.transaction() as transaction:
            version = models.version_in_use(transaction, wiki, name)
            if registry.entry(transaction, wiki, version).origin is not Origin.RETRAINED:
                return None
            current = models.load(transaction, version)
            default = models.load(transaction, models.default_versions(transaction)[name])
        return attempts.fall_back(learner, wiki, current, default)

    def _commit(self, attempt: attempts.Attempt) -> None:
        job, outcome = self._job, attempt.outcome
        with self._database.transaction() as transaction:
            registry.lock(transaction, job.wiki)
            by = jobs.update(transaction, job)
            if attempt.candidate and job.kind is JobKind.RETRAIN:
                registry.add(transaction, job.wiki, attempt.candidate, Origin.RETRAINED)
            for version, tradeoff in attempt.tradeoffs.items():
                goals.save_tradeoff(transaction, job.wiki, version, tradeoff)
            goals.apply(transaction, job.wiki, outcome.name)
            if outcome.decision is Decision.PROMOTED:
                if obstacle := self._obstacle(transaction, attempt, by):
                    outcome = replace(
                        outcome, decision=Decision.HELD, reason=f"{outcome.reason}, but {obstacle}"
                    )
                else:
                    registry.promote(transaction, job.wiki, outcome.name, outcome.candidate, by)
            if (goal := goals.state(transaction, job.wiki, outcome.name)) and not goal.result:
                outcome = replace(
                    outcome, reason=f"{outcome.reason}; the wiki's goal is not met: {goal.problem}"
                )
            registry.save_outcome(transaction, job.wiki, outcome)
            jobs.update(transaction, job, outcomes=[outcome])
        if outcome.name == EDIT_MODEL:
            time.sleep(registry.SWAP_S)  # Whoever waits for the job then finds its model in use.

    def _obstacle(self, transaction: Transaction, attempt: attempts.Attempt, by: str) -> str | None:
        outcome = attempt.outcome
        if models.version_in_use(transaction, self._job.wiki, outcome.name) != outcome.current:
            return "the model in use has changed meanwhile"
        if by == SCHEDULE and registry.was_rolled_back(transaction, self._job.wiki, outcome.name):
            return "after a rollback only a person promotes: use `vandalwatch models promote` or `retrain`"
        assert outcome.comparison
        goal = goals.state(transaction, self._job.wiki, outcome.name)
        return threshold_problem(outcome.comparison, attempt.tradeoffs[outcome.candidate], goal)

    def _report_reading(self, share: float) -> None:
        self._report("reading the wiki's history", _READING * share - self._progress)

    def _report(self, step: str, advance: float = _STEP) -> None:
        self._progress = min(self._progress + advance, 0.99)
        with self._database.transaction() as transaction:
            jobs.update(transaction, self._job, step, self._progress)
