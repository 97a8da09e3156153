"""What the cluster tests and benchmarks run in a pod beside the release."""

import json
import select
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path

from wikimedia import wikimedia

from vandalwatch.cli import json_lines
from vandalwatch.cli.terminal import print_json
from vandalwatch.client import Client, Edit, VandalwatchError
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.files.source import FileSource


def insult(wiki, rev_id, user="192.0.2.1"):
    text, now = "Tarnwick is a town. my teacher is a stupid fat idiot lol", datetime.now(UTC)
    fields = {"title": f"Page {rev_id}", "page_id": rev_id, "timestamp": now.replace(microsecond=0)}
    return Edit(wiki=wiki, rev_id=rev_id, user=user, old_text="", new_text=text, **fields)


def wiki():
    """Serves a wiki, on which someone writes an insult once it is being followed."""
    with wikimedia(("0.0.0.0", 8080)) as outside:
        pellam = outside.wiki("pellam")
        while not any("rcstart" in request.fields for request in outside.requests):
            time.sleep(0.1)
        time.sleep(1)
        pellam.save(insult("pellam", 1))
        outside.closed.wait()


def call():
    """Has edits scored, with no second try, until its input ends. Prints the errors."""
    with Client() as client:
        calls, errors = 0, []
        while not select.select([sys.stdin], [], [], 0.05)[0]:
            calls += 1
            try:
                client.score_edits([insult("pellam", 1)])
            except VandalwatchError as error:
                errors.append(str(error))
    print(json.dumps({"calls": calls, "errors": errors}))


def submit(wiki, first, count):
    """Each edit is by another user, in a call of its own."""
    with Client() as client:
        for rev_id in range(int(first), int(first) + int(count)):
            (result,) = client.submit_edits([insult(wiki, rev_id, f"Newcomer {rev_id}")])
            print_json([json_lines.edit_line(result.report)])


def replay(path, rate, seconds):
    """Submits the edits of a JSONL file one by one, and prints how long they took."""
    millis, started = [], time.monotonic()
    with Client() as client:
        for number, (revision, raw) in enumerate(
            islice(FileSource([Path(path)], sys.exit).entries(), int(rate) * int(seconds))
        ):
            time.sleep(max(started + number / int(rate) - time.monotonic(), 0))
            fields = {
                name: getattr(revision.info, name)
                for name in ("wiki", "rev_id", "title", "user", "timestamp", "comment")
            }
            sent = time.monotonic()
            client.submit_edits([Edit(**fields, old_text=raw["old_text"], new_text=raw["new_text"])])
            millis.append(1000 * (time.monotonic() - sent))
    cuts = statistics.quantiles(millis, n=100)
    print(f"SubmitEdits: p50 {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms")


def flood():
    """Each of the three calls that bring text, ten times at once, with requests of 60 MB."""
    rev_ids = count(1)
    for shape, parts in (("Span {} is of {}. ", 640_000), ("{}{:.1}\n", 1_750_000)):
        old, new = ("".join(shape.format(part, word) for part in range(parts)) for word in ("wood", "iron"))

        def edits(old=old, new=new):
            return [replace(insult("flooded", next(rev_ids)), old_text=old, new_text=new) for _ in range(2)]

        with Client() as client, ThreadPoolExecutor(30) as callers:
            calls = []
            for number in range(10):
                calls += [callers.submit(each, edits()) for each in (client.score_edits, client.submit_edits)]
                calls.append(
                    callers.submit(client.import_revisions, "flood", 2 * number, map(admit, edits()))
                )
            print(Counter(type(call.exception() or call.result()).__name__ for call in calls))


def report():
    """Reads the lines of `vandalwatch score --json`, and prints what the platform has in their place."""
    lines = [json.loads(line) for line in sys.stdin]
    with Client() as client, ThreadPoolExecutor(4) as pool:

        def ask(line):
            if line["kind"] == "edit":
                return json_lines.edit_line(client.edit(line["wiki"], line["rev_id"]))
            return json_lines.user_line(replace(client.user(line["user"], line["wiki"]), events=()))

        print_json(pool.map(ask, (line for line in lines if line["kind"] != "group")))
        for each in {line["wiki"] for line in lines}:
            print_json(map(json_lines.group_line, client.groups(each)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
