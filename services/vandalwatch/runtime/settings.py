"""Settings, read from `VANDALWATCH_*` environment variables and checked at the start."""

import ipaddress
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from vandalwatch.domain.errors import SetupError
from vandalwatch.domain.following import Source, parse_source
from vandalwatch.domain.links import is_main_page
from vandalwatch.domain.users import WINDOW_DAYS

T = TypeVar("T")

_PREFIX = "VANDALWATCH_"
_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[\w.-]+)):(?P<port>\d{1,5})")
MAX_PORT = 65_535
_MAX_DAYS = 36_500
_USUAL_PROCESSES = 4  # The process that reads and stores the edits cannot keep more busy.
TOKEN_PATTERN = re.compile(r"[!-~]{16,}")
TOKEN_FORM = "must be at least 16 printable ASCII characters, with no spaces"


def split_address(address: str) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(address)
    if match is None or int(match["port"]) > MAX_PORT:
        raise SetupError(f"{address!r} is not an address of the form HOST:PORT")
    return match["ipv6"] or match["host"], int(match["port"])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked_address(address: str) -> str:
    split_address(address)
    return address


def _checked_token(token: SecretStr) -> SecretStr:
    if not TOKEN_PATTERN.fullmatch(token.get_secret_value()):
        raise ValueError(TOKEN_FORM)
    return token


def _checked_contact(contact: str) -> str:
    if not re.fullmatch(r"[ -~]+", contact) or not re.search(r"\S@\S+\.\S|https?://\S", contact):
        raise ValueError("must hold an e-mail address or a URL, in ASCII")
    return contact


def _checked_retention(days: int) -> int:
    if days != 0 and not WINDOW_DAYS <= days <= _MAX_DAYS:
        raise ValueError(
            f"must be 0, for never, or from {WINDOW_DAYS}, which users' scores look back, to {_MAX_DAYS}"
        )
    return days


def _checked_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s@?#]+", url):
        raise ValueError("must be an http or https URL, with no login and no query")
    return url


def _checked_broker(url: SecretStr) -> SecretStr:
    # Celery knows Valkey by the name of its protocol.
    text = re.sub(r"^valkey(s?)://", r"redis\1://", url.get_secret_value())
    if not re.fullmatch(r"rediss?://([^/\s]*@)?([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\d*)?(\?\S*)?", text):
        raise ValueError("must be a redis://, rediss:// or valkey:// URL")
    return SecretStr(text)


def _words(value: str | Iterable[T]) -> Iterable[str | T]:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _sources(value: str | Iterable[str | Source]) -> list[Source]:
    named = (each if isinstance(each, Source) else parse_source(each) for each in _words(value))
    sources = list(dict.fromkeys(named))
    names = Counter(name for source in sources for name in {source.address, source.wiki} if name)
    if twice := [name for name, times in names.items() if times > 1]:
        raise ValueError(f"two sources have {twice[0]}")
    return sources


class BotPassword(NamedTuple):
    user: str
    secret: SecretStr


def _bot_passwords(lines: str) -> dict[str, BotPassword]:
    """By URL, so that no wiki is ever sent another's."""
    passwords = {}
    for words in filter(None, map(str.split, lines.splitlines())):
        if len(words) < 3 or ["://" in word for word in words] != [True] + [False] * (len(words) - 1):
            raise ValueError("each line must be `URL USER@BOT PASSWORD`, for one wiki")
        url, *user, secret = words
        passwords[parse_source(url).address] = BotPassword(" ".join(user), SecretStr(secret))
    return passwords


def _main_pages(text: str) -> dict[str, str]:
    pages = {wiki: url for wiki, _, url in (word.partition("=") for word in _words(text))}
    if not all(map(is_main_page, pages.values())):
        raise ValueError("each must be WIKI=URL, as in pellam=https://wiki.example.org/wiki/Main_Page")
    return pages


