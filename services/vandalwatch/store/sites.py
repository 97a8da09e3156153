"""The wikis that the platform knows, and where each is on the web."""

from collections.abc import Mapping
from typing import NamedTuple

from vandalwatch.domain.links import is_main_page
from vandalwatch.store.database import Transaction, as_json


class Wiki(NamedTuple):
    id: str
    lang: str | None
    main_page: str | None


def save(transaction: Transaction, main_pages: Mapping[str, str], followed: bool) -> None:
    """What a followed wiki says of itself outranks what an export says."""
    if usable := {wiki: url for wiki, url in main_pages.items() if is_main_page(url)}:
        transaction.run("sites.save", main_pages=as_json(usable), followed=followed)


def known(transaction: Transaction) -> list[Wiki]:
    """Those that are followed, or have a stored edit."""
    return [Wiki(**row) for row in transaction.rows("sites.known")]
