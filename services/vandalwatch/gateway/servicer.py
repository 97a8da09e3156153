"""The gateway service. It reads from the store, and hands whatever brings edits on to ingestion."""

from collections.abc import Iterator
from functools import partial

import grpc

from vandalwatch.domain.alerts import AlertFilter, AlertOrder
from vandalwatch.domain.edits import EditKey
from vandalwatch.domain.goals import Goal
from vandalwatch.domain.jobs import Job
from vandalwatch.domain.reviews import Review
from vandalwatch.gateway import census
from vandalwatch.gateway.feed import LISTEN_PAUSE_S, Feed
from vandalwatch.gateway.judging import Judging
from vandalwatch.gateway.learning import Learning
from vandalwatch.gateway.lookups import Lookups
from vandalwatch.gateway.roles import ROLES
from vandalwatch.gateway.web.listeners import listening
from vandalwatch.runtime.peers import Peer
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.runtime.tokens import caller_name
from vandalwatch.runtime.wire import decode, decode_all, encode, encode_all
from vandalwatch.v1 import (
    alerts_pb2,
    following_pb2,
    gateway_pb2_grpc,
    jobs_pb2,
    models_pb2,
    users_pb2,
    verdicts_pb2,
)
from vandalwatch.v1 import gateway_pb2 as pb
from vandalwatch.v1 import intake_pb2 as intake
from vandalwatch.v1 import learning_pb2 as learn
from vandalwatch.v1.ingestion_pb2_grpc import IngestionServiceStub

Call = grpc.ServicerContext


