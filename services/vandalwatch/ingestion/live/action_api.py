"""Requests to one wiki's Action API: its errors, its continuations and logging in."""

import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

import httpx2
from pydantic_core import from_json

from vandalwatch.ingestion.live.web import (
    Pacer,
    RefusedError,
    RequestError,
    WikiError,
    asked_pause_s,
    check_status,
    reaching,
)
from vandalwatch.runtime.settings import BotPassword

Reply = dict[str, Any]

SILENCE_S = 20
_REPLY_S = 120
_MAX_REPLY_BYTES = 128 * 2**20  # MediaWiki stops at 8 MiB of text, which JSON can make six times as long.
_MAX_LAG_S = 5
_HINT = "the wiki's page Special:Version gives the address of its api.php"
_LOGGED_OUT = ("readapidenied", "assertuserfailed")


class ActionApi:
    def __init__(
        self,
        url: str,
        client: httpx2.Client,
        pacer: Pacer,
        stop: threading.Event,
        password: BotPassword | None,
    ) -> None:
        self.url = url
        self._client, self._pacer, self._stop, self._password = client, pacer, stop, password
        self._logged_in = False

    def get(self, **parameters: str | int) -> Reply:
        parameters = {"action": "query", "maxlag": _MAX_LAG_S, **parameters}
        if self._password:
            parameters["assert"] = "user"
            if self._logged_in and _code(reply := self._request("GET", parameters)) not in _LOGGED_OUT:
                return self._checked(reply)
            self._log_in(self._password)
        return self._checked(self._request("GET", parameters))

    def continued(self, **parameters: str | int) -> Iterator[Reply]:
        continuation: Mapping[str, str] = {}
        while True:
            reply = self.get(**parameters, **continuation)
            yield reply
            if "continue" not in reply:
                return
            if reply["continue"] == continuation:
                raise RequestError(f"{self.url} has no room for it in a reply")
            continuation = reply["continue"]

    def _log_in(self, password: BotPassword) -> None:
        self._logged_in = False
        self._client.cookies.clear()
        tokens = self._checked(self._request("GET", {"action": "query", "meta": "tokens", "type": "login"}))
        form = {
            "action": "login",
            "lgname": password.user,
            "lgpassword": password.secret.get_secret_value(),
            "lgtoken": tokens["query"]["tokens"]["logintoken"],
        }
        outcome = self._checked(self._request("POST", form))["login"]
        if outcome["result"] != "Success":
            reason = outcome.get("reason") or outcome["result"]
            raise RefusedError(f"{self.url} refuses the bot password: {str(reason)[:300]}")
        self._logged_in = True

    def _checked(self, reply: Reply) -> Reply:
        code = _code(reply)
        if code == "readapidenied":
            raise RefusedError(
                f"{self.url} is private: make a bot password on its page Special:BotPasswords, and set "
                f"VANDALWATCH_BOT_PASSWORDS to `{self.url} USER@BOT PASSWORD`"
            )
        if code:
            raise RequestError(f"{self.url} answers with the error {code[:100]}")
        return reply

    def _request(self, method: str, parameters: Mapping[str, str | int]) -> Reply:
        fields = {**parameters, "format": "json", "formatversion": 2}
        query, form = (fields, None) if method == "GET" else (None, fields)
        with (
            self._pacer.turn(self._stop),
            reaching(self.url),
            self._client.stream(method, self.url, params=query, data=form) as response,
        ):
            check_status(self.url, response, _HINT)
            body = self._read(response)
        try:
            reply = from_json(body)
        except ValueError:
            reply = None
        if not isinstance(reply, dict):
            raise RequestError(f"{self.url} does not answer in JSON: {_HINT}")
        if _code(reply) in ("maxlag", "ratelimited"):
            raise WikiError(f"{self.url} asks us to wait ({_code(reply)})", asked_pause_s(response))
        return reply

    def _read(self, response: httpx2.Response) -> bytearray:
        body, give_up_at = bytearray(), time.monotonic() + _REPLY_S
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > _MAX_REPLY_BYTES or time.monotonic() > give_up_at:
                raise RequestError(
                    f"a reply of {self.url} is over {_MAX_REPLY_BYTES >> 20} MiB or {_REPLY_S} s"
                )
        return body


def _code(reply: Reply) -> str:
    error = reply.get("error")
    return str(error.get("code", "unknown") if isinstance(error, dict) else error or "")
