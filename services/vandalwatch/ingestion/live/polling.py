"""Follows any MediaWiki by polling its recent changes and its logs."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from vandalwatch.domain.facts import Facts
from vandalwatch.domain.following import Source
from vandalwatch.ingestion.live.action_api import Reply
from vandalwatch.ingestion.live.feed import Feed
from vandalwatch.ingestion.live.log_entries import LogEntry, parse_wiki_time
from vandalwatch.ingestion.live.news import News, screened
from vandalwatch.ingestion.live.rows import ListedRevision
from vandalwatch.ingestion.live.site import Site
from vandalwatch.ingestion.live.web import Pacer
from vandalwatch.ingestion.pipeline import Pipeline
from vandalwatch.runtime.service import Context
from vandalwatch.store import following

PAUSE_S = 1.5  # Leaves time to fetch and score an edit within 5 s.
# A row appears some time after the time that it bears. Each poll looks back a little, and some look far.
_OVERLAP, _FAR_OVERLAP = timedelta(seconds=30), timedelta(minutes=10)
_FAR_PAUSE_S = 60.0
_SURELY_KEPT = timedelta(hours=1)  # No wiki drops recent changes sooner.
_ROWS = 500


class Polling(Feed):
    def __init__(self, sources: Sequence[Source], pacer: Pacer, pipeline: Pipeline, context: Context) -> None:
        super().__init__(sources, pacer, pipeline, context)
        url = sources[0].address
        self._site = Site(self._api(url, context.settings.bot_passwords.get(url)))
        self._wiki, self._position = "", datetime.now(UTC)
        self._seen: dict[tuple[str, int], datetime] = {}  # With the position at which each was seen.
        self._far_at = 0.0

    def problem_of(self, source: Source) -> str:
        return self._intakes[self._wiki].problem if self._intakes else ""

    def step(self) -> None:
        if not self._intakes:
            (source,), about = self.sources, self._site.about
            self._wiki = source.wiki or about.wiki
            self._position = self._claim(
                source, self._wiki, self._site, min(about.time, datetime.now(UTC)), about.main_page
            ).position
        if not self._intakes[self._wiki].resting:
            self._poll()
        if not self._keep_up():
            self.stop.wait(PAUSE_S)

    def _poll(self) -> None:
        far = time.monotonic() > self._far_at
        since = self._position - (_FAR_OVERLAP if far else _OVERLAP)
        began = None
        for reply in self._site.api.continued(**self._lists(since), curtimestamp=1):
            with self._site.understood():
                began = began or datetime.fromisoformat(reply["curtimestamp"])
                # Each list that is not through says from which time it goes on.
                reached = min([began, *_continuation_times(reply)])
                unseen = {key: read for key, read in self._items(reply) if key not in self._seen}
            news = (screened(read, self._context.metrics) for read in unseen.values())
            self._intakes[self._wiki].take(list(filter(None, news)))
            # If the wiki's clock is wrong for a while, its next edits must not lie behind us.
            self._position = min(max(self._position, reached), began, datetime.now(UTC))
            self._seen = {key: at for key, at in self._seen.items() if at > self._position - 2 * _FAR_OVERLAP}
            self._seen |= dict.fromkeys(unseen, self._position)
            with self._context.database.transaction() as transaction:
                following.advance(transaction, [self._wiki], self._position, {})
            if self._intakes[self._wiki].resting:
                return
        if far:
            self._far_at = time.monotonic() + _FAR_PAUSE_S

    def _lists(self, since: datetime) -> dict[str, str | int]:
        """Logs are kept for good. Where recent changes no longer reach, the list of all revisions does."""
        if self._recent_changes_reach(since):
            name, prefix, fields = "recentchanges", "rc", "ids|timestamp|user|comment|title|sizes"
            lists: dict[str, str | int] = {"rctype": "edit|new"}
        else:
            name, prefix, fields, lists = "allrevisions", "arv", "ids|timestamp|user|comment|size", {}
        for each, props in ((prefix, fields), ("le", "ids|timestamp|type|title|comment|details")):
            start = f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
            lists |= {
                f"{each}start": start,
                f"{each}dir": "newer",
                f"{each}limit": _ROWS,
                f"{each}prop": props,
            }
        return {"list": f"{name}|logevents", **lists}

    def _recent_changes_reach(self, since: datetime) -> bool:
        if datetime.now(UTC) - since < _SURELY_KEPT:
            return True
        reply = self._site.api.get(list="recentchanges", rcdir="newer", rclimit=1, rcprop="timestamp")
        with self._site.understood():
            oldest = reply["query"]["recentchanges"]
            return any(datetime.fromisoformat(row["timestamp"]) <= since for row in oldest)

    def _items(self, reply: Reply) -> Iterator[tuple[tuple[str, int], Callable[[], News]]]:
        lists = reply["query"]
        for row in lists.get("logevents", ()):
            yield ("log", row.get("logid")), partial(self._logged, row)
        for row in lists.get("recentchanges", ()):
            yield ("edit", row.get("revid")), partial(self._edited, ListedRevision.of_change, row)
        for page in lists.get("allrevisions", ()):
            for row in page["revisions"]:
                yield (
                    ("edit", row.get("revid")),
                    partial(self._edited, ListedRevision.model_validate, page | row),
                )

    def _logged(self, row: dict[str, Any]) -> News:
        return LogEntry.model_validate(row).news(self._wiki)

    def _edited(self, parse: Callable[[dict[str, Any]], ListedRevision], row: dict[str, Any]) -> News:
        return News(Facts(self._wiki), (parse(row).notice(self._wiki),))


def _continuation_times(reply: Reply) -> list[datetime]:
    places = (place for key, place in reply.get("continue", {}).items() if key != "continue")
    return [parse_wiki_time(place[:14]) for place in places]
