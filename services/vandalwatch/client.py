"""The Python client of the gateway. It may be shared between threads.

>>> with Client() as client:
...     for alert in client.alerts(AlertFilter(wiki="enwiki")):
...         print(alert.subject, alert.score)
"""

import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from vandalwatch.domain.alerts import (
    Alert,
    AlertChange,
    AlertFilter,
    AlertKind,
    AlertOrder,
    AlertPage,
    AlertStatus,
)
from vandalwatch.domain.blocks import Block, BlockAction
from vandalwatch.domain.edits import Edit, Hidden, Revision
from vandalwatch.domain.errors import (
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    OverloadedError,
    UnauthenticatedError,
    UnavailableError,
    VandalwatchError,
)
from vandalwatch.domain.facts import Facts, Hiding, PageAction, PageEvent
from vandalwatch.domain.following import SourceState
from vandalwatch.domain.goals import Goal, GoalKind
from vandalwatch.domain.groups import Group, GroupPage
from vandalwatch.domain.imports import BatchReceipt, ImportState
from vandalwatch.domain.jobs import Job, JobKind, JobPage, JobState
from vandalwatch.domain.registry import Decision, ModelEntry
from vandalwatch.domain.reviews import Review
from vandalwatch.domain.users import Editor, UserReport
from vandalwatch.domain.verdicts import EditReport, EditResult
from vandalwatch.runtime.peers import DEFAULT_TIMEOUT_S, Peer, connect
from vandalwatch.runtime.settings import load_settings
from vandalwatch.runtime.tls import channel_credentials
from vandalwatch.runtime.tokens import Keyring
from vandalwatch.runtime.wire import compose, decode, decode_all, encode, encode_all
from vandalwatch.v1 import alerts_pb2, edits_pb2, facts_pb2, models_pb2
from vandalwatch.v1 import gateway_pb2 as pb
from vandalwatch.v1 import intake_pb2 as intake
from vandalwatch.v1 import learning_pb2 as learn
from vandalwatch.v1.gateway_pb2_grpc import GatewayServiceStub

__all__ = [
    "Alert",
    "AlertChange",
    "AlertFilter",
    "AlertKind",
    "AlertOrder",
    "AlertStatus",
    "Block",
    "BlockAction",
    "Client",
    "Decision",
    "Edit",
    "EditReport",
    "EditResult",
    "Editor",
    "Facts",
    "ForbiddenError",
    "Goal",
    "GoalKind",
    "Group",
    "Hidden",
    "Hiding",
    "InvalidInputError",
    "Job",
    "JobKind",
    "JobState",
    "ModelEntry",
    "NotFoundError",
    "OverloadedError",
    "PageAction",
    "PageEvent",
    "Review",
    "SourceState",
    "UnauthenticatedError",
    "UnavailableError",
    "UserReport",
    "VandalwatchError",
]

_ALL = AlertFilter()
_PAGE_SIZE = 100
_RECONNECT_PAUSE_S = 0.5

Page = TypeVar("Page", AlertPage, GroupPage, JobPage)


