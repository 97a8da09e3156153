"""What a service is given, and what it gives back to be served."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

import grpc

from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.peers import Peer
from vandalwatch.runtime.pool import Pool
from vandalwatch.runtime.settings import Settings
from vandalwatch.runtime.tokens import Keyring, Role
from vandalwatch.store.database import Database


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    metrics: Metrics
    keyring: Keyring
    pool: Pool
    peer: Callable[[str], Peer]  # Connects to the service of that name.
    stopping: threading.Event  # Set when the drain begins, so that endless work can end.


@dataclass(frozen=True)
class Chore:
    """Background work, done again at once for as long as it returns True."""

    work: Callable[[], bool]
    pause_s: float
    finish: Callable[[], None] | None = None  # Done once, when the service stops.


class Urls(NamedTuple):
    console: str
    open_scores: str | None


@dataclass(frozen=True)
class Service:
    register: Callable[[grpc.Server], None] | None  # None if it takes no calls.
    chores: Sequence[Chore] = ()
    roles: Mapping[str, Role] = field(default_factory=dict)  # A method that is not named needs an admin.
    http: AbstractContextManager[Urls] | None = None  # Serves HTTP for as long as it is entered.
