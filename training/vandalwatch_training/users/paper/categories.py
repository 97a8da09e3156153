"""The categories of pages, from UMDWikipedia's `pages` file or from wikitext."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from vandalwatch.domain.edits import EditKey, Revision
from vandalwatch_training.users.text_files import read_columns

_CATEGORY_NAMESPACE = 14
# Only a cell's words count, so it does not matter how it lists them.
_NOT_A_NAME = re.compile(r"^set\(|\bu(?=['\"‘’“])|Category:")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINK = re.compile(r"\[\[([^\[\]|:\n]+):([^\[\]|\n]+)[|\]]")


def read_pages(path: Path) -> dict[str, str]:
    """The names of each title's categories, as one text."""
    rows = read_columns(path, "the dataset's pages file", ("pagetitle", "pagecategories"))
    return {title: _NOT_A_NAME.sub(" ", cell) for title, cell in rows}


def categories_before(revisions: Sequence[Revision]) -> dict[EditKey, str]:
    """The names of the categories that each edit's page was in when its author came to it.

    They are those that the source states, or else the links that the page's changes have added up to.
    """
    infos = [revision.info for revision in revisions]
    local = {info.title.partition(":")[0] for info in infos if info.namespace == _CATEGORY_NAMESPACE}
    prefixes = {"category", *map(str.lower, local)}
    pages: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    found = {}
    for revision in sorted(revisions, key=lambda each: (each.info.timestamp, each.info.rev_id)):
        info, change = revision.info, revision.change
        linked = pages[info.wiki, info.title]
        removed = _links(change.old_text if change else "", prefixes)
        linked |= removed
        found[info.key] = ", ".join(sorted(info.categories or linked))
        linked -= removed
        linked += _links(change.new_text if change else "", prefixes)
    return found


def _links(wikitext: str, prefixes: set[str]) -> Counter[str]:
    links = _LINK.findall(_COMMENT.sub("", wikitext))
    return Counter(name.strip() for prefix, name in links if prefix.strip().lower() in prefixes)
