"""The paths of Lift Wing and ORES, who may call them and how often, and the form of their errors."""

import math
import time
from collections.abc import Collection
from http import HTTPStatus

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from vandalwatch.gateway.compatible.lift_wing import LiftWing
from vandalwatch.gateway.compatible.ores import Ores
from vandalwatch.gateway.compatible.scores import Scores
from vandalwatch.gateway.web.browsers import bearer_token, check_host, check_origin
from vandalwatch.gateway.web.routing import Call, Router
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.service import Context
from vandalwatch.runtime.tokens import ANYONE, Caller, Role

_PREDICT_PATHS = ("/v1/models/{name}:predict", "/{wiki}/v1/models/{name}:predict")
_SCORES_PATHS = ("/v3/scores/{wiki}", "/v3/scores/{wiki}/{revids}", "/v3/scores/{wiki}/{revids}/{models}")
_BUSY = "the score cannot be had just now; try again"  # The cause would name hosts.


class ToolDoor:
    def __init__(self, context: Context, hosts: Collection[str] | None) -> None:
        """With no `hosts` it is open: to any name, as tools may send Wikimedia's, and with no token."""
        self._keyring, self._hosts = context.keyring, hosts
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._limit = RateLimitItemPerMinute(context.settings.score_requests_per_minute)

    def admit(self, request: Request) -> Caller | None:
        check_origin(request, from_tools=True)
        caller: Caller | None = Caller(ANYONE, Role.READ)
        if self._hosts is not None:
            check_host(request, self._hosts)
            caller = self._keyring.caller(bearer_token(request))
        if caller:
            self._count(caller.name, request.client.host if request.client else "")
        return caller

    def refusal(self, call: Call, status: HTTPStatus, message: str) -> Response:
        message = _BUSY if status is HTTPStatus.SERVICE_UNAVAILABLE else message
        if call.request.scope["path"].startswith("/v3/"):
            return JSONResponse({"error": {"code": status.phrase.lower(), "message": message}}, status)
        # Lift Wing uses either key, and its clients read one or the other.
        return JSONResponse({"detail": message, "error": message}, status)

    def _count(self, *who: str) -> None:
        if not self._limiter.hit(self._limit, *who):
            wait_s = self._limiter.get_window_stats(self._limit, *who).reset_time - time.time()
            raise HTTPException(
                HTTPStatus.TOO_MANY_REQUESTS,
                f"the limit is {self._limit.amount:,} requests a minute",
                {"Retry-After": str(max(math.ceil(wait_s), 1))},
            )


def tool_routes(door: ToolDoor, scores: Scores, metrics: Metrics) -> list[Route]:
    router, lift_wing, ores = Router(door, metrics), LiftWing(scores), Ores(scores)
    return [
        *(router.route("POST", path, lift_wing.predict, "ScoreEdits") for path in _PREDICT_PATHS),
        *(
            router.route("GET", path + end, ores.scores, "ScoreEdits")
            for path in _SCORES_PATHS
            for end in ("", "/")
        ),
    ]
