"""Who may call: named tokens with roles, from a file that may change while we run."""

import hashlib
import secrets
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from vandalwatch.domain.errors import ForbiddenError, SetupError, UnauthenticatedError
from vandalwatch.runtime.settings import TOKEN_FORM, TOKEN_PATTERN, Settings
from vandalwatch.runtime.watched import Watched

SERVICES_NAME = "services"  # The token with which the services call each other.
ANYONE = "anyone"  # The caller, where there are no tokens.

# The name of the token of the call that this thread serves.
caller_name: ContextVar[str] = ContextVar("caller_name")


class Role(IntEnum):
    """Each may do all that those before it may."""

    READ = 1
    REVIEW = 2
    ADMIN = 3


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role


def authorised(caller: Caller | None, needed: Role, method: str) -> Caller:
    if caller is None:
        raise UnauthenticatedError(
            "the token is missing or wrong; set VANDALWATCH_TOKEN, or send `authorization: Bearer TOKEN`"
        )
    if caller.role < needed:
        raise ForbiddenError(
            f"{method} needs the role {needed.name.lower()}, "
            f"and the token named {caller.name} has {caller.role.name.lower()}"
        )
    return caller


class Keyring:
    def __init__(self, settings: Settings, one_process: bool = False) -> None:
        """Services in `one_process` share a token that nobody else ever sees."""
        self._shared, file = settings.token_text(), settings.tokens_file
        self._listed = Watched(read_tokens, file) if file else None
        self._private = secrets.token_urlsafe() if one_process else None
        self.guarded = bool(self._shared or file)
        if file and not self._tokens():
            raise SetupError(f"{file} holds no token")

    def caller(self, token: str) -> Caller | None:
        if not self.guarded:
            return Caller(ANYONE, Role.ADMIN)
        wanted = _digest(token)  # Comparing digests tells a stopwatch nothing.
        return self.holder(lambda each: _digest(each) == wanted)

    def holder(self, fits: Callable[[str], bool]) -> Caller | None:
        """Of the token that fits. The file has the last word on a token's role."""
        own = {each: Caller(SERVICES_NAME, Role.ADMIN) for each in (self._shared, self._private) if each}
        return next((who for each, who in (own | self._tokens()).items() if fits(each)), None)

    def own_token(self) -> str | None:
        """What we send. Of two in the file it is the first, so that the next can be listed ahead of use."""
        listed = (token for token, who in self._tokens().items() if who.name == SERVICES_NAME)
        return self._private or next(listed, self._shared)

    def require_own_token(self) -> None:
        caller = self.caller(self.own_token() or "")
        if caller is None or caller.role is not Role.ADMIN:
            raise SetupError(
                f"this service calls others, so the tokens file needs a line `{SERVICES_NAME} admin TOKEN`"
            )

    def _tokens(self) -> dict[str, Caller]:
        return self._listed.value() if self._listed else {}


def read_tokens(path: Path) -> dict[str, Caller]:
    """No message quotes the file, as any part of a wrong line may be the secret."""
    tokens: dict[str, Caller] = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), start=1):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        where = f"{path}: line {number}"
        if len(words) != 3 or words[1].upper() not in Role.__members__:
            raise SetupError(f"{where}: not `NAME ROLE TOKEN` in UTF-8, with a ROLE of read, review or admin")
        name, role, token = words
        if not TOKEN_PATTERN.fullmatch(token):
            raise SetupError(f"{where}: a token {TOKEN_FORM}")
        caller = Caller(name, Role[role.upper()])
        if tokens.setdefault(token, caller) != caller:
            raise SetupError(f"{where}: an earlier line gives this token another name or role")
    return tokens


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
