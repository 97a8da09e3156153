"""What we ask of a wiki: its own description, revisions and editors."""

import random
import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from vandalwatch.domain.users import Editor
from vandalwatch.ingestion.live.action_api import ActionApi, Reply
from vandalwatch.ingestion.live.rows import RevisionRow, UserRow
from vandalwatch.ingestion.live.web import RequestError

_IDS, _MORE_IDS = 50, 500  # A request, without and with the right `apihighlimits`.
_FIELDS = "ids|timestamp|user|comment|sha1"
_ERRORS, _SEARCH_S = 12, 10.0  # Enough to find two bad revisions among 50.
_TABLE_PREFIX = re.compile(r"-\w+_$")  # An export's `dbname` lacks it.


class About(NamedTuple):
    wiki: str
    lang: str
    time: datetime
    ids_at_once: int
    main_page: str


@dataclass
class Fetched:
    """A revision that is in none of these is unknown to the wiki, or deleted."""

    found: dict[int, RevisionRow] = field(default_factory=dict)
    failed: dict[int, str] = field(default_factory=dict)
    skipped: set[int] = field(default_factory=set)  # After too many errors.
    errors: list[RequestError] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)


class Site:
    def __init__(self, api: ActionApi, shared: bool = False) -> None:
        """If the site is `shared`, other wikis wait while it is asked."""
        self.api, self.shared = api, shared

    @cached_property
    def about(self) -> About:
        return self._ask_about()

    def revisions(self, rev_ids: Collection[int], with_text: bool, fetched: Fetched | None = None) -> Fetched:
        # In another order each time, so that the same ones are not always skipped.
        fetched, wanted = fetched or Fetched(), random.sample(list(rev_ids), len(rev_ids))
        for start in range(0, len(wanted), self.about.ids_at_once):
            self._fetch(wanted[start : start + self.about.ids_at_once], with_text, fetched)
        return fetched

    def history(self, latest: RevisionRow, limit: int) -> list[RevisionRow]:
        """The revisions of its page up to that one, without their texts, oldest first."""
        span = {"pageids": latest.pageid or 0, "rvstartid": latest.revid, "rvlimit": limit}
        reply = self.api.get(prop="revisions", rvprop=f"{_FIELDS}|tags", **span)
        with self.understood():
            return _rows(reply)[::-1]

    def editors(self, names: Collection[str]) -> list[Editor]:
        rows = []
        # Long names would overfill a URL, so the higher limit is not used.
        for start in range(0, len(names), _IDS // 2):
            some = "|".join(sorted(names)[start : start + _IDS // 2])
            try:
                reply = self.api.get(list="users", ususers=some, usprop="groups|editcount|registration")
                with self.understood():
                    rows += [
                        UserRow.model_validate(row) for row in reply["query"]["users"] if "userid" in row
                    ]
            except RequestError:
                self._ask_about()  # If the wiki answers this, it only keeps its list of users from us.
        return [row.editor(datetime.now(UTC)) for row in rows]

    @contextmanager
    def understood(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, ValueError) as error:
            # The error's own text would quote the reply, and with it what the wiki may hide.
            raise RequestError(
                f"{self.api.url} does not answer as MediaWiki 1.32 or later does ({type(error).__name__})"
            ) from None

    def _ask_about(self) -> About:
        reply = self.api.get(meta="siteinfo|userinfo", siprop="general", uiprop="rights")
        with self.understood():
            general, rights = reply["query"]["general"], reply["query"]["userinfo"]["rights"]
            return About(
                _TABLE_PREFIX.sub("", general["wikiid"]),
                general["lang"],
                datetime.fromisoformat(general["time"]),
                _MORE_IDS if "apihighlimits" in rights else _IDS,
                str(general.get("base", "")),
            )

    def _enough(self, fetched: Fetched) -> bool:
        slow = fetched.errors and time.monotonic() > fetched.began + _SEARCH_S
        return self.shared and bool(slow or len(fetched.errors) >= _ERRORS)

    def _fetch(self, rev_ids: Sequence[int], with_text: bool, fetched: Fetched) -> None:
        """If the request fails, halving it finds the revision to blame and spares the others."""
        if self._enough(fetched):
            fetched.skipped.update(rev_ids)
            return
        fields = _FIELDS + ("|tags|content" if with_text else "")
        try:
            for reply in self.api.continued(
                prop="revisions", revids="|".join(map(str, rev_ids)), rvprop=fields, rvslots="main"
            ):
                with self.understood():
                    fetched.found.update((row.revid, row) for row in _rows(reply))
        except RequestError as error:
            fetched.errors.append(error)
            rest = [rev_id for rev_id in rev_ids if rev_id not in fetched.found]
            if self._enough(fetched):
                fetched.skipped.update(rest)
                return
            if len(fetched.errors) == 1:
                self._ask_about()  # If the wiki fails on this too, no revision is to blame.
            if len(rev_ids) == 1:
                fetched.failed.update(dict.fromkeys(rest, str(error)))
                return
            for half in filter(None, (rest[: len(rest) // 2], rest[len(rest) // 2 :])):
                self._fetch(half, with_text, fetched)


def _rows(reply: Reply) -> list[RevisionRow]:
    pages = reply["query"].get("pages", ())
    return [RevisionRow.model_validate(page | row) for page in pages for row in page.get("revisions", ())]
