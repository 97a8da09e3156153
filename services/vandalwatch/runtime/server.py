"""Serves one service, with health checks and reflection, and drains it."""

import importlib
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from vandalwatch.domain.errors import SetupError, VandalwatchError
from vandalwatch.runtime.interceptor import Interceptor
from vandalwatch.runtime.peers import MAX_REQUEST_BYTES
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.runtime.settings import is_loopback, split_address

log = structlog.get_logger(__name__)

MAX_CALLS = 128  # Each has a thread. One more gets RESOURCE_EXHAUSTED.
DRAIN_S = 25  # Inside the 30 s that Kubernetes allows by default.
_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.so_reuseport", 0),  # Else two platforms on one port would silently share its callers.
)


def require_safe(address: str, token: str | None) -> None:
    if token is None and not is_loopback(split_address(address)[0]):
        raise SetupError(
            f"alerts name people, so listening on {address}, beyond loopback, needs VANDALWATCH_TOKEN"
        )


@contextmanager
def serving(name: str, service: Service, context: Context, address: str, token: str | None) -> Iterator[str]:
    """Gives the address that is listened on. Leaving fails the health check, then lets calls finish."""
    require_safe(address, token)
    server = grpc.server(
        ThreadPoolExecutor(MAX_CALLS, thread_name_prefix=name),
        interceptors=[Interceptor(name, token, context.metrics)],
        options=_OPTIONS,
        maximum_concurrent_rpcs=MAX_CALLS,
    )
    service.register(server)
    # Importing the contract is also what lets reflection find it.
    (contract,) = importlib.import_module(f"vandalwatch.v1.{name}_pb2").DESCRIPTOR.services_by_name.values()
    full_name = contract.full_name
    checks = health.HealthServicer()
    checks.set(full_name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([full_name, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    try:
        bound = f"{address.rpartition(':')[0]}:{server.add_insecure_port(address)}"
    except RuntimeError as error:
        raise SetupError(
            f"cannot listen on {address}: is it in use? Set VANDALWATCH_{name.upper()}_ADDRESS to another"
        ) from error
    chores = threading.Thread(target=_repeat, args=(name, service.chore, context), name=name, daemon=True)
    chores.start()
    server.start()
    try:
        log.info("serving", service=name, address=bound)
        yield bound
    finally:
        log.info("draining", service=name)
        checks.enter_graceful_shutdown()
        context.stopping.set()
        server.stop(DRAIN_S).wait()
        chores.join(DRAIN_S)
        log.info("stopped", service=name)


def _repeat(name: str, chore: Chore | None, context: Context) -> None:
    while chore and not context.stopping.is_set():
        try:
            if chore.work():
                continue
        except Exception as error:
            context.metrics.chore_failures.labels(name).inc()
            unforeseen = not isinstance(error, VandalwatchError)
            log.warning("background work failed", service=name, cause=str(error), exc_info=unforeseen)
        context.stopping.wait(chore.pause_s)
