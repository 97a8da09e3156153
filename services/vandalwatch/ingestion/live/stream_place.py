"""Where we are in EventStreams, and how to ask for what comes after.

The server's own id will not do: its times are a millisecond too late, and it has an idle topic go on from
whatever is then the latest. So we keep a time for each topic, and go back a little.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from vandalwatch.ingestion.live.stream_events import PAGE_CHANGES
from vandalwatch.store.following import Checkpoint


@dataclass(frozen=True)
class Place:
    position: datetime  # Of the latest page change.
    topics: Mapping[str, datetime]  # By "topic partition".
    gap_end: datetime | None = None  # Events before it were given up.

    @classmethod
    def earliest(cls, checkpoints: Collection[Checkpoint]) -> "Place":
        known = {topic for each in checkpoints for topic in each.topics}
        topics = {
            topic: min(each.topics.get(topic, each.position) for each in checkpoints) for topic in known
        }
        return cls(min(each.position for each in checkpoints), topics)

    def not_before(self, time: datetime) -> "Place":
        topics = {topic: max(at, time) for topic, at in self.topics.items()}
        return Place(time, topics, time) if self.position < time else replace(self, topics=topics)

    def after(self, event_id: str, meta: Mapping[str, Any]) -> "Place":
        """Only the event's own topic moves on. The id names all the others."""
        topics, position = dict(self.topics), self.position
        for entry in json.loads(event_id or "[]"):
            key = f"{entry['topic']} {entry['partition']}"
            topics.setdefault(key, self.position)
            if (entry["topic"], entry["partition"]) == (meta.get("topic"), meta.get("partition")):
                time = (
                    datetime.fromtimestamp((entry["timestamp"] - 1) / 1000, UTC)
                    if "timestamp" in entry
                    else datetime.fromisoformat(meta["dt"])
                )
                # One event with a wrong clock must not take us past all that are still to come.
                topics[key] = max(topics[key], min(time, datetime.now(UTC)))
                if entry["topic"].endswith(PAGE_CHANGES):
                    position = max(position, topics[key])
        return Place(position, topics, self.gap_end)

    def request(self, rewind: timedelta) -> dict[str, Any]:
        """The header wins where there is one."""
        entries = []
        for key, time in self.topics.items():
            topic, _, partition = key.rpartition(" ")
            milliseconds = int((time - rewind).timestamp() * 1000)
            entries.append({"topic": topic, "partition": int(partition), "timestamp": milliseconds})
        since = (min([self.position, *self.topics.values()]) - rewind).astimezone(UTC)
        return {
            "params": {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}"},
            "headers": {"Last-Event-ID": json.dumps(entries)} if entries else {},
        }
