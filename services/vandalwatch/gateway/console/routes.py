"""The console's paths, who may call them, and its pages for errors."""

from collections.abc import Collection
from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from vandalwatch.gateway.console.forms import MAX_TRIAL_BYTES, Forms
from vandalwatch.gateway.console.pages import Pages
from vandalwatch.gateway.console.rendering import Renderer
from vandalwatch.gateway.console.sessions import Sessions
from vandalwatch.gateway.judging import Judging
from vandalwatch.gateway.learning import Learning
from vandalwatch.gateway.lookups import Lookups
from vandalwatch.gateway.web.browsers import check_host, check_origin
from vandalwatch.gateway.web.routing import Call, Router
from vandalwatch.runtime.service import Context
from vandalwatch.runtime.tokens import Caller, Keyring


class ConsoleDoor:
    def __init__(self, keyring: Keyring, hosts: Collection[str]) -> None:
        self.sessions, self._hosts = Sessions(keyring), hosts
        self.renderer = Renderer(self.sessions)

    def admit(self, request: Request) -> Caller | None:
        check_host(request, self._hosts)
        check_origin(request, from_tools="authorization" in request.headers)
        return self.sessions.caller(request)

    def refusal(self, call: Call, status: HTTPStatus, message: str) -> Response:
        if status is HTTPStatus.UNAUTHORIZED:
            return self.renderer.page(call, "sign_in", status, back=None, problem="")
        return self.renderer.page(call, "problem", status, code=status, problem=message)


def console_routes(
    door: ConsoleDoor, context: Context, lookups: Lookups, learning: Learning, judging: Judging
) -> list[BaseRoute]:
    route, pages = Router(door, context.metrics).route, Pages(context, lookups, door.renderer)
    forms = Forms(context.database, learning, judging, door.sessions, door.renderer)
    return [
        route("GET", "/", pages.queue, "ListAlerts"),
        route("GET", "/edit", pages.edit, "GetEdit"),
        route("GET", "/user", pages.user, "GetUser"),
        route("GET", "/groups", pages.groups, "ListGroups"),
        route("GET", "/group", pages.group, "ListGroups"),
        route("POST", "/verdict", forms.verdict, "SubmitReviews"),
        route("GET", "/try", forms.trial, "ScoreEdits"),
        route("POST", "/try", forms.trial, "ScoreEdits", MAX_TRIAL_BYTES),
        route("GET", "/sign-in", forms.sign_in, None),
        route("POST", "/sign-in", forms.sign_in, None),
        route("POST", "/sign-out", forms.sign_out, None),
        Mount("/static", StaticFiles(packages=[(__package__, "static")])),
    ]
