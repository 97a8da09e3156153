"""The labeling service."""

from functools import partial

import grpc

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch.labeling.model import EditModel
from vandalwatch.models.bundle import EDIT_MODEL
from vandalwatch.runtime.service import Context, Service
from vandalwatch.runtime.wire import decode, encode_all
from vandalwatch.store.models import current_bundles
from vandalwatch.v1 import labeling_pb2_grpc, verdicts_pb2
from vandalwatch.v1.labeling_pb2 import JudgeEditsRequest, JudgeEditsResponse


class LabelingServicer(labeling_pb2_grpc.LabelingServiceServicer):
    def __init__(self, model: EditModel) -> None:
        self._model = model

    def JudgeEdits(self, request: JudgeEditsRequest, context: grpc.ServicerContext) -> JudgeEditsResponse:
        edits = [(decode(edit.info, EditInfo), decode(edit.diff, Diff)) for edit in request.edits]
        verdicts = self._model.judge(edits, request.explain)
        return JudgeEditsResponse(verdicts=encode_all(verdicts, verdicts_pb2.Verdict))


def build(context: Context) -> Service:
    with context.database.transaction() as transaction:
        servicer = LabelingServicer(EditModel(current_bundles(transaction, EDIT_MODEL)[EDIT_MODEL]))
    return Service(partial(labeling_pb2_grpc.add_LabelingServiceServicer_to_server, servicer))
