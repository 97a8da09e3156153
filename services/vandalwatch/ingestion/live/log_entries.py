"""The facts in a wiki's logs. The API and EventStreams spell an entry a little differently."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from dateutil import parser
from dateutil.relativedelta import relativedelta
from pydantic import AliasChoices, AwareDatetime, BaseModel, BeforeValidator, Field

from vandalwatch.domain.blocks import Block, BlockAction
from vandalwatch.domain.edits import Hidden
from vandalwatch.domain.facts import Facts, Hiding, PageAction, PageEvent
from vandalwatch.ingestion.live.news import ArchiveHiding, News

_ENDLESS = ("infinite", "indefinite", "infinity", "never")
_SPAN = re.compile(r"(\d+)\s*(second|minute|hour|day|week|month|year)")
_REASON_CHARS = 1000
_PAGE_ACTIONS = {
    ("move", "move"): PageAction.MOVE,
    ("move", "move_redir"): PageAction.MOVE,
    ("delete", "delete"): PageAction.DELETE,
    ("suppress", "delete"): PageAction.SUPPRESS,
}


class LogEntry(BaseModel):
    # In the stream, `type` is "log".
    type: str = Field(validation_alias=AliasChoices("log_type", "type"))
    action: str = Field("", validation_alias=AliasChoices("log_action", "action"))
    log_id: int | None = Field(None, validation_alias=AliasChoices("log_id", "logid"))
    # Old entries have a list or a string.
    params: Annotated[dict[str, Any], BeforeValidator(lambda it: it if isinstance(it, dict) else {})] = Field(
        default={}, validation_alias=AliasChoices("log_params", "params")
    )
    timestamp: AwareDatetime
    title: str = ""
    logpage: int = 0  # The stream does not give it, and tells of pages in other events.
    comment: str | None = None
    actionhidden: bool = False
    commenthidden: bool = False

    def news(self, wiki: str) -> News:
        if self.action == "revision" and self.params.get("type") == "archive" and self.title:
            times = tuple(parse_wiki_time(str(each)) for each in self.params["ids"])
            return News(Facts(wiki), archive_hidings=(ArchiveHiding(self.title, times, self._hidden()),))
        return News(self._facts(wiki))

    def _facts(self, wiki: str) -> Facts:
        hides = self.type in ("delete", "suppress")
        ids = self.params.get("ids", ())
        if hides and self.action == "revision" and self.params.get("type") == "revision":
            return Facts(wiki, hidings=tuple(Hiding(int(each), self._hidden()) for each in ids))
        if hides and self.action == "event" and self._hidden():
            return Facts(wiki, hidden_log_ids=tuple(map(int, ids)))
        if (action := _PAGE_ACTIONS.get((self.type, self.action))) and self.logpage:
            new_title = self.params.get("target_title", "")
            if action is not PageAction.MOVE or (new_title and not self.actionhidden):
                return Facts(wiki, page_events=(PageEvent(self.logpage, action, self.timestamp, new_title),))
        if self.type == "suppress" and self.action in ("block", "reblock") and self.title:
            return Facts(wiki, hidden_names=(self._block().target,))
        if self.type == "block" and self.title and not self.actionhidden:
            return Facts(wiki, blocks=(self._block(),))
        return Facts(wiki)

    def _hidden(self) -> Hidden:
        bits = int(self.params["nfield"] if "nfield" in self.params else self.params["new"]["bitmask"])
        return Hidden(text=bool(bits & 1), comment=bool(bits & 2), user=bool(bits & 4))

    def _block(self) -> Block:
        target = self.title.partition(":")[2]  # Behind the wiki's own word for "User".
        reason = "" if self.commenthidden else (self.comment or "")[:_REASON_CHARS]
        if self.action == "unblock":
            return Block(target, BlockAction.UNBLOCK, self.timestamp, None, reason, self.log_id or 0)
        action = BlockAction.BLOCK if self.params.get("sitewide", True) else BlockAction.PARTIAL
        until = end_of_block(
            self.timestamp, str(self.params.get("expiry") or self.params.get("duration", ""))
        )
        return Block(target, action, self.timestamp, until, reason, self.log_id or 0)


def parse_wiki_time(digits: str) -> datetime:
    return datetime.strptime(f"{digits}Z", "%Y%m%d%H%M%S%z")


def end_of_block(start: datetime, length: str) -> datetime | None:
    """An end that cannot be read is taken to be at once, so that the user's next vandalism is alerted."""
    if length.lower() in _ENDLESS:
        return None
    try:
        if spans := _SPAN.findall(length.lower()):
            units: dict[str, Any] = {f"{unit}s": int(count) for count, unit in spans}
            return start + relativedelta(**units)
        end = parser.parse(length, default=start)
        return end.astimezone(UTC)
    except (ValueError, OverflowError):
        return start
