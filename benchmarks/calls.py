"""How long callers of the gateway wait: alone, beside an import, and beside heavy edits."""

import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from pathlib import Path

from harness import ONE_EDIT, PAGE, Platform, at_rate, live_edits, one_by_one, platform, report, spread, waits

from support.processes import eventually
from vandalwatch.client import AlertFilter, AlertKind, Client, Edit

RATE, CALLS = 100, 1500
_ABUSE = "\nthis page is stupid and you all suck poop lol!!!"
_ABUSED_EVERY = 4  # Real edits raise too few alerts for a 99th percentile.
_SPANS = "".join(f"Span {number} is of stone. " for number in range(85_000))
_HEAVY = {
    "a new page of 2 MB": ("", _SPANS),
    "one word in a page of 2 MB": (_SPANS, _SPANS.replace("Span 40000 ", "Poop 40000 ")),
    "every sentence in a page of 2 MB": (_SPANS, _SPANS.replace("stone", "cheese")),
    "2 MB of one character": (PAGE, PAGE + "a" * 2**21),
    "80 KB of tags nested in links": (PAGE, PAGE + "[[a|<b>" * 12_000),
    "32 KB of unclosed {{": (PAGE, PAGE + "{{" * 16_000),
}


def _scored(client: Client, edit: Edit) -> None:
    (result,) = client.score_edits([edit])
    assert result.report.verdict.edit_score is not None


def _beside_import(running: Platform, client: Client, edits: Sequence[Edit], files: Sequence[Path]) -> None:
    def stored() -> int:
        return running.database.execute("select count(*) from edits").fetchone()[0]

    before = stored()
    with running.start_import(*files) as process:
        before, started = eventually(lambda: stored() > before and stored()), time.perf_counter()
        times = at_rate(partial(_scored, client), takewhile(lambda _: process.poll() is None, edits), RATE)
        rate = (stored() - before) / (time.perf_counter() - started)
        process.terminate()
    report(
        f"  At {RATE} a second, beside an import of {rate:,.0f} edits/s", spread(waits(times)), "p99 50 ms"
    )


def _to_alerts(client: Client, edits: Sequence[Edit]) -> None:
    edits = [
        edit if number % _ABUSED_EVERY else replace(edit, new_text=edit.new_text + _ABUSE)
        for number, edit in enumerate(edits)
    ]
    changes, seen, alerted = client.watch_alerts(AlertFilter(kind=AlertKind.EDIT)), {}, set()
    last = replace(ONE_EDIT, wiki="last", new_text=PAGE + _ABUSE)

    def watch() -> None:
        for change in takewhile(lambda change: change.alert.wiki != last.wiki, changes):
            seen.setdefault(change.alert.edit.info.rev_id, time.perf_counter())

    def submit(edit: Edit) -> None:
        (result,) = client.submit_edits([edit])
        if result.report.alert:
            alerted.add(edit.rev_id)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    times = at_rate(submit, edits, RATE)
    client.submit_edits([last])
    watcher.join()
    changes.close()
    report(f"  At {RATE} a second", spread(waits(times)))
    to_alert = [
        (due, seen[e.rev_id]) for e, (due, _) in zip(edits, times, strict=True) if e.rev_id in alerted
    ]
    report(f"  To the alert at a watcher, for {len(to_alert)} alerts", spread(waits(to_alert)), "p99 100 ms")


def _beside_heavy_edits(client: Client, edits: Sequence[Edit]) -> None:
    heavy = {name: replace(ONE_EDIT, old_text=old, new_text=new) for name, (old, new) in _HEAVY.items()}
    for name, edit in heavy.items():
        report(f"ScoreEdits, {name}", f"{one_by_one(partial(_scored, client), [edit])[0]:,.0f} ms", "1 s")
    largest = replace(ONE_EDIT, new_text=_SPANS * 7)
    report(
        "ScoreEdits, 15 MB of new sentences", f"{one_by_one(partial(_scored, client), [largest])[0]:,.0f} ms"
    )
    with ThreadPoolExecutor(1) as thread:
        busy = thread.submit(one_by_one, partial(_scored, client), [*heavy.values()] * 4)
        times = at_rate(partial(_scored, client), takewhile(lambda _: not busy.done(), edits), RATE)
    busy.result()
    report(f"  Light edits at {RATE} a second, beside those", spread(waits(times)), "no wait")


def measure(pages: Sequence[Path], to_import: Sequence[Path]) -> None:
    sys.setswitchinterval(0.0005)  # Else our own threads would keep each other waiting.
    edits = list(islice(live_edits(pages), 2 * CALLS))
    first, second = edits[::2], edits[1::2]
    with platform() as running, Client(running.address) as client:
        alone = first[: CALLS // 3]
        report("SubmitEdits, one edit", spread(one_by_one(lambda e: client.submit_edits([e]), alone)))
        _to_alerts(client, second)
        rest = first[len(alone) :] or first
        report("ScoreEdits, one edit", spread(one_by_one(partial(_scored, client), rest)), "p50 10 ms")
        _beside_import(running, client, first, to_import)
    with platform() as running, Client(running.address) as client:
        _beside_heavy_edits(client, second)
