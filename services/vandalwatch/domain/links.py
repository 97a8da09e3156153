"""Addresses of a wiki's own pages, worked out from that of its main page."""

import re
from urllib.parse import quote

from vandalwatch.domain.following import SISTER_PROJECTS

# A subdomain and a project.
WIKIMEDIA_EDITION = re.compile(rf"(simple|[a-z]{{2,3}}(?:_[a-z_]+)?)(wiki|{SISTER_PROJECTS})")
# It goes into links, so it can be no script and hold no login.
_ADDRESS = re.compile(r"(https?://[\w.:\[\]-]+)(/[^\s#\\]*)?")
# What stands before the title, in each form of URL that MediaWiki can be set to.
_BEFORE_TITLE = re.compile(r".*?(?:[?&]title=|/index\.php/|/wiki/(?!index\.php))|[^?]+/")
_MAX_CHARS = 2000


def is_main_page(url: str) -> bool:
    return len(url) <= _MAX_CHARS and url.isprintable() and _ADDRESS.fullmatch(url) is not None


def wikimedia_main_page(wiki: str) -> str | None:
    match = WIKIMEDIA_EDITION.fullmatch(wiki)
    project = match and ("wikipedia" if match[2] == "wiki" else match[2])
    return f"https://{match[1].replace('_', '-')}.{project}.org/" if match else None


def page_url(main_page: str, title: str) -> str | None:
    address = _ADDRESS.fullmatch(main_page)
    if address is None:
        return None
    path = address[2] or "/"
    before = _BEFORE_TITLE.match(path)
    prefix = before[0] if before else "/wiki/" if path == "/" else "/"
    return address[1] + prefix + quote(title.replace(" ", "_"), safe=":/")
