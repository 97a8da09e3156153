"""Keeps other sites from using a visitor's browser against us, even on loopback and with no token."""

from collections.abc import Collection
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request

from vandalwatch.domain.errors import ForbiddenError
from vandalwatch.domain.users import is_address

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # A wiki may hide what a page has shown.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_SAFE_VERBS = ("GET", "HEAD")


def check_host(request: Request, names: Collection[str]) -> None:
    """DNS rebinding points an attacker's name at us. It cannot do that with an address, or with localhost."""
    given = request.headers.get("host", "").lower()
    host = given[1:].partition("]")[0] if given.startswith("[") else given.partition(":")[0]
    if host != "localhost" and host not in names and not is_address(host):
        raise HTTPException(
            HTTPStatus.MISDIRECTED_REQUEST,
            f"the name {host[:100]!r} is not ours; if it should be, add it to VANDALWATCH_HTTP_HOSTS",
        )


def check_origin(request: Request, from_tools: bool) -> None:
    """Another site may only link to us. Browsers tell where a request comes from, and tools do not."""
    headers = request.headers
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site:
        linked = request.method in _SAFE_VERBS and headers.get("sec-fetch-dest") == "document"
        allowed = linked or site in ("same-origin", "none")
    elif origin:
        allowed = origin.partition("://")[2] == headers.get("host")
    else:
        allowed = from_tools or request.method in _SAFE_VERBS
    if not allowed:
        raise ForbiddenError("the request does not come from the console's own pages")


def bearer_token(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def local_path(url: str) -> str:
    """For a redirect that must not leave the console."""
    own = url.startswith("/") and url.isascii() and url.isprintable() and url[1:2] not in ("/", "\\")
    return url if own else "/"