def _checked_host(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+", name):
        raise ValueError("each must be a host's name, with no scheme, port or wildcard")
    return name.lower()


def _as_value_error(check: Callable[[Any], T]) -> Callable[[Any], T]:
    def checked(value: object) -> T:
        try:
            return check(value)
        except SetupError as error:
            raise ValueError(str(error)) from error

    return checked


Address = Annotated[str, AfterValidator(_as_value_error(_checked_address))]
Sources = Annotated[tuple[Source, ...], NoDecode, BeforeValidator(_as_value_error(_sources))]
BotPasswords = Annotated[dict[str, BotPassword], NoDecode, BeforeValidator(_as_value_error(_bot_passwords))]
MainPages = Annotated[dict[str, str], NoDecode, BeforeValidator(_main_pages)]
HostName = Annotated[str, AfterValidator(_checked_host)]
Url = Annotated[str, AfterValidator(_checked_url)]
Time = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]
UserPath = Annotated[Path, BeforeValidator(os.path.expanduser)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    # A secret that is read from a file often ends in a line break.
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    database_url: SecretStr | None = None
    database_wait_seconds: float = Field(default=0, ge=0)
    data_dir: UserPath = Field(default_factory=lambda: platformdirs.user_data_path("vandalwatch"))
    postgres_bin: UserPath | None = None
    model_dir: UserPath | None = None
    tagger: Annotated[Literal["crf", "stanza"], BeforeValidator(str.lower)] = "crf"
    stanza_dir: UserPath | None = None
    processes: int | None = Field(default=None, ge=0, le=256)
    log_level: LogLevel | None = None
    metrics_port: int | None = Field(default=None, ge=0, le=MAX_PORT)
    health_port: int | None = Field(default=None, gt=0, le=MAX_PORT)

    token: Annotated[SecretStr, AfterValidator(_checked_token)] | None = None
    tokens_file: UserPath | None = None
    tls: bool = False
    tls_cert: UserPath | None = None
    tls_key: UserPath | None = None
    tls_ca: UserPath | None = None

    sources: Sources = ()
    contact: Annotated[str, AfterValidator(_checked_contact)] | None = None
    bot_passwords: BotPasswords = Field(default_factory=dict, validate_default=False)
    follow_from: Time | None = None
    trusted_groups: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = ("bot", "sysop")
    requests_per_minute: int = Field(default=180, gt=0)  # Wikimedia allows 200 without a login.
    stream_url: Url = "https://stream.wikimedia.org/v2/stream"
    wikimedia_api: Url = "https://meta.wikimedia.org/w/api.php"
    retention_days: Annotated[int, AfterValidator(_checked_retention)] = 400

    broker_url: Annotated[SecretStr, AfterValidator(_checked_broker)] | None = None
    retrain_hours: float = Field(default=24, ge=0, le=24 * _MAX_DAYS)
    survival_days: float = Field(default=14, ge=0, le=_MAX_DAYS)
    patterns: UserPath | None = None
    torchserve_url: Url | None = None
    torchserve_token: SecretStr | None = None

    http_address: Address | None = None
    http_hosts: Annotated[tuple[HostName, ...], NoDecode, BeforeValidator(_words)] = ()
    open_scores_address: Address | None = None
    score_requests_per_minute: int = Field(default=3000, gt=0)
    main_pages: MainPages = Field(default_factory=dict, validate_default=False)

    gateway_address: Address = "127.0.0.1:50051"
    ingestion_address: Address = "127.0.0.1:50052"
    diffing_address: Address = "127.0.0.1:50053"
    labeling_address: Address = "127.0.0.1:50054"
    scoring_address: Address = "127.0.0.1:50055"
    clustering_address: Address = "127.0.0.1:50056"
    worker_address: Address = "127.0.0.1:50057"

    def address_of(self, service: str) -> str:
        return str(getattr(self, f"{service}_address"))

    def processes_on_one_machine(self) -> int:
        """For `run` and `score`. Replicas are what gives a single service more cores."""
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        return min(cores, _USUAL_PROCESSES) if self.processes is None else self.processes

    def require_contact(self) -> None:
        if self.contact is None and any(source.host == "wikimedia" for source in self.sources):
            raise SetupError(
                "Wikimedia asks every tool to say who runs it: set VANDALWATCH_CONTACT to your e-mail "
                "address or the URL of your user page. It is sent in the User-Agent"
            )

    def token_text(self) -> str | None:
        return self.token.get_secret_value() if self.token else None


def load_settings(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        # Pydantic's own text would quote the value, which may be a secret.
        problems = (
            f"{_PREFIX}{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()
        )
        raise SetupError("; ".join(problems)) from None
