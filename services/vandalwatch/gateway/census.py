"""Gauges of what the database holds. They outlast restarts, and every gateway replica reports the same."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from vandalwatch.runtime.metrics import Metrics
from vandalwatch.store import census
from vandalwatch.store.database import Database

PAUSE_S = 10.0  # A scrape needs no token, so it gets the latest count and never starts one.

_GAUGES = {
    "open_alerts": "Live alerts of the last day that are still open.",
    "reviewed_alerts": "Alerts reviewed in the last 30 days, by what most of their reviewers say.",
    "groups": "Groups of vandals.",
    "group_members": "Accounts in those groups.",
    "model_in_use": "1 for the version that the registry gives a wiki.",
    "retraining_failed": "1 if the wiki's latest retraining failed.",
    "jobs_unfinished": "Jobs that wait or run.",
    "users_waiting": "Users with events that are not scored yet.",
    "database_size_bytes": "The size of the database.",
    "database_connections": "Connections to the database's server, from anyone.",
    "database_max_connections": "How many connections the server allows.",
}


class Census(Collector):
    def __init__(self, database: Database, metrics: Metrics) -> None:
        self._database, self._metrics = database, metrics
        self._gauges: Sequence[GaugeMetricFamily] = ()

    def collect(self) -> Iterable[GaugeMetricFamily]:
        return self._gauges

    def take(self) -> bool:
        """If it fails, the gauges go, as old values would pass for current ones."""
        gauges = []
        try:
            with self._database.transaction() as transaction:
                gauges = [self._gauge(name, census.take(transaction, name)) for name in _GAUGES]
        finally:
            up = GaugeMetricFamily("vandalwatch_database_up", "1 if it answers the gateway.", bool(gauges))
            self._gauges = [*gauges, up]
        return False

    def _gauge(self, name: str, tallies: Iterable[census.Tally]) -> GaugeMetricFamily:
        sums = defaultdict[tuple[tuple[str, str], ...], float](float)
        for labels, value in tallies:
            bounded = {
                key: self._metrics.wiki(text) if key == "wiki" else text for key, text in labels.items()
            }
            sums[tuple(bounded.items())] += value
        gauge = GaugeMetricFamily(f"vandalwatch_{name}", _GAUGES[name])
        for pairs, value in sums.items():
            gauge.add_sample(gauge.name, dict(pairs), value)
        return gauge
