"""The clustering service."""

from collections.abc import Iterable
from functools import partial

import grpc

from vandalwatch.clustering.groups import find_groups
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.store import groups
from vandalwatch.store.database import Database
from vandalwatch.v1 import clustering_pb2_grpc
from vandalwatch.v1.clustering_pb2 import RefreshGroupsRequest, RefreshGroupsResponse

_REFRESH_PAUSE_S = 10.0  # Each round clusters a marked wiki anew, so marks are left to gather.


class ClusteringServicer(clustering_pb2_grpc.ClusteringServiceServicer):
    def __init__(self, database: Database) -> None:
        self._database = database

    def RefreshGroups(
        self, request: RefreshGroupsRequest, context: grpc.ServicerContext
    ) -> RefreshGroupsResponse:
        self._refresh(request.wikis)
        return RefreshGroupsResponse()

    def refresh_marked(self) -> bool:
        with self._database.transaction() as transaction:
            wikis = groups.marked_wikis(transaction)
        self._refresh(wikis)
        return False

    def _refresh(self, wikis: Iterable[str]) -> None:
        for wiki in wikis:
            with self._database.transaction() as transaction:
                if groups.clear_marks(transaction, wiki):
                    sightings = groups.sightings(transaction, wiki)
                    embeddings = groups.embeddings(
                        transaction, wiki, (sighting.user for sighting in sightings)
                    )
                    groups.replace(transaction, wiki, find_groups(wiki, sightings, embeddings))


def build(context: Context) -> Service:
    servicer = ClusteringServicer(context.database)
    register = partial(clustering_pb2_grpc.add_ClusteringServiceServicer_to_server, servicer)
    return Service(register, Chore(servicer.refresh_marked, _REFRESH_PAUSE_S))
