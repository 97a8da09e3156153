"""The ingestion service."""

from collections.abc import Callable, Sequence
from functools import partial

import grpc

from vandalwatch.domain.edits import Edit, Revision, check_batch_size, describe_clash
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.facts import Facts
from vandalwatch.domain.verdicts import EditReport, EditResult
from vandalwatch.ingestion.admission import admit, check, check_facts, check_name, prepare
from vandalwatch.ingestion.clients import Clients
from vandalwatch.ingestion.live.fetcher import Fetcher
from vandalwatch.ingestion.live.roster import BEAT_S, Roster
from vandalwatch.ingestion.live.web import Pacer
from vandalwatch.ingestion.pipeline import Pipeline
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.runtime.wire import decode, decode_all, encode, encode_all
from vandalwatch.v1 import edits_pb2, ingestion_pb2_grpc, verdicts_pb2
from vandalwatch.v1 import intake_pb2 as pb
from vandalwatch.v1.ingestion_pb2 import RevisionScore, ScoreRevisionsRequest, ScoreRevisionsResponse

_SWEEP_PAUSE_S = 2.0


class IngestionServicer(ingestion_pb2_grpc.IngestionServiceServicer):
    def __init__(self, pipeline: Pipeline, fetcher: Fetcher) -> None:
        self._pipeline, self._fetcher = pipeline, fetcher

    def ScoreRevisions(
        self, request: ScoreRevisionsRequest, context: grpc.ServicerContext
    ) -> ScoreRevisionsResponse:
        scores = self._fetcher.scores(request.wiki, request.rev_ids)
        return ScoreRevisionsResponse(scores=encode_all(scores, RevisionScore))

    def ScoreEdits(
        self, request: pb.ScoreEditsRequest, context: grpc.ServicerContext
    ) -> pb.ScoreEditsResponse:
        score = partial(self._pipeline.score, explain=request.explain)
        return pb.ScoreEditsResponse(results=_each_answered(request.edits, prepare, score))

    def SubmitEdits(
        self, request: pb.SubmitEditsRequest, context: grpc.ServicerContext
    ) -> pb.SubmitEditsResponse:
        return pb.SubmitEditsResponse(results=_each_answered(request.edits, admit, self._pipeline.submit))

    def SubmitFacts(
        self, request: pb.SubmitFactsRequest, context: grpc.ServicerContext
    ) -> pb.SubmitFactsResponse:
        facts = decode(request.facts, Facts)
        check_batch_size(facts, "facts")
        check_facts(facts)
        self._pipeline.score_users(self._pipeline.commit_facts(facts))
        return pb.SubmitFactsResponse()

    def GetCheckpoint(
        self, request: pb.GetCheckpointRequest, context: grpc.ServicerContext
    ) -> pb.GetCheckpointResponse:
        return pb.GetCheckpointResponse(position=self._pipeline.checkpoint(request.source))

    def ImportRevisions(
        self, request: pb.ImportRevisionsRequest, context: grpc.ServicerContext
    ) -> pb.ImportRevisionsResponse:
        check_batch_size(request.revisions)
        check_name("source", request.source)
        if not request.source or request.position < 0:
            raise InvalidInputError("an import needs a source, and a position of 0 or more")
        revisions = decode_all(request.revisions, Revision)
        for revision in revisions:
            check(revision)
        receipt = self._pipeline.import_batch(request.source, request.position, revisions)
        return encode(receipt, pb.ImportRevisionsResponse)

    def FinishImport(
        self, request: pb.FinishImportRequest, context: grpc.ServicerContext
    ) -> pb.FinishImportResponse:
        state = self._pipeline.finish_import(request.source, list(request.wikis), request.main_pages)
        return encode(state, pb.FinishImportResponse)


def _each_answered(
    messages: Sequence[edits_pb2.Edit],
    to_revision: Callable[[Edit], Revision],
    process: Callable[[Sequence[Revision]], list[EditReport]],
) -> list[verdicts_pb2.EditResult]:
    """A bad edit gets its own error, and the others their reports."""
    check_batch_size(messages)
    results: dict[int, EditResult] = {}
    accepted: dict[int, Revision] = {}
    for position, message in enumerate(messages):
        try:
            accepted[position] = to_revision(decode(message, Edit))
        except InvalidInputError as error:
            results[position] = EditResult(error=str(error))
    for (position, revision), report in zip(accepted.items(), process(list(accepted.values())), strict=True):
        clash = revision.info.clashes_with(report.info)
        results[position] = EditResult(error=describe_clash(revision.info)) if clash else EditResult(report)
    return encode_all((results[position] for position in range(len(messages))), verdicts_pb2.EditResult)


def build(context: Context) -> Service:
    pipeline = Pipeline(context.database, Clients(context), context.metrics)
    pacers = {source.host: Pacer(context.settings.requests_per_minute) for source in context.settings.sources}
    servicer = IngestionServicer(pipeline, Fetcher(pipeline, pacers, context))
    register = partial(ingestion_pb2_grpc.add_IngestionServiceServicer_to_server, servicer)
    chores = [Chore(work, _SWEEP_PAUSE_S) for work in (pipeline.sweep, context.database.end_frozen)]
    if context.settings.sources:
        roster = Roster(pipeline, pacers, context)
        chores.append(Chore(roster.beat, BEAT_S, roster.leave))
    return Service(register, chores)
