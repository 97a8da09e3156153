"""Settings, read from `VANDALWATCH_*` environment variables and checked at the start."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from vandalwatch.domain.errors import SetupError

_PREFIX = "VANDALWATCH_"
_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[\w.-]+)):(?P<port>\d{1,5})")
MAX_PORT = 65_535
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
    try:
        split_address(address)
    except SetupError as error:
        raise ValueError(str(error)) from error
    return address


def _checked_token(token: SecretStr) -> SecretStr:
    # A secret that is read from a file often ends in a line break.
    text = token.get_secret_value().strip()
    if not TOKEN_PATTERN.fullmatch(text):
        raise ValueError(TOKEN_FORM)
    return SecretStr(text)


Address = Annotated[str, AfterValidator(_checked_address)]
Place = Annotated[Path, BeforeValidator(os.path.expanduser)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    database_url: SecretStr | None = None
    data_dir: Place = Field(default_factory=lambda: platformdirs.user_data_path("vandalwatch"))
    postgres_bin: Place | None = None
    model_dir: Place | None = None
    tagger: Annotated[Literal["crf", "stanza"], BeforeValidator(str.lower)] = "crf"
    stanza_dir: Place | None = None
    log_level: LogLevel | None = None
    metrics_port: int | None = Field(default=None, ge=0, le=MAX_PORT)

    token: Annotated[SecretStr, AfterValidator(_checked_token)] | None = None
    tokens_file: Place | None = None
    tls: bool = False
    tls_cert: Place | None = None
    tls_key: Place | None = None
    tls_ca: Place | None = None

    gateway_address: Address = "127.0.0.1:50051"
    ingestion_address: Address = "127.0.0.1:50052"
    diffing_address: Address = "127.0.0.1:50053"
    labeling_address: Address = "127.0.0.1:50054"
    scoring_address: Address = "127.0.0.1:50055"
    clustering_address: Address = "127.0.0.1:50056"

    def address_of(self, service: str) -> str:
        return str(getattr(self, f"{service}_address"))

    def token_text(self) -> str | None:
        return self.token.get_secret_value() if self.token else None


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Pydantic's own text would quote the value, which may be a secret.
        problems = (
            f"{_PREFIX}{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()
        )
        raise SetupError("; ".join(problems)) from None
