"""The scoring service."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC
from functools import partial

import grpc

from vandalwatch.domain.users import UserKey
from vandalwatch.models.bundle import USER_MODEL
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.runtime.wire import decode_all
from vandalwatch.scoring.model import UserModel
from vandalwatch.scoring.scorer import Scorer
from vandalwatch.scoring.torchserve import TorchServe
from vandalwatch.store.shelf import Shelf
from vandalwatch.v1 import scoring_pb2_grpc
from vandalwatch.v1.scoring_pb2 import (
    ScoreBacklogRequest,
    ScoreBacklogResponse,
    ScoreUsersRequest,
    ScoreUsersResponse,
)

_SWEEP_PAUSE_S = 1.0
_BACKLOG_SLICE_S = 0.5  # Short enough to keep a progress bar moving.
_BACKLOG_THREADS = 3  # Python, the network and PostgreSQL can each be at work for one.


class ScoringServicer(scoring_pb2_grpc.ScoringServiceServicer):
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def ScoreUsers(self, request: ScoreUsersRequest, context: grpc.ServicerContext) -> ScoreUsersResponse:
        self._scorer.score_users(decode_all(request.users, UserKey))
        return ScoreUsersResponse()

    def ScoreBacklog(
        self, request: ScoreBacklogRequest, context: grpc.ServicerContext
    ) -> ScoreBacklogResponse:
        marked_by = request.marked_by.ToDatetime(UTC)
        until = time.monotonic() + _BACKLOG_SLICE_S

        def sweep(_: int) -> None:
            while time.monotonic() < until and self._scorer.sweep(marked_by):
                pass

        with ThreadPoolExecutor(_BACKLOG_THREADS) as threads:
            list(threads.map(sweep, range(_BACKLOG_THREADS)))
        return ScoreBacklogResponse(pending_users=self._scorer.backlog(marked_by))


def build(context: Context) -> Service:
    remote = TorchServe(context.settings, context.metrics) if context.settings.torchserve_url else None
    shelf = Shelf(USER_MODEL, lambda bundle: UserModel(bundle, remote.network(bundle) if remote else None))

    def refresh() -> bool:
        """Loads promoted models ahead of their first edit, and drops those that no wiki uses any more."""
        with context.database.transaction() as transaction:
            shelf.in_use(transaction)
        return False

    refresh()  # A model that cannot be loaded stops the start.
    scorer = Scorer(context.database, shelf, context.metrics)
    register = partial(scoring_pb2_grpc.add_ScoringServiceServicer_to_server, ScoringServicer(scorer))
    return Service(register, [Chore(work, _SWEEP_PAUSE_S) for work in (scorer.sweep, scorer.replay, refresh)])
