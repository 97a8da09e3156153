"""The labeling service."""

from collections import defaultdict
from functools import partial

import grpc

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.verdicts import Verdict
from vandalwatch.labeling.model import EditModel
from vandalwatch.models.bundle import EDIT_MODEL
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.runtime.wire import decode, encode_all
from vandalwatch.store.database import Database
from vandalwatch.store.models import OTHER_WIKIS
from vandalwatch.store.registry import POLL_S
from vandalwatch.store.shelf import Shelf
from vandalwatch.v1 import labeling_pb2_grpc, verdicts_pb2
from vandalwatch.v1.labeling_pb2 import JudgeEditsRequest, JudgeEditsResponse


class LabelingServicer(labeling_pb2_grpc.LabelingServiceServicer):
    def __init__(self, database: Database, metrics: Metrics) -> None:
        self._database, self._metrics, self._shelf = database, metrics, Shelf(EDIT_MODEL, EditModel)
        self.refresh()

    def JudgeEdits(self, request: JudgeEditsRequest, context: grpc.ServicerContext) -> JudgeEditsResponse:
        edits = [(decode(edit.info, EditInfo), decode(edit.diff, Diff)) for edit in request.edits]
        models, positions = self._models, defaultdict(list)
        for position, (info, _) in enumerate(edits):
            positions[models.get(info.wiki, models[OTHER_WIKIS])].append(position)
        verdicts: dict[int, Verdict] = {}
        for model, own in positions.items():
            verdicts.update(
                zip(own, model.judge([edits[each] for each in own], request.explain), strict=True)
            )
            self._metrics.count_scores(EDIT_MODEL, model.version, len(own))
        in_order = (verdicts[position] for position in range(len(edits)))
        return JudgeEditsResponse(verdicts=encode_all(in_order, verdicts_pb2.Verdict))

    def refresh(self) -> bool:
        """Calls go on with the old models until the new ones are loaded, and when the database is down."""
        with self._database.transaction() as transaction:
            self._models = self._shelf.in_use(transaction)
        return False


def build(context: Context) -> Service:
    servicer = LabelingServicer(context.database, context.metrics)
    register = partial(labeling_pb2_grpc.add_LabelingServiceServicer_to_server, servicer)
    return Service(register, [Chore(servicer.refresh, POLL_S)])
