"""The live wikis that an operator names, and how far each has been followed."""

import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

from vandalwatch.domain.errors import SetupError

SISTER_PROJECTS = "wiktionary|wikibooks|wikinews|wikiquote|wikisource|wikiversity|wikivoyage"
_WIKIMEDIA_ID = re.compile(rf"[a-z0-9_]+(wiki|wikimedia|{SISTER_PROJECTS})")
_WIKIMEDIA_HOST = re.compile(
    rf"(.*\.)?(wikipedia|wikimedia|wikidata|wikifunctions|mediawiki|{SISTER_PROJECTS})\.org"
)
_NAMED_URL = re.compile(r"(?:([\w.-]+)=)?(\w+://.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Source:
    """`address` is a Wikimedia wiki's id, or a URL to poll. With no `wiki`, the wiki is asked for its id."""

    address: str
    wiki: str | None

    @property
    def polled(self) -> bool:
        return "://" in self.address

    @property
    def host(self) -> str:
        """Wikimedia counts the requests to all its wikis together."""
        name = urlsplit(self.address).hostname or ""
        return "wikimedia" if not self.polled or _WIKIMEDIA_HOST.fullmatch(name) else name


def names_live_wiki(text: str) -> bool:
    return bool(_WIKIMEDIA_ID.fullmatch(text) or _NAMED_URL.fullmatch(text) or text.endswith("/api.php"))


def parse_source(text: str) -> Source:
    """No message quotes the text, which may hold a password."""
    if _WIKIMEDIA_ID.fullmatch(text):
        return Source(text, text)
    match = _NAMED_URL.fullmatch(text)
    if match is None:
        raise SetupError(
            "a source is a Wikimedia wiki's id, such as enwiki, or the URL of an api.php, with its https://"
        )
    try:
        url = urlsplit(match[2])
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"\S+", text) or not text.isprintable():
        raise SetupError("a source's URL must be of the form https://wiki.example.org/w/api.php")
    if "@" in url.netloc:
        raise SetupError("a source's URL must hold no login; put a bot password in VANDALWATCH_BOT_PASSWORDS")
    return Source(f"{url.scheme}://{url.netloc.lower()}{url.path}", match[1])


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceState:
    """All that happened on the wiki before `position` is stored, but for the texts that are `waiting`."""

    source: str
    wiki: str | None
    active: bool
    position: datetime | None
    waiting: int
    problem: str
    gap_start: datetime | None
    gap_end: datetime | None
