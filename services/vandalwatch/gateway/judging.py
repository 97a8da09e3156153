"""What the HTTP routes ask of ingestion."""

from collections.abc import Collection

from vandalwatch.domain.edits import Edit
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.scores import RevisionScore
from vandalwatch.domain.verdicts import EditReport, EditResult
from vandalwatch.runtime.peers import Peer
from vandalwatch.runtime.wire import decode, decode_all, encode
from vandalwatch.v1 import edits_pb2
from vandalwatch.v1.ingestion_pb2 import ScoreRevisionsRequest
from vandalwatch.v1.ingestion_pb2_grpc import IngestionServiceStub
from vandalwatch.v1.intake_pb2 import ScoreEditsRequest


class Judging:
    def __init__(self, ingestion: Peer) -> None:
        self._ingestion, self._stub = ingestion, IngestionServiceStub(ingestion.channel)

    def explained(self, edit: Edit) -> EditReport:
        request = ScoreEditsRequest(edits=[encode(edit, edits_pb2.Edit)], explain=True)
        result = decode(self._ingestion.call(self._stub.ScoreEdits, request).results[0], EditResult)
        if result.report is None:
            raise InvalidInputError(result.error)
        return result.report

    def fetched(self, wiki: str, rev_ids: Collection[int]) -> list[RevisionScore]:
        """Empty if the wiki is not followed."""
        request = ScoreRevisionsRequest(wiki=wiki, rev_ids=rev_ids)
        return decode_all(self._ingestion.call(self._stub.ScoreRevisions, request).scores, RevisionScore)
