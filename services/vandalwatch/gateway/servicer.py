"""The gateway service. It reads from the store, and hands whatever brings edits on to ingestion."""

from collections.abc import Iterator
from functools import partial

import grpc

from vandalwatch.domain.alerts import AlertFilter, AlertOrder
from vandalwatch.domain.edits import EditKey
from vandalwatch.gateway.feed import Feed
from vandalwatch.gateway.lookups import Lookups
from vandalwatch.runtime.peers import Peer
from vandalwatch.runtime.service import Context, Service
from vandalwatch.runtime.tokens import Role
from vandalwatch.runtime.wire import decode, encode, encode_all
from vandalwatch.v1 import alerts_pb2, following_pb2, gateway_pb2_grpc, users_pb2, verdicts_pb2
from vandalwatch.v1 import gateway_pb2 as pb
from vandalwatch.v1 import intake_pb2 as intake
from vandalwatch.v1.ingestion_pb2_grpc import IngestionServiceStub

Call = grpc.ServicerContext

_ROLES = dict.fromkeys(
    ("ScoreEdits", "ListAlerts", "WatchAlerts", "GetEdit", "GetUser", "ListGroups", "ListSources"), Role.READ
)


class GatewayServicer(gateway_pb2_grpc.GatewayServiceServicer):
    def __init__(self, ingestion: Peer, lookups: Lookups, feed: Feed) -> None:
        self._ingestion, self._stub = ingestion, IngestionServiceStub(ingestion.channel)
        self._lookups, self._feed = lookups, feed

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


def build(context: Context) -> Service:
    feed = Feed(context.database, context.stopping)
    servicer = GatewayServicer(context.peer("ingestion"), Lookups(context.database), feed)
    return Service(partial(gateway_pb2_grpc.add_GatewayServiceServicer_to_server, servicer), roles=_ROLES)
