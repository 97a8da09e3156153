"""Who is reviewing, by a cookie. Any replica can check it, and it ends with its token.

Browsers send a cookie to every port of a host. So it holds a signature by the token, and not the token.
"""

import hashlib
import hmac
import secrets
import time
from dataclasses import replace
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import Response

from vandalwatch.domain.errors import InvalidInputError, UnauthenticatedError
from vandalwatch.gateway.web.browsers import bearer_token
from vandalwatch.runtime.tokens import Caller, Keyring

SESSION_S = 12 * 3600
_NAME_S = 365 * 86_400
MAX_NAME_CHARS = 60


class Sessions:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring, self.guarded = keyring, keyring.guarded

    def caller(self, request: Request) -> Caller | None:
        """With no tokens everyone may do everything, under the name that they give."""
        by_token = self._keyring.caller(bearer_token(request))
        if by_token and not self.guarded:
            guest = f"guest-{secrets.token_hex(3)}" if request.method == "GET" else by_token.name
            return replace(by_token, name=_chosen_name(request) or guest)
        if by_token:
            return by_token
        cookie = request.cookies.get(_cookie_name(request), "")
        ends_at = cookie.removeprefix("until.").partition(".")[0]
        if not (cookie.isascii() and ends_at.isdecimal() and time.time() < float(ends_at)):
            return None
        return self._keyring.holder(lambda token: hmac.compare_digest(_signed(token, ends_at), cookie))

    def begin(self, request: Request, response: Response, token: str, name: str) -> None:
        if not self.guarded:
            if not _is_name(name):
                raise InvalidInputError(f"a name has from 1 to {MAX_NAME_CHARS} printable characters")
            value, lasts_s = f"name.{quote(name, safe='')}", _NAME_S
        elif self._keyring.caller(token):
            value, lasts_s = _signed(token, str(int(time.time() + SESSION_S))), SESSION_S
        else:
            raise UnauthenticatedError("that is not a token of this platform")
        # The origin is the browser's, which tells of TLS that ends at a proxy too.
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            _cookie_name(request), value, lasts_s, secure=secure, httponly=True, samesite="lax"
        )

    def keep_name(self, request: Request, response: Response, caller: Caller) -> None:
        """Else all who have not chosen a name would overwrite each other's verdicts."""
        if not self.guarded and request.method == "GET" and not _chosen_name(request):
            self.begin(request, response, "", caller.name)

    def end(self, request: Request, response: Response) -> None:
        response.delete_cookie(_cookie_name(request))


def _cookie_name(request: Request) -> str:
    """Two platforms on one host must not sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"vandalwatch-{port}" if port.isascii() and port.isdecimal() else "vandalwatch"


def _chosen_name(request: Request) -> str | None:
    kind, _, name = unquote(request.cookies.get(_cookie_name(request), "")).partition(".")
    return name if kind == "name" and _is_name(name) else None


def _signed(token: str, ends_at: str) -> str:
    claim = f"until.{ends_at}"
    return f"{claim}.{hmac.new(token.encode(), claim.encode(), hashlib.sha256).hexdigest()}"


def _is_name(name: str) -> bool:
    # Persian and other scripts spell names with joiners.
    return 0 < len(name) <= MAX_NAME_CHARS and name.replace("\u200c", "").replace("\u200d", "").isprintable()
