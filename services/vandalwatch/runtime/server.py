"""Serves one service, with health checks and reflection, and drains it."""

import importlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from vandalwatch.domain.errors import SetupError, VandalwatchError
from vandalwatch.runtime.interceptor import Interceptor
from vandalwatch.runtime.local import LocalChannel
from vandalwatch.runtime.peers import KEEPALIVE, MAX_REQUEST_BYTES, PING_MS
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.runtime.settings import is_loopback, split_address
from vandalwatch.runtime.tokens import Keyring

log = structlog.get_logger(__name__)

MAX_CALLS = 320  # Each has a thread. There is room for all that the gate and the watchers' limit let in.
DRAIN_S = 25  # Inside the 30 s that Kubernetes allows by default.
# Callers look a name up again only when a connection ends, and so find new replicas. Calls in flight go on.
CONNECTION_AGE_MS = 10_000
_OPTIONS = (
    *KEEPALIVE,
    ("grpc.max_connection_age_ms", CONNECTION_AGE_MS),
    ("grpc.http2.min_ping_interval_without_data_ms", PING_MS),
    # Left to itself, gRPC would take in the whole request of each call that waits at the gate.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 2**20),
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.so_reuseport", 0),  # Else two platforms on one port would silently share its callers.
)


class Listener(NamedTuple):
    address: str
    tls: grpc.ServerCredentials | None = None


def require_safe(address: str, keyring: Keyring) -> None:
    if not keyring.guarded and not is_loopback(split_address(address)[0]):
        raise SetupError(
            f"alerts name people, so listening on {address}, beyond loopback, "
            "needs VANDALWATCH_TOKEN or VANDALWATCH_TOKENS_FILE"
        )


@contextmanager
def serving(
    name: str, service: Service, context: Context, listeners: Sequence[Listener], probes: str | None = None
) -> Iterator[list[str]]:
    """Gives the addresses that are listened on. Leaving fails the health check, then lets calls finish.

    `probes` is a further address, for health checks alone.
    """
    server = grpc.server(
        ThreadPoolExecutor(MAX_CALLS, thread_name_prefix=name),
        interceptors=[Interceptor(name, service.roles, context)],
        options=_OPTIONS,
        maximum_concurrent_rpcs=MAX_CALLS,
    )
    checks, offered = health.HealthServicer(), [health.SERVICE_NAME, reflection.SERVICE_NAME]
    if service.register:
        service.register(server)
        # Importing the contract is also what lets reflection find it.
        (contract,) = importlib.import_module(
            f"vandalwatch.v1.{name}_pb2"
        ).DESCRIPTOR.services_by_name.values()
        checks.set(contract.full_name, health_pb2.HealthCheckResponse.SERVING)
        offered.append(contract.full_name)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(offered, server)
    bound = [_listen(server, name, listener, context.keyring) for listener in listeners]
    prober = _health_server(checks, probes) if probes else None
    with ExitStack() as stack:
        stack.callback(log.info, "stopped", service=name)
        if prober:
            stack.callback(lambda: prober.stop(0).wait())
        stack.enter_context(_doing_chores(name, service, context))
        for each in filter(None, (server, prober)):
            each.start()
        try:
            log.info("serving", service=name, address=bound[0])
            yield bound
        finally:
            log.info("draining", service=name)
            checks.enter_graceful_shutdown()
            context.stopping.set()
            server.stop(DRAIN_S).wait()


@contextmanager
def serving_locally(name: str, service: Service, context: Context) -> Iterator[grpc.Channel]:
    """Only to the other services of this process."""
    channel: Any = LocalChannel(Interceptor(name, service.roles, context))
    if service.register:
        service.register(channel)
    with _doing_chores(name, service, context):
        yield channel


@contextmanager
def _doing_chores(name: str, service: Service, context: Context) -> Iterator[None]:
    context.metrics.chore_failures.labels(name)
    chores = [
        threading.Thread(target=_repeat, args=(name, chore, context), name=name, daemon=True)
        for chore in service.chores
    ]
    for chore in chores:
        chore.start()
    try:
        yield
    finally:
        context.stopping.set()
        for chore in chores:
            chore.join(DRAIN_S)


def _health_server(checks: health.HealthServicer, address: str) -> grpc.Server:
    """Kubernetes' probes speak no TLS, and must not be turned away with the calls of a busy service."""
    server = grpc.server(
        ThreadPoolExecutor(2, thread_name_prefix="health"), options=[("grpc.so_reuseport", 0)]
    )
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    try:
        server.add_insecure_port(address)
    except RuntimeError as error:
        raise SetupError(f"cannot listen on {address}; set VANDALWATCH_HEALTH_PORT to another") from error
    return server


def _listen(server: grpc.Server, name: str, listener: Listener, keyring: Keyring) -> str:
    address, tls = listener
    require_safe(address, keyring)
    try:
        port = server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
    except RuntimeError as error:
        raise SetupError(
            f"cannot listen on {address}: is it in use? Set VANDALWATCH_{name.upper()}_ADDRESS to another"
        ) from error
    return f"{address.rpartition(':')[0]}:{port}"


def _repeat(name: str, chore: Chore, context: Context) -> None:
    while not context.stopping.is_set():
        if not _attempt(name, chore.work, context):
            context.stopping.wait(chore.pause_s)
    if chore.finish:
        _attempt(name, chore.finish, context)


def _attempt(name: str, work: Callable[[], bool | None], context: Context) -> bool:
    try:
        return bool(work())
    except Exception as error:
        context.metrics.chore_failures.labels(name).inc()
        unforeseen = not isinstance(error, VandalwatchError)
        log.warning("background work failed", service=name, cause=str(error), exc_info=unforeseen)
        return False
