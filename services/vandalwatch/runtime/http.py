"""Serves an ASGI application from a thread, and drains it."""

import asyncio
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from vandalwatch.domain.errors import SetupError
from vandalwatch.runtime.settings import Settings, split_address
from vandalwatch.runtime.tls import https_context

_DRAIN_S = 4
SILENCE_S = 30.0


class _Connection(H11Protocol):
    """uvicorn would wait for ever for a request that never comes. h11 bounds the size of its head."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch = self.loop.call_later(SILENCE_S, self._close_if_silent, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def _close_if_silent(self, earlier_request: object) -> None:
        if self.cycle is earlier_request:
            self.transport.abort()
        else:
            self._watch = self.loop.call_later(SILENCE_S, self._close_if_silent, self.cycle)


def listen(address: str, setting: str) -> socket.socket:
    host, port = split_address(address)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        raise SetupError(
            f"cannot listen on {address}: is it in use? Set VANDALWATCH_{setting} to another"
        ) from error
    # Its connections inherit this. Without it, a reply's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving_http(
    app: ASGIApp, listener: socket.socket, headers: Mapping[str, str], settings: Settings
) -> Iterator[str]:
    """Gives the URL. Every reply has the `headers`."""
    tls = https_context(settings)
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # URLs name people.
        proxy_headers=False,
        server_header=False,
        headers=list(headers.items()),
        timeout_graceful_shutdown=_DRAIN_S,
        ssl_context_factory=(lambda *_: tls) if tls else None,
    )
    server, (host, port, *_) = uvicorn.Server(config), listener.getsockname()
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    finally:
        server.should_exit = True
        thread.join()
