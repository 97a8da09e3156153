"""The diffing service."""

from functools import partial

import grpc

from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.edits import Change
from vandalwatch.models.bundle import TAGGER_PREFIX
from vandalwatch.runtime.pool import Pool, Tool
from vandalwatch.runtime.service import Context, Service
from vandalwatch.runtime.wire import decode_all, encode_all
from vandalwatch.store.diffs import pack_diff
from vandalwatch.store.models import default_bundles
from vandalwatch.v1 import diffing_pb2_grpc, diffs_pb2
from vandalwatch.v1.diffing_pb2 import DiffChangesRequest, DiffChangesResponse


class DiffingServicer(diffing_pb2_grpc.DiffingServiceServicer):
    def __init__(self, tool: Tool[Differ], pool: Pool) -> None:
        self._tool, self._pool, self._differ = tool, pool, tool.load()
        pool.load(tool)

    def DiffChanges(self, request: DiffChangesRequest, context: grpc.ServicerContext) -> DiffChangesResponse:
        if self._pool.takes(len(request.changes), request.ByteSize()):
            return self._pool.call(self._tool, _diffed, request)
        return _diffed(self._differ, request)


def _diffed(differ: Differ, request: DiffChangesRequest) -> DiffChangesResponse:
    diffs = [*map(differ.diff, decode_all(request.changes, Change))]
    packed = map(pack_diff, diffs) if request.pack else ()
    return DiffChangesResponse(diffs=encode_all(diffs, diffs_pb2.Diff), packed_diffs=packed)


def build(context: Context) -> Service:
    with context.database.transaction() as transaction:
        bundles = default_bundles(transaction, TAGGER_PREFIX)
    tool = Tool("differ", partial(Differ.from_settings, context.settings, bundles))
    servicer = DiffingServicer(tool, context.pool)
    return Service(partial(diffing_pb2_grpc.add_DiffingServiceServicer_to_server, servicer))