class Client:
    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        tls: bool | Path | None = None,
    ) -> None:
        """`tls` is whether to use TLS, or the authority to trust. Settings fill in what is None."""
        settings = load_settings()
        if tls is not None:
            authority = None if isinstance(tls, bool) else Path(tls)
            settings = settings.model_copy(update={"tls": bool(tls), "tls_ca": authority, "tls_cert": None})
        given = (token or "").strip() or settings.token_text()
        address = address or settings.gateway_address
        self._peer = Peer(
            f"the gateway at {address}",
            connect(address, channel_credentials(settings)),
            # Beside a service, as in its pod, the tokens file is at hand.
            (lambda: given) if given else Keyring(settings).own_token,
            timeout_s,
        )
        self._stub = GatewayServiceStub(self._peer.channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._peer.close()

    def score_edits(self, edits: Iterable[Edit], explain: bool = False) -> list[EditResult]:
        """Judges up to 1,000 edits, and stores nothing. `explain` adds reasons and `all_words` to each."""
        return self._each_answered(self._stub.ScoreEdits, intake.ScoreEditsRequest(explain=explain), edits)

    def submit_edits(self, edits: Iterable[Edit]) -> list[EditResult]:
        """Judges and stores up to 1,000 live edits. After an error it is safe to submit them again."""
        return self._each_answered(self._stub.SubmitEdits, intake.SubmitEditsRequest(), edits)

    def submit_facts(self, facts: Facts) -> None:
        """Reports up to 1,000 blocks, hidings, moves and deletions of one wiki. It is safe to repeat."""
        request = intake.SubmitFactsRequest(facts=encode(facts, facts_pb2.Facts))
        self._peer.call(self._stub.SubmitFacts, request)

    def _each_answered(self, method: Any, request: Any, edits: Iterable[Edit]) -> list[EditResult]:
        """An edit that cannot even be sent gets its own error too."""
        unsent: list[EditResult | None] = []
        for edit in edits:
            try:
                request.edits.append(encode(edit, edits_pb2.Edit))
                unsent.append(None)
            except InvalidInputError as error:
                unsent.append(EditResult(error=str(error)))
        answers = iter(decode_all(self._peer.call(method, request).results, EditResult))
        return [result or next(answers) for result in unsent]

    def edit(self, wiki: str, rev_id: int) -> EditReport:
        request = compose(pb.GetEditRequest, wiki=wiki, rev_id=rev_id)
        return decode(self._peer.call(self._stub.GetEdit, request).edit, EditReport)

    def user(self, name: str, wiki: str = "", similar: int = 0) -> UserReport:
        """The wiki may be left out if only one has the name. `similar` asks for so many nearest users."""
        request = compose(pb.GetUserRequest, wiki=wiki, name=name, similar=similar)
        return decode(self._peer.call(self._stub.GetUser, request).user, UserReport)

    def alerts(self, wanted: AlertFilter = _ALL, order: AlertOrder = AlertOrder.NEWEST) -> Iterator[Alert]:
        """Every alert that matches, fetched a page at a time."""
        request = pb.ListAlertsRequest(
            filter=encode(wanted, alerts_pb2.AlertFilter),
            order=alerts_pb2.AlertOrder.Value(f"ALERT_ORDER_{order.upper()}"),
        )
        for page in self._pages(self._stub.ListAlerts, request, AlertPage):
            yield from page.alerts

    def groups(self, wiki: str = "") -> Iterator[Group]:
        """Every group, best first, fetched a page at a time."""
        for page in self._pages(self._stub.ListGroups, compose(pb.ListGroupsRequest, wiki=wiki), GroupPage):
            yield from page.groups

    def _pages(self, method: Any, request: Any, page_type: type[Page]) -> Iterator[Page]:
        request.page_size = _PAGE_SIZE
        while True:
            page = decode(self._peer.call(method, request), page_type)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def watch_alerts(self, wanted: AlertFilter = _ALL, cursor: str | None = None) -> Generator[AlertChange]:
        """Changes after the cursor, or after this call, without end. It reconnects and misses nothing."""
        # Asked even when a cursor is given, so that a wrong address is an error and not an endless wait.
        now = self._peer.call(self._stub.ListAlerts, pb.ListAlertsRequest(page_size=1)).cursor
        start = now if cursor in (None, "") else str(cursor)
        alert_filter = encode(wanted, alerts_pb2.AlertFilter)
        return self._watch(compose(pb.WatchAlertsRequest, filter=alert_filter, cursor=start))

    def _watch(self, request: pb.WatchAlertsRequest) -> Generator[AlertChange]:
        while True:
            with (
                suppress(UnavailableError),
                closing(self._peer.stream(self._stub.WatchAlerts, request)) as responses,
            ):
                for response in responses:
                    request.cursor = response.cursor
                    yield decode(response, AlertChange)
            time.sleep(_RECONNECT_PAUSE_S)

    def sources(self) -> list[SourceState]:
        return decode_all(
            self._peer.call(self._stub.ListSources, pb.ListSourcesRequest()).sources, SourceState
        )

    def retry_edits(self, wiki: str) -> int:
        """Has a followed wiki asked again for the edits that got no score, and counts them."""
        return self._peer.call(self._stub.RetryEdits, compose(pb.RetryEditsRequest, wiki=wiki)).queued

    def submit_reviews(self, reviews: Iterable[Review]) -> None:
        """Stores up to 1,000 verdicts under the token's name, or none if one is wrong."""
        request = learn.SubmitReviewsRequest(reviews=encode_all(reviews, learn.Review))
        self._peer.call(self._stub.SubmitReviews, request)

    def retrain(self, wiki: str) -> Job:
        """Queues a job, or gives the one that has not ended yet."""
        request = compose(learn.RetrainWikiRequest, wiki=wiki)
        return decode(self._peer.call(self._stub.RetrainWiki, request).job, Job)

    def job(self, job_id: int) -> Job:
        return decode(self._peer.call(self._stub.GetJob, compose(learn.GetJobRequest, id=job_id)).job, Job)

    def jobs(self, wiki: str = "") -> Iterator[Job]:
        """Every job, newest first, fetched a page at a time."""
        request = compose(learn.ListJobsRequest, wiki=wiki)
        return (job for page in self._pages(self._stub.ListJobs, request, JobPage) for job in page.jobs)

    def models(self, wiki: str = "") -> list[ModelEntry]:
        request = compose(learn.ListModelsRequest, wiki=wiki)
        return decode_all(self._peer.call(self._stub.ListModels, request).models, ModelEntry)

    def promote_model(self, wiki: str, version: str, force: bool = False) -> Job | None:
        """Gives the job that promotes it if it is better, or None if it is in use by now."""
        request = compose(learn.PromoteModelRequest, wiki=wiki, version=version, force=force)
        return _job_of(self._peer.call(self._stub.PromoteModel, request))

    def rollback_model(self, wiki: str, name: str = "") -> ModelEntry:
        """Undoes the latest promotion, of either model unless one is named. Gives the model now in use."""
        request = compose(learn.RollbackModelRequest, wiki=wiki, name=name)
        return decode(self._peer.call(self._stub.RollbackModel, request).model, ModelEntry)

    def export_model(self, version: str) -> bytes:
        return self._peer.call(
            self._stub.ExportModel, compose(learn.ExportModelRequest, version=version)
        ).bundle

    def import_model(self, wiki: str, bundle: bytes) -> ModelEntry:
        request = compose(learn.ImportModelRequest, wiki=wiki, bundle=bundle)
        return decode(self._peer.call(self._stub.ImportModel, request).model, ModelEntry)

    def set_goal(self, wiki: str, goal: Goal | None, name: str = "edits") -> Job | None:
        """Gives the job that has to measure the model first, if any. `models` has the result."""
        request = compose(
            learn.SetGoalRequest, wiki=wiki, name=name, goal=goal and encode(goal, models_pb2.Goal)
        )
        return _job_of(self._peer.call(self._stub.SetGoal, request))

    def checkpoint(self, source: str) -> int:
        """How many revisions from the start of an imported source are committed."""
        return self._peer.call(self._stub.GetCheckpoint, intake.GetCheckpointRequest(source=source)).position

    def import_revisions(self, source: str, position: int, revisions: Iterable[Revision]) -> BatchReceipt:
        encoded = encode_all(revisions, edits_pb2.Revision)
        request = intake.ImportRevisionsRequest(source=source, position=position, revisions=encoded)
        return decode(self._peer.call(self._stub.ImportRevisions, request), BatchReceipt)

    def finish_import(
        self, source: str, wikis: Iterable[str], main_pages: Mapping[str, str] | None = None
    ) -> ImportState:
        """Call it until the state has its totals."""
        request = intake.FinishImportRequest(source=source, wikis=wikis, main_pages=main_pages)
        return decode(self._peer.call(self._stub.FinishImport, request), ImportState)


def _job_of(response: learn.PromoteModelResponse | learn.SetGoalResponse) -> Job | None:
    return decode(response.job, Job) if response.HasField("job") else None
