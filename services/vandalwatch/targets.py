"""Starts one service, or all in one process. Either way they are the same servicers and stubs."""

import importlib
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version

import grpc
import structlog

from vandalwatch.domain.alerts import AlertKind
from vandalwatch.domain.errors import SetupError, UnavailableError
from vandalwatch.models.bundle import load_bundles
from vandalwatch.runtime.interpreter import tune_for_serving
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.peers import Peer, connect
from vandalwatch.runtime.pool import Pool
from vandalwatch.runtime.server import Listener, require_safe, serving, serving_locally
from vandalwatch.runtime.service import Context, Urls
from vandalwatch.runtime.settings import MAX_PORT, Settings, split_address
from vandalwatch.runtime.tls import channel_credentials, server_credentials
from vandalwatch.runtime.tokens import Keyring
from vandalwatch.store import alerts, census, models, schema
from vandalwatch.store.database import Database
from vandalwatch.store.embedded import embedded_database

log = structlog.get_logger(__name__)

# Each calls only those before it. They start in this order, and drain in the opposite one.
SERVICES = ("diffing", "labeling", "scoring", "clustering", "ingestion", "gateway")
WORKER = "worker"  # Nothing calls it, and it answers only health checks.
_METRICS_PORT_OFFSET = 1000  # From the gRPC port, so that one setting moves both.
_DATABASE_PAUSE_S = 2
_RAISES = {"ingestion": AlertKind.EDIT, "scoring": AlertKind.USER, "clustering": AlertKind.GROUP}


@dataclass(frozen=True)
class Running:
    address: str
    metrics_port: int
    urls: Urls | None  # Only a gateway has them.
    first_cursor: str  # The end of the alert feed before the services began.
    # How this process itself calls the gateway of `all_services`, without TLS.
    inner_address: str
    inner_token: str | None = field(repr=False)


@dataclass(frozen=True)
class Upkeep:
    migrations: list[str]
    models: list[str]


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    with ExitStack() as stack:
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        else:
            url = stack.enter_context(embedded_database(settings.data_dir, settings.postgres_bin))
        yield stack.enter_context(Database(url))


def await_database(settings: Settings) -> None:
    """In a cluster it starts beside us, and a pod that failed would be restarted ever more slowly."""
    give_up_at = time.monotonic() + settings.database_wait_seconds
    while settings.database_url and time.monotonic() < give_up_at:
        try:
            with Database(settings.database_url.get_secret_value()):
                return
        except UnavailableError as error:
            log.warning("waiting for the database", cause=str(error))
            time.sleep(_DATABASE_PAUSE_S)


def bring_up_to_date(database: Database, settings: Settings, replace_models: bool = True) -> Upkeep:
    """Applies pending migrations, and installs the models of this release or of `model_dir`."""
    bundles = load_bundles(settings.model_dir)
    with database.transaction() as transaction:
        migrations = schema.migrate(transaction)
        before = models.default_versions(transaction)
        kept = {} if replace_models else before
        installed = models.install(
            transaction, (bundle for name, bundle in bundles.items() if name not in kept)
        )
    if migrations or installed:
        log.info("database brought up to date", migrations=migrations, models=installed)
    for name in sorted(before.keys() & bundles):
        if (version_now := bundles[name].version) in installed:
            origin = "VANDALWATCH_MODEL_DIR is " + ("set" if settings.model_dir else "not set")
            log.warning("default model replaced", old=before[name], new=version_now, cause=origin)
    return Upkeep(migrations, installed)


@contextmanager
def one_service(name: str, settings: Settings, listen: str | None = None) -> Iterator[Running]:
    if name not in (names := (*SERVICES, WORKER)):
        raise SetupError(f"there is no service {name!r}; choose one of {', '.join(sorted(names))}")
    if settings.database_url is None:
        raise SetupError("`serve` needs VANDALWATCH_DATABASE_URL; only `run` has the embedded database")
    listener = Listener(listen or settings.address_of(name), server_credentials(settings))
    with _started([name], [listener], settings, Keyring(settings)) as running:
        yield running


@contextmanager
def all_services(settings: Settings, with_worker: bool = False) -> Iterator[Running]:
    """Only the gateway listens: on its own address, and without TLS on a free port for this process."""
    listeners = [Listener(settings.gateway_address, server_credentials(settings)), Listener("127.0.0.1:0")]
    names = (WORKER, *SERVICES) if with_worker else SERVICES
    with _started(names, listeners, settings, Keyring(settings, one_process=True)) as running:
        yield running


@contextmanager
def _started(
    names: Sequence[str], listeners: Sequence[Listener], settings: Settings, keyring: Keyring
) -> Iterator[Running]:
    """The last service has the listeners."""
    metrics, local = Metrics(each.wiki for each in settings.sources if each.wiki), dict[str, grpc.Channel]()
    *inner, front = names
    require_safe(listeners[0].address, keyring)
    interface = listeners[0].address.rpartition(":")[0]
    probes = f"{interface}:{settings.health_port}" if settings.health_port else None
    if "ingestion" in names:
        settings.require_contact()
    with ExitStack() as stack:

        def peer(name: str) -> Peer:
            keyring.require_own_token()
            if name in local:
                return Peer(f"the {name} service", local[name], keyring.own_token)
            address = settings.address_of(name)
            channel = stack.enter_context(connect(address, channel_credentials(settings)))
            return Peer(f"the {name} service at {address}", channel, keyring.own_token)

        database = stack.enter_context(open_database(settings))
        metrics.pool_in_use.set_function(database.in_use)
        metrics.pool_waiting.set_function(database.waiting)
        # One replica among many must not change the models under the others.
        bring_up_to_date(database, settings, replace_models=bool(inner))
        with database.transaction() as transaction:
            cursor, wikis = str(alerts.head(transaction)), census.wikis(transaction)
        for name in _RAISES.keys() & names:
            metrics.expect(_RAISES[name], wikis)
        processes = settings.processes_on_one_machine() if inner else settings.processes or 0
        pool = stack.enter_context(Pool(processes))
        for name in names:
            context = Context(settings, database, metrics, keyring, pool, peer, threading.Event())
            # Imported here, so that only the process that runs a service loads its libraries.
            service = importlib.import_module(f"vandalwatch.{name}.servicer").build(context)
            if name == front:
                bound = stack.enter_context(serving(name, service, context, listeners, probes))
            else:
                local[name] = stack.enter_context(serving_locally(name, service, context))
            metrics.build.labels(name, version("vandalwatch")).set(1)
        urls = stack.enter_context(service.http) if service.http else None
        host, port = split_address(listeners[0].address)
        metrics_port = stack.enter_context(metrics.served(host, _metrics_port(settings, port)))
        tune_for_serving()
        log.info("serving metrics", port=metrics_port)
        yield Running(bound[0], metrics_port, urls, cursor, bound[-1], keyring.own_token())


def _metrics_port(settings: Settings, grpc_port: int) -> int:
    if settings.metrics_port is not None:
        return settings.metrics_port
    return grpc_port + _METRICS_PORT_OFFSET if 0 < grpc_port <= MAX_PORT - _METRICS_PORT_OFFSET else 0
