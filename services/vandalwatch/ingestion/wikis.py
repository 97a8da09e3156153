"""What a wiki's id, its address and a page's title imply when a source does not say it."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from vandalwatch.domain.following import SISTER_PROJECTS
from vandalwatch.domain.links import WIKIMEDIA_EDITION

_WIKIMEDIA_HOST = re.compile(rf"([a-z-]+)\.(?:m\.)?(?:wikipedia|wikimedia|({SISTER_PROJECTS}))\.org")
# Hosts whose database is not named after them.
_RENAMED = {
    "be-tarask.wikipedia.org": "be_x_oldwiki",
    "www.wikidata.org": "wikidatawiki",
    "www.mediawiki.org": "mediawikiwiki",
}
_DEFAULT_LANGUAGE = "en"  # MediaWiki's own default.

# The canonical names work on every wiki. Each has a talk namespace with the next number.
_SUBJECT_NAMESPACES = {
    "user": 2,
    "project": 4,
    "wikipedia": 4,
    "file": 6,
    "image": 6,
    "mediawiki": 8,
    "template": 10,
    "help": 12,
    "category": 14,
    "portal": 100,
    "draft": 118,
    "module": 828,
}
_NAMESPACES = {
    "talk": 1,
    **_SUBJECT_NAMESPACES,
    **{f"{name} talk": number + 1 for name, number in _SUBJECT_NAMESPACES.items()},
}


def wiki_of_url(url: str) -> str | None:
    """Wikimedia's database name for its own hosts, and the host name for any other."""
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return None
    if host in _RENAMED:
        return _RENAMED[host]
    match = _WIKIMEDIA_HOST.fullmatch(host or "")
    return wiki_of_language(match[1], match[2] or "wiki") if match else host


def wiki_of_language(lang: str, project: str = "wiki") -> str:
    return lang.lower().replace("-", "_") + project


def language_of_wiki(wiki: str) -> str:
    match = WIKIMEDIA_EDITION.fullmatch(wiki)
    return match[1].replace("_", "-") if match and match[1] != "simple" else _DEFAULT_LANGUAGE


def namespace_of_title(title: str, local_names: Mapping[str, int] | None = None) -> int:
    """`local_names` are the wiki's own names of its namespaces, in lower case."""
    prefix, colon, _ = title.partition(":")
    name = prefix.replace("_", " ").strip().lower() if colon else ""
    return (local_names or {}).get(name, _NAMESPACES.get(name, 0))
