"""The wikis that the platform knows, and where each is on the web."""

from collections.abc import Mapping

from vandalwatch.domain.links import is_main_page
from vandalwatch.store.database import Transaction, as_json


def save(transaction: Transaction, main_pages: Mapping[str, str], followed: bool) -> None:
    """What a followed wiki says of itself outranks what an export says."""
    if usable := {wiki: url for wiki, url in main_pages.items() if is_main_page(url)}:
        transaction.run("sites.save", main_pages=as_json(usable), followed=followed)


def known(transaction: Transaction) -> dict[str, str | None]:
    """Those that are followed or have a stored edit, each with its main page."""
    return {row["wiki"]: row["main_page"] for row in transaction.rows("sites.known")}


def language(transaction: Transaction, wiki: str) -> str | None:
    """That of its latest edit."""
    return next((row["lang"] for row in transaction.rows("sites.language", wiki=wiki)), None)
