"""Ingestion's calls to the services behind it."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from vandalwatch.domain.edits import Change, EditInfo
from vandalwatch.domain.users import UserKey
from vandalwatch.domain.verdicts import Verdict
from vandalwatch.runtime.service import Context
from vandalwatch.runtime.wire import decode_all, encode, encode_all
from vandalwatch.v1 import edits_pb2, users_pb2
from vandalwatch.v1.clustering_pb2 import RefreshGroupsRequest
from vandalwatch.v1.clustering_pb2_grpc import ClusteringServiceStub
from vandalwatch.v1.diffing_pb2 import DiffChangesRequest
from vandalwatch.v1.diffing_pb2_grpc import DiffingServiceStub
from vandalwatch.v1.labeling_pb2 import JudgeEditsRequest
from vandalwatch.v1.labeling_pb2_grpc import LabelingServiceStub
from vandalwatch.v1.scoring_pb2 import ScoreBacklogRequest, ScoreUsersRequest
from vandalwatch.v1.scoring_pb2_grpc import ScoringServiceStub


class Clients:
    def __init__(self, context: Context) -> None:
        self._diffing, self._labeling = context.peer("diffing"), context.peer("labeling")
        self._scoring, self._clustering = context.peer("scoring"), context.peer("clustering")
        self._diffing_stub = DiffingServiceStub(self._diffing.channel)
        self._labeling_stub = LabelingServiceStub(self._labeling.channel)
        self._scoring_stub = ScoringServiceStub(self._scoring.channel)
        self._clustering_stub = ClusteringServiceStub(self._clustering.channel)

    def judge(
        self, edits: Sequence[tuple[EditInfo, Change]], explain: bool, to_store: bool
    ) -> list[tuple[Verdict, bytes | None]]:
        """Edits that are `to_store` get their packed diffs too."""
        changes = encode_all((change for _, change in edits), edits_pb2.Change)
        diffed = self._diffing.call(
            self._diffing_stub.DiffChanges, DiffChangesRequest(changes=changes, pack=to_store)
        )
        request = JudgeEditsRequest(explain=explain)
        for (info, _), diff in zip(edits, diffed.diffs, strict=True):
            request.edits.add(info=encode(info, edits_pb2.EditInfo), diff=diff)
        verdicts = self._labeling.call(self._labeling_stub.JudgeEdits, request).verdicts
        packed = diffed.packed_diffs if to_store else [None] * len(edits)
        return list(zip(decode_all(verdicts, Verdict), packed, strict=True))

    def score_users(self, users: Iterable[UserKey]) -> None:
        request = ScoreUsersRequest(users=encode_all(users, users_pb2.UserKey))
        self._scoring.call(self._scoring_stub.ScoreUsers, request)

    def score_backlog(self, marked_by: datetime | None) -> int:
        """How many users still wait after a moment's work."""
        request = ScoreBacklogRequest()
        if marked_by:
            request.marked_by.FromDatetime(marked_by)
        return self._scoring.call(self._scoring_stub.ScoreBacklog, request).pending_users

    def refresh_groups(self, wikis: Iterable[str]) -> None:
        self._clustering.call(self._clustering_stub.RefreshGroups, RefreshGroupsRequest(wikis=wikis))