class GatewayServicer(gateway_pb2_grpc.GatewayServiceServicer):
    def __init__(self, ingestion: Peer, lookups: Lookups, feed: Feed, learning: Learning) -> None:
        self._ingestion, self._stub = ingestion, IngestionServiceStub(ingestion.channel)
        self._lookups, self._feed, self._learning = lookups, feed, learning

    def ScoreEdits(self, request: intake.ScoreEditsRequest, context: Call) -> intake.ScoreEditsResponse:
        return self._ingestion.call(self._stub.ScoreEdits, request)

    def SubmitEdits(self, request: intake.SubmitEditsRequest, context: Call) -> intake.SubmitEditsResponse:
        return self._ingestion.call(self._stub.SubmitEdits, request)

    def SubmitFacts(self, request: intake.SubmitFactsRequest, context: Call) -> intake.SubmitFactsResponse:
        return self._ingestion.call(self._stub.SubmitFacts, request)

    def GetCheckpoint(
        self, request: intake.GetCheckpointRequest, context: Call
    ) -> intake.GetCheckpointResponse:
        return self._ingestion.call(self._stub.GetCheckpoint, request)

    def ImportRevisions(
        self, request: intake.ImportRevisionsRequest, context: Call
    ) -> intake.ImportRevisionsResponse:
        return self._ingestion.call(self._stub.ImportRevisions, request)

    def FinishImport(self, request: intake.FinishImportRequest, context: Call) -> intake.FinishImportResponse:
        return self._ingestion.call(self._stub.FinishImport, request)

    def ListAlerts(self, request: pb.ListAlertsRequest, context: Call) -> pb.ListAlertsResponse:
        order = AlertOrder.RISKIEST if request.order == alerts_pb2.ALERT_ORDER_RISKIEST else AlertOrder.NEWEST
        page = self._lookups.alerts(
            decode(request.filter, AlertFilter), order, request.page_size, request.page_token
        )
        return encode(page, pb.ListAlertsResponse)

    def WatchAlerts(self, request: pb.WatchAlertsRequest, context: Call) -> Iterator[pb.WatchAlertsResponse]:
        for change in self._feed.watch(
            decode(request.filter, AlertFilter), request.cursor, context.is_active
        ):
            yield encode(change, pb.WatchAlertsResponse)

    def GetEdit(self, request: pb.GetEditRequest, context: Call) -> pb.GetEditResponse:
        return pb.GetEditResponse(
            edit=encode(self._lookups.edit(decode(request, EditKey)), verdicts_pb2.EditReport)
        )

    def GetUser(self, request: pb.GetUserRequest, context: Call) -> pb.GetUserResponse:
        return pb.GetUserResponse(
            user=encode(self._lookups.user(request.wiki, request.name, request.similar), users_pb2.UserReport)
        )

    def ListGroups(self, request: pb.ListGroupsRequest, context: Call) -> pb.ListGroupsResponse:
        return encode(
            self._lookups.groups(request.wiki, request.page_size, request.page_token), pb.ListGroupsResponse
        )

    def ListSources(self, request: pb.ListSourcesRequest, context: Call) -> pb.ListSourcesResponse:
        return pb.ListSourcesResponse(sources=encode_all(self._lookups.sources(), following_pb2.SourceState))

    def RetryEdits(self, request: pb.RetryEditsRequest, context: Call) -> pb.RetryEditsResponse:
        return pb.RetryEditsResponse(queued=self._lookups.retry_edits(request.wiki))

    def SubmitReviews(
        self, request: learn.SubmitReviewsRequest, context: Call
    ) -> learn.SubmitReviewsResponse:
        self._learning.review(decode_all(request.reviews, Review), caller_name.get())
        return learn.SubmitReviewsResponse()

    def RetrainWiki(self, request: learn.RetrainWikiRequest, context: Call) -> learn.RetrainWikiResponse:
        return learn.RetrainWikiResponse(job=_job(self._learning.retrain(request.wiki, caller_name.get())))

    def GetJob(self, request: learn.GetJobRequest, context: Call) -> learn.GetJobResponse:
        return learn.GetJobResponse(job=_job(self._learning.job(request.id)))

    def ListJobs(self, request: learn.ListJobsRequest, context: Call) -> learn.ListJobsResponse:
        return encode(
            self._learning.jobs(request.wiki, request.page_size, request.page_token), learn.ListJobsResponse
        )

    def ListModels(self, request: learn.ListModelsRequest, context: Call) -> learn.ListModelsResponse:
        return learn.ListModelsResponse(
            models=encode_all(self._learning.models(request.wiki), models_pb2.ModelEntry)
        )

    def PromoteModel(self, request: learn.PromoteModelRequest, context: Call) -> learn.PromoteModelResponse:
        job = self._learning.promote(request.wiki, request.version, request.force, caller_name.get())
        return learn.PromoteModelResponse(job=_job(job))

    def RollbackModel(
        self, request: learn.RollbackModelRequest, context: Call
    ) -> learn.RollbackModelResponse:
        entry = self._learning.roll_back(request.wiki, request.name)
        return learn.RollbackModelResponse(model=encode(entry, models_pb2.ModelEntry))

    def ExportModel(self, request: learn.ExportModelRequest, context: Call) -> learn.ExportModelResponse:
        return learn.ExportModelResponse(bundle=self._learning.export(request.version))

    def ImportModel(self, request: learn.ImportModelRequest, context: Call) -> learn.ImportModelResponse:
        entry = self._learning.import_model(request.wiki, request.bundle)
        return learn.ImportModelResponse(model=encode(entry, models_pb2.ModelEntry))

    def SetGoal(self, request: learn.SetGoalRequest, context: Call) -> learn.SetGoalResponse:
        goal = decode(request.goal, Goal) if request.HasField("goal") else None
        return learn.SetGoalResponse(
            job=_job(self._learning.set_goal(request.wiki, request.name, goal, caller_name.get()))
        )


def _job(job: Job | None) -> jobs_pb2.Job | None:
    return encode(job, jobs_pb2.Job) if job else None


def build(context: Context) -> Service:
    database, feed = context.database, Feed(context.database, context.stopping)
    ingestion, lookups, learning = context.peer("ingestion"), Lookups(database), Learning(database)
    servicer = GatewayServicer(ingestion, lookups, feed, learning)
    register = partial(gateway_pb2_grpc.add_GatewayServiceServicer_to_server, servicer)
    gauges = census.Census(database, context.metrics)
    context.metrics.registry.register(gauges)
    http = listening(context, lookups, learning, Judging(ingestion))
    return Service(
        register,
        [Chore(gauges.take, census.PAUSE_S), Chore(feed.listen, LISTEN_PAUSE_S, feed.wake_watchers)],
        ROLES,
        http,
    )
