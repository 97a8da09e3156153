"""What both kinds of source make of what they read: notices of edits, and facts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import structlog

from vandalwatch.domain.edits import NOTHING_HIDDEN, Edit, Hidden, Undone
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.facts import Facts
from vandalwatch.domain.users import Editor
from vandalwatch.ingestion.admission import admit, check_facts, check_name
from vandalwatch.runtime.metrics import Metrics

log = structlog.get_logger(__name__)

UNKNOWN_BYTES = 2**16


@dataclass(frozen=True, slots=True)
class Notice:
    """An edit whose texts, of about `size` bytes each, are still to be fetched."""

    edit: Edit
    size: int = UNKNOWN_BYTES
    hidden: Hidden = NOTHING_HIDDEN
    undoes: Undone | None = None
    editor: Editor | None = None


class ArchiveHiding(NamedTuple):
    """The log names the revisions of a deleted page by their times."""

    title: str
    times: tuple[datetime, ...]
    hidden: Hidden


class News(NamedTuple):
    facts: Facts
    notices: tuple[Notice, ...] = ()
    archive_hidings: tuple[ArchiveHiding, ...] = ()


def screened(read: Callable[[], News | None], metrics: Metrics) -> News | None:
    """An item that cannot be read or stored fails alone."""
    try:
        if news := read():
            check_facts(news.facts)
            for hiding in news.archive_hidings:
                check_name("title", hiding.title)
            for notice in news.notices:
                admit(notice.edit)
                check_facts(Facts(news.facts.wiki, editors=(notice.editor,) if notice.editor else ()))
    except (InvalidInputError, ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
        # The text of any other error would quote the item.
        cause = str(error) if isinstance(error, InvalidInputError) else type(error).__name__
        log.warning("a malformed item from a source is skipped", cause=cause)
        metrics.source_items_skipped.inc()
        return None
    return news


def named_groups(groups: Iterable[str]) -> tuple[str, ...]:
    """Less those that everyone is in."""
    return tuple(sorted(set(groups) - {"*", "user"}))
