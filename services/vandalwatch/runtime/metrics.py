"""Every Prometheus metric. No label ever holds a user, a title or anything else that a caller chooses."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    start_http_server,
)

from vandalwatch.domain.errors import SetupError

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.requests = self._counter("grpc_requests", "Calls answered.", "service", "method", "code")
        self.request_seconds = Histogram(
            "vandalwatch_grpc_request_duration_seconds",
            "Time to answer a call that is not a stream.",
            ("service", "method"),
            buckets=_SECONDS,
            registry=self._registry,
        )
        self.edits = self._counter("edits_stored", "Edits stored for the first time.", "origin")
        self.edit_failures = self._counter("edit_failures", "Edits that diffing or labeling failed on.")
        self.alerts = self._counter("live_alerts", "Alerts raised, not counting backfill.", "kind")
        self.user_events = self._counter("user_events_scored", "User scores worked out, repeats included.")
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

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"vandalwatch_{name}", meaning, labels, registry=self._registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"vandalwatch_{name}", meaning, labels, registry=self._registry)

    @contextmanager
    def served(self, host: str, port: int) -> Iterator[int]:
        """Serves the metrics over HTTP, and gives the port."""
        try:
            server, thread = start_http_server(port, host, self._registry)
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
