"""What each process counts for Prometheus. No label holds a user or a title, and each has a bound."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    start_http_server,
)

from vandalwatch.domain.alerts import AlertKind, RaisedAlert
from vandalwatch.domain.errors import SetupError

# Callers name wikis, and each promotion brings a version.
MAX_WIKIS, MAX_VERSIONS = 100, 200
OTHER = "(other)"

_CALL_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_ALERT_SECONDS = (0.25, 0.5, 1, 2, 3, 5, 10, 20, 60, 300, 3600)
_SCORES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)


class Metrics:
    def __init__(self, followed: Iterable[str] = ()) -> None:
        """The `followed` wikis have labels of their own, however many others come first."""
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry, self._lock = CollectorRegistry(), threading.Lock()
        self._followed, self._wikis = frozenset(followed), set[str]()
        self._versions: dict[tuple[str, str], None] = {}  # In the order of their last use.
        ProcessCollector(registry=self.registry)
        self.build = self._gauge("build_info", "The services of this process.", "service", "version")
        self.requests = self._counter("grpc_requests", "Calls answered.", "service", "method", "code")
        self.request_seconds = self._histogram(
            "grpc_request_duration_seconds", "Time to answer a call.", _CALL_SECONDS, "service", "method"
        )
        self.http_requests = self._counter("http_requests", "HTTP requests answered.", "route", "code")
        self.http_seconds = self._histogram(
            "http_request_duration_seconds", "Time to answer an HTTP request.", _CALL_SECONDS, "route"
        )
        self.pool_in_use = self._gauge("database_pool_in_use", "Connections that are at work.")
        self.pool_waiting = self._gauge("database_pool_waiting", "Transactions that wait for a connection.")
        self.edits = self._counter("edits_stored", "Edits stored for the first time.", "wiki", "origin")
        self.edit_failures = self._counter("edit_failures", "Edits that diffing or labeling failed on.")
        self.edit_scores = self._histogram("edit_score", "Of live edits by the untrusted.", _SCORES, "wiki")
        self.user_scores = self._histogram("user_score", "Of users after live events.", _SCORES, "wiki")
        self._scores = self._counter("scores", "Scores worked out, repeats included.", "model", "version")
        self._alerts = self._counter("live_alerts", "Alerts raised, not counting backfill.", "wiki", "kind")
        self._alert_seconds = self._histogram(
            "alert_delay_seconds", "From an event on the wiki to its alert.", _ALERT_SECONDS, "wiki", "kind"
        )
        self.chore_failures = self._counter("chore_failures", "Failed rounds of background work.", "service")
        self.edits_expired = self._counter("edits_expired", "Edits deleted by retention.")
        self.jobs = self._counter("jobs", "Attempts at jobs, by the state that they left.", "kind", "state")
        self.decisions = self._counter("model_decisions", "What jobs decided.", "model", "decision")
        self.torchserve_misses = self._counter("torchserve_misses", "Batches whose model TorchServe lacked.")
        self.source_lag = self._gauge("source_lag_seconds", "How far behind a live wiki we are.", "source")
        self.source_texts_waiting = self._gauge("source_texts_waiting", "Edits to ask for again.", "source")
        self.sources_held = self._gauge("sources_held", "Live wikis that this replica follows.")
        self.source_errors = self._counter("source_errors", "Failed attempts to follow a wiki.", "source")
        self.source_gaps = self._counter("source_gaps", "Stretches of events that are lost.", "source")
        self.source_items_skipped = self._counter("source_items_skipped", "Malformed events and rows.")

    def wiki(self, name: str) -> str:
        """The label of a wiki."""
        with self._lock:
            if name not in self._followed and len(self._wikis) < MAX_WIKIS:
                self._wikis.add(name)
            return name if name in self._followed or name in self._wikis else OTHER

    def expect(self, kind: AlertKind, wikis: Iterable[str]) -> None:
        """Begins the wikis' series at zero. A rate misses what a series holds at its first scrape."""
        for wiki in map(self.wiki, dict.fromkeys(wikis)):
            self._alerts.labels(wiki, kind)
            self._alert_seconds.labels(wiki, kind)
            if kind is AlertKind.EDIT:
                self.edits.labels(wiki, "live")
                self.edit_scores.labels(wiki)
            elif kind is AlertKind.USER:
                self.user_scores.labels(wiki)

    def count_alerts(self, kind: AlertKind, wikis: Iterable[str], raised: Iterable[RaisedAlert]) -> None:
        """The `wikis` were looked at, and may be new."""
        self.expect(kind, wikis)
        now = datetime.now(UTC)
        for alert in raised:
            labels = self.wiki(alert.wiki), kind
            self._alerts.labels(*labels).inc()
            self._alert_seconds.labels(*labels).observe(max((now - alert.occurred_at).total_seconds(), 0))

    def count_scores(self, model: str, version: str, count: int) -> None:
        with self._lock:
            self._versions.pop((model, version), None)
            self._versions[model, version] = None
            if len(self._versions) > MAX_VERSIONS:
                del self._versions[oldest := next(iter(self._versions))]
                self._scores.remove(*oldest)
            self._scores.labels(model, version).inc(count)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"vandalwatch_{name}", meaning, labels, registry=self.registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"vandalwatch_{name}", meaning, labels, registry=self.registry)

    def _histogram(self, name: str, meaning: str, buckets: Sequence[float], *labels: str) -> Histogram:
        return Histogram(f"vandalwatch_{name}", meaning, labels, buckets=buckets, registry=self.registry)

    @contextmanager
    def served(self, host: str, port: int) -> Iterator[int]:
        """Serves the metrics over HTTP, and gives the port."""
        try:
            server, thread = start_http_server(port, host, self.registry)
        except OSError as error:
            raise SetupError(
                f"cannot serve metrics on port {port} ({error.strerror}); set VANDALWATCH_METRICS_PORT"
            ) from error
        try:
            yield server.server_port
        finally:
            server.shutdown()
            server.server_close()
            thread.join()
