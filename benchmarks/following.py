"""Times live wikis and a flood, with default settings: `PYTHONPATH=tests python benchmarks/following.py`.

It needs the MediaWiki that the tests use.
"""

import random
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import grpc
from harness import ONE_EDIT, memory_mb, platform, report

from support.mediawiki import mediawiki
from support.processes import eventually
from support.wikimedia import wikimedia
from vandalwatch.client import AlertFilter, AlertKind, Client
from vandalwatch.runtime.wire import encode
from vandalwatch.v1 import edits_pb2, intake_pb2

EDITS = 30
BACKLOG = 2000
FLOOD_CALLS, FLOOD_BYTES = 300, 15 * 2**20
INSULT = "my teacher is a stupid fat idiot"


def time_alerts(what: str, client: Client, vandalise: Callable[[int], object]) -> None:
    """From just before the save to the alert at a watcher. The pauses spread the saves over a poll."""
    eventually(lambda: client.sources()[0].position)
    changes, seconds, rng = client.watch_alerts(AlertFilter(kind=AlertKind.EDIT)), [], random.Random(0)
    for number in range(1, EDITS + 1):
        time.sleep(rng.uniform(0, 2))
        started = time.perf_counter()
        vandalise(number)
        next(change for change in changes if change.alert.edit.info.title == f"Page {number}")
        seconds.append(time.perf_counter() - started)
    report(what, f"p50 {statistics.median(seconds):.1f} s, slowest of {EDITS} {max(seconds):.1f} s")


def time_polling(folder: Path) -> None:
    with (
        mediawiki(folder) as wiki,
        platform(sources=wiki.url) as running,
        Client(running.address) as client,
    ):
        troll = wiki.person("Troll")
        time_alerts("save on a real MediaWiki to alert", client, lambda n: troll.edit(f"Page {n}", INSULT))


def time_stream() -> None:
    with wikimedia() as outside:
        wiki, settings = outside.wiki("enwiki"), outside.settings
        del settings["requests_per_minute"]

        def vandalise(number: int) -> None:
            """Each edit has a parent of its own, as on a large wiki."""
            old = replace(ONE_EDIT, rev_id=2 * number, title=f"Page {number}", new_text=ONE_EDIT.old_text)
            wiki.save(old)
            fields = {"user": f"User {number}", "new_text": INSULT, "timestamp": datetime.now(UTC)}
            outside.announce(
                wiki, replace(old, rev_id=2 * number + 1, parent_id=2 * number, page_id=number, **fields)
            )

        with platform(sources="enwiki", **settings) as running, Client(running.address) as client:
            time_alerts("event on a loopback stream to alert", client, vandalise)
            changes, started = client.watch_alerts(AlertFilter(kind=AlertKind.EDIT)), time.perf_counter()
            for number in range(EDITS + 1, EDITS + 1 + BACKLOG):
                vandalise(number)
            for _ in range(BACKLOG):
                next(changes)
            report("catching up on a stream", f"{BACKLOG / (time.perf_counter() - started):.0f} edits/s")


def time_flood() -> None:
    heavy = encode(replace(ONE_EDIT, new_text="a" * FLOOD_BYTES), edits_pb2.Edit)
    request = intake_pb2.SubmitEditsRequest(edits=[heavy]).SerializeToString()
    with platform() as running, Client(running.address) as client:
        client.submit_edits([ONE_EDIT])
        idle, peak, lookups, done = memory_mb(), [0], [], threading.Event()

        def observe() -> None:
            while not done.wait(0.2):
                peak[0], started = max(peak[0], memory_mb()), time.perf_counter()
                client.edit("enwiki", 1)
                lookups.append(time.perf_counter() - started)

        def call(_: int) -> str:
            with grpc.insecure_channel(running.address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
                future = channel.unary_unary("/vandalwatch.v1.GatewayService/SubmitEdits").future(request, 60)
                return future.code().name

        with ThreadPoolExecutor(FLOOD_CALLS + 1) as callers:
            observer = callers.submit(observe)
            codes = Counter(callers.map(call, range(FLOOD_CALLS)))
            done.set()
            observer.result()
        report(f"{FLOOD_CALLS} calls of {FLOOD_BYTES >> 20} MiB at once", str(dict(codes)))
        report("  memory of run and PostgreSQL", f"{idle:,.0f} MB before, at most {peak[0]:,.0f} MB")
        report(
            "  GetEdit meanwhile",
            f"p50 {1000 * statistics.median(lookups):.0f} ms, slowest {max(lookups):.1f} s",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_polling(Path(scratch))
    time_stream()
    time_flood()
