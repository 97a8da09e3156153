"""The gateway's HTTP addresses: one for the console and the scores, and on request one for scores alone."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import structlog
from starlette.routing import BaseRoute

from vandalwatch.domain.errors import SetupError
from vandalwatch.gateway.compatible.routes import ToolDoor, tool_routes
from vandalwatch.gateway.compatible.scores import Scores
from vandalwatch.gateway.console.routes import ConsoleDoor, console_routes
from vandalwatch.gateway.judging import Judging
from vandalwatch.gateway.learning import Learning
from vandalwatch.gateway.lookups import Lookups
from vandalwatch.gateway.web.browsers import HEADERS
from vandalwatch.gateway.web.routing import Door, application
from vandalwatch.runtime.http import listen, serving_http
from vandalwatch.runtime.server import require_safe
from vandalwatch.runtime.service import Context, Urls
from vandalwatch.runtime.settings import split_address

log = structlog.get_logger(__name__)

DEFAULT_ADDRESS = "127.0.0.1:8080"


@contextmanager
def listening(context: Context, lookups: Lookups, learning: Learning, judging: Judging) -> Iterator[Urls]:
    settings, scores = context.settings, Scores(context.database, judging)
    address = settings.http_address or DEFAULT_ADDRESS
    require_safe(address, context.keyring)
    hosts = {split_address(address)[0].lower(), *settings.http_hosts}
    with ExitStack() as stack:

        def serve(listener: socket.socket, routes: Sequence[BaseRoute], door: Door, tools: Door) -> str:
            app = application(routes, door, tools)
            stack.enter_context(listener)
            return stack.enter_context(serving_http(app, listener, HEADERS, settings))

        open_url = None
        if settings.open_scores_address:
            anyone = ToolDoor(context, None)
            listener = listen(settings.open_scores_address, "OPEN_SCORES_ADDRESS")
            open_url = serve(listener, tool_routes(anyone, scores, context.metrics), anyone, anyone)
        door, tools = ConsoleDoor(context.keyring, hosts), ToolDoor(context, hosts)
        routes = [
            *console_routes(door, context, lookups, learning, judging),
            *tool_routes(tools, scores, context.metrics),
        ]
        urls = Urls(serve(_own_listener(settings.http_address), routes, door, tools), open_url)
        log.info("serving HTTP", **urls._asdict())
        yield urls


def _own_listener(chosen: str | None) -> socket.socket:
    """Port 8080 is in wide use, and must not keep a platform from starting that never asked for it."""
    try:
        return listen(chosen or DEFAULT_ADDRESS, "HTTP_ADDRESS")
    except SetupError as error:
        if chosen:
            raise
        log.warning("the console takes a free port", cause=str(error))
        return listen("127.0.0.1:0", "HTTP_ADDRESS")
