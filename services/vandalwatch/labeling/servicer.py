"""The labeling service."""

from collections import defaultdict
from functools import partial

import grpc

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch.labeling.model import EditModel
from vandalwatch.models.bundle import EDIT_MODEL, Bundle
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.pool import Pool, Tool
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.runtime.wire import decode, encode_all
from vandalwatch.store.database import Database
from vandalwatch.store.models import OTHER_WIKIS
from vandalwatch.store.registry import POLL_S
from vandalwatch.store.shelf import Shelf
from vandalwatch.v1 import labeling_pb2_grpc, verdicts_pb2
from vandalwatch.v1.labeling_pb2 import JudgeEditsRequest, JudgeEditsResponse


class LabelingServicer(labeling_pb2_grpc.LabelingServiceServicer):
    def __init__(self, database: Database, metrics: Metrics, pool: Pool) -> None:
        self._database, self._metrics, self._shelf = database, metrics, Shelf(EDIT_MODEL, EditModel)
        self._pool = pool
        self.refresh()
        pool.load(_tool(self._models[OTHER_WIKIS]))

    def JudgeEdits(self, request: JudgeEditsRequest, context: grpc.ServicerContext) -> JudgeEditsResponse:
        models, positions = self._models, defaultdict(list)
        for position, edit in enumerate(request.edits):
            positions[models.get(edit.info.wiki, models[OTHER_WIKIS])].append(position)
        if len(positions) == 1:
            return self._judge(next(iter(positions)), request)
        verdicts: dict[int, verdicts_pb2.Verdict] = {}
        for model, own in positions.items():
            part = JudgeEditsRequest(edits=[request.edits[each] for each in own], explain=request.explain)
            verdicts.update(zip(own, self._judge(model, part).verdicts, strict=True))
        return JudgeEditsResponse(verdicts=[verdicts[position] for position in sorted(verdicts)])

    def _judge(self, model: EditModel, request: JudgeEditsRequest) -> JudgeEditsResponse:
        if self._pool.takes(len(request.edits), request.ByteSize()):
            response = self._pool.call(_tool(model), _judged_at, model.threshold, request)
        else:
            response = _judged(model, request)
        self._metrics.count_scores(EDIT_MODEL, model.version, len(request.edits))
        return response

    def refresh(self) -> bool:
        """Calls go on with the old models until the new ones are loaded, and when the database is down."""
        with self._database.transaction() as transaction:
            self._models = self._shelf.in_use(transaction)
        return False


def _judged(model: EditModel, request: JudgeEditsRequest) -> JudgeEditsResponse:
    edits = [(decode(edit.info, EditInfo), decode(edit.diff, Diff)) for edit in request.edits]
    verdicts = model.judge(edits, request.explain)
    return JudgeEditsResponse(verdicts=encode_all(verdicts, verdicts_pb2.Verdict))


def _judged_at(model: EditModel, threshold: float, request: JudgeEditsRequest) -> JudgeEditsResponse:
    """Wikis with different goals share a version, and a process of the pool does one thing at a time."""
    model.threshold = threshold
    return _judged(model, request)


def _tool(model: EditModel) -> Tool[EditModel]:
    return Tool(model.version, partial(_unpacked, model.archive))


def _unpacked(archive: bytes) -> EditModel:
    return EditModel(Bundle.unpack(archive, "the edit model"))


def build(context: Context) -> Service:
    servicer = LabelingServicer(context.database, context.metrics, context.pool)
    register = partial(labeling_pb2_grpc.add_LabelingServiceServicer_to_server, servicer)
    return Service(register, [Chore(servicer.refresh, POLL_S)])
