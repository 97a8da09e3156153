"""The clustering service."""

from collections.abc import Iterable
from functools import partial

import grpc

from vandalwatch.clustering.groups import find_groups
from vandalwatch.domain.alerts import AlertKind, RaisedAlert
from vandalwatch.domain.groups import Group, Sighting
from vandalwatch.domain.users import UserKey
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.store import alerts, blocks, groups, replays
from vandalwatch.store.database import Database, Transaction
from vandalwatch.v1 import clustering_pb2_grpc
from vandalwatch.v1.clustering_pb2 import RefreshGroupsRequest, RefreshGroupsResponse

_REFRESH_PAUSE_S = 10.0  # Each round clusters a marked wiki anew, so marks are left to gather.


class ClusteringServicer(clustering_pb2_grpc.ClusteringServiceServicer):
    def __init__(self, database: Database, metrics: Metrics) -> None:
        self._database, self._metrics = database, metrics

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
                # Halfway through a replay, groups would fall apart and come back with new ids and alerts.
                due = groups.clear_marks(transaction, wiki) and not replays.under_way(transaction, wiki)
                raised = _regroup(transaction, wiki) if due else []
            self._metrics.count_alerts(AlertKind.GROUP, [wiki] if due else [], raised)


def _regroup(transaction: Transaction, wiki: str) -> list[RaisedAlert]:
    sightings, before = groups.sightings(transaction, wiki), groups.of_wiki(transaction, wiki)
    embeddings = groups.embeddings(transaction, wiki, (sighting.user for sighting in sightings))
    with transaction.idling():
        after = find_groups(wiki, sightings, embeddings, before)
    blocked = _blocked(transaction, wiki, after, sightings)
    groups.replace(transaction, before, after)
    return alerts.save_for_groups(transaction, wiki, before, after, blocked)


def _blocked(
    transaction: Transaction, wiki: str, found: Iterable[Group], sightings: Iterable[Sighting]
) -> set[str]:
    """The members of alerted groups whom a block has dealt with since their last suspect edit."""
    members = {name for group in found if group.alert for name in group.users}
    last_seen = {each.user: each.timestamp for each in sorted(s for s in sightings if s.user in members)}
    terms = blocks.terms(transaction, (UserKey(wiki, name) for name in members))
    return {user.name for user, own in terms.items() if own.stopping(last_seen[user.name])}


def build(context: Context) -> Service:
    servicer = ClusteringServicer(context.database, context.metrics)
    register = partial(clustering_pb2_grpc.add_ClusteringServiceServicer_to_server, servicer)
    return Service(register, [Chore(servicer.refresh_marked, _REFRESH_PAUSE_S)])
