"""The fault drill: revisions flow through separate processes while each is killed or frozen in turn.

A third of the pages come by import, a third by EventStreams and a third by polling. With
`python -m support.drill EXPORT...` it runs on the first 50,000 revisions of real exports.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import timedelta
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import psutil
import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from support.inputs import linked, write_jsonl
from support.processes import COMMAND, Services, eventually
from support.results import differences, results
from support.wikimedia import Cut, wikimedia
from vandalwatch.client import Client
from vandalwatch.ingestion.files.compression import unpacked
from vandalwatch.ingestion.files.export import read_export
from vandalwatch.runtime.settings import Settings
from vandalwatch.store.embedded import embedded_database
from vandalwatch.targets import SERVICES

WIKIS = IMPORTED, STREAMED, POLLED = "importedwiki", "streamedwiki", "polledwiki"
REPLICAS = ("ingestion", "ingestion 2")
FAULTS = (*(f"kill {name}" for name in (*SERVICES, REPLICAS[1])), "freeze ingestion 2", "kill PostgreSQL")


class Outcome(NamedTuple):
    results: dict
    changes: list  # Each change of an alert, in order.
    watched: list  # Those that the watcher got.
    notes: list


class Cluster:
    """PostgreSQL behind a link, so that it has the same URL after a restart."""

    def __init__(self, stack, folder):
        self._folder, self._running = folder, stack.enter_context(ExitStack())
        self._link = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))) / "sockets"
        self.start()

    def start(self):
        url = self._running.enter_context(embedded_database(self._folder, Settings().postgres_bin))
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(conninfo_to_dict(url)["host"])
        self.url = make_conninfo(url, host=str(self._link))

    def kill(self):
        server = psutil.Process(int((self._folder / "postgres/data/postmaster.pid").read_text().split()[0]))
        for process in (server, *server.children()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._running.close()

    def column(self, query):
        with psycopg.connect(self.url) as connection:
            return [row[0] for row in connection.execute(query)]


class Drill:
    def __init__(self, stack, folder, edits):
        folder.mkdir()
        self._folder, self._edits, self._notes = folder, edits, []
        self._outside, self._cluster = stack.enter_context(wikimedia()), Cluster(stack, folder)
        self._streamed, self._polled = self._outside.wiki(STREAMED), self._outside.wiki(POLLED)
        self._now = edits[0].timestamp
        self._polled.clock = lambda: self._now
        self._outside.script += [Cut(2_000_003)] * 1000
        sources = f"{STREAMED} {self._outside.api(self._polled)}"
        self._services = Services(stack, self._cluster.url, folder, sources=sources, **self._outside.settings)
        self._services.start(*SERVICES, REPLICAS[1])
        self._client = stack.enter_context(Client(self._services.addresses["gateway"]))
        eventually(lambda: all(state.position for state in self._client.sources()))

    def run(self, faults):
        """Each fault strikes while its own share of the revisions is on its way."""
        watched, began, size = [], time.monotonic(), -(-len(self._edits) // len(faults))
        changes = self._client.watch_alerts(cursor="0")
        threading.Thread(target=self._watch, args=(changes, watched), daemon=True).start()
        for number, fault in enumerate(faults):
            start, end = number * size, min((number + 1) * size, len(self._edits))
            with self._release(self._edits[start:end]) as importing:
                if fault:
                    stored = eventually(lambda start=start: (n := self._stored()) > start + size // 3 and n)
                    self._notes.append(f"{fault} at {stored:,} revisions: {self._strike(fault, end)}")
                eventually(lambda end=end: self._stored() >= end)
                assert importing.wait() == 0
        self._settle()
        self._notes.append(f"{self._stored():,} revisions in {time.monotonic() - began:.0f} s")
        changes = self._cluster.column(
            "select position::text from alert_changes order by alert_changes.position"
        )
        eventually(lambda: watched[-1:] == changes[-1:])
        return Outcome(
            {wiki: results(self._cluster.url, wiki) for wiki in WIKIS}, changes, watched, self._notes
        )

    def _release(self, edits):
        imported, before = [one for one in edits if one.wiki == IMPORTED], self._stored()
        path = write_jsonl(self._folder / f"{edits[0].rev_id}.jsonl", imported)
        command = [*COMMAND, "import", path, "--batch-size", str(min(len(imported) // 50 + 1, 200))]
        with (self._folder / "import").open("a") as log:
            importing = subprocess.Popen(command, env=self._services.environment, stdout=log, stderr=log)
        # An import that finds no platform at its start gives up, as it should.
        eventually(lambda: self._stored() > before or importing.poll() is not None)
        for one in (one for one in edits if one.wiki != IMPORTED):
            wiki = self._streamed if one.wiki == STREAMED else self._polled
            if wiki is self._streamed:
                self._outside.announce(wiki, one)
            else:
                wiki.save(one)
            if one.rev_id % 97 == 0:
                params = {
                    "type": "revision",
                    "ids": [one.parent_id or one.rev_id],
                    "nfield": 1 + one.rev_id % 7,
                }
                self._outside.log(wiki, "delete", "revision", one.timestamp, one.title, params)
            if one.rev_id % 31 == 0 and one.user:
                self._outside.log(
                    wiki, "block", "block", one.timestamp, f"User:{one.user}", {"duration": "1 day"}
                )
        self._now = edits[-1].timestamp
        return importing

    def _strike(self, fault, end):
        verb, _, name = fault.partition(" ")
        if name == "PostgreSQL":
            self._cluster.kill()
            time.sleep(1)
            self._cluster.start()
            return "restarted"
        process = self._services.processes[name]
        process.send_signal(signal.SIGSTOP if verb == "freeze" else signal.SIGKILL)
        if verb == "kill":
            process.wait()
            self._services.start(name)
            return "restarted"
        began = time.monotonic()
        self._await_takeover()
        took_s = time.monotonic() - began
        eventually(lambda: self._stored() >= end)
        process.send_signal(signal.SIGCONT)
        return f"the other replica had all sources after {took_s:.0f} s"

    def _await_takeover(self):
        eventually(lambda: self._services.metric(REPLICAS[0], "sources_held") == 2)

    def _settle(self):
        """Until each source has handed in its last entry, and nothing waits."""
        for wiki in (self._streamed, self._polled):
            self._outside.log(wiki, "block", "block", self._now + timedelta(days=999), "User:The end", {})
        eventually(
            lambda: (
                self._cluster.column("select count(*) from blocks where target_hash = hash_of('The end')")
                == [2]
            )
        )
        waiting = (
            "select 1 from marked_edits union select 1 from marked_users union select 1 from marked_wikis"
        )
        eventually(lambda: not self._cluster.column(waiting))

    def _stored(self):
        return self._cluster.column("select count(*) from edits")[0]

    @staticmethod
    def _watch(changes, watched):
        with closing(changes), suppress(ValueError):  # Raised when the client is closed.
            watched.extend(change.cursor for change in changes)


def spread(edits):
    """In order of time, with each page on one of the three wikis, and each edit on the last one's text."""
    texts, result = {}, []
    for one in linked(sorted(edits, key=lambda one: (one.timestamp, one.rev_id))):
        wiki = WIKIS[zlib.crc32(one.title.encode()) % 3]
        result.append(replace(one, wiki=wiki, lang="en", old_text=texts.get(one.title, "")))
        texts[one.title] = one.new_text
    return result


def compare(folder, edits):
    """What differs between an undisturbed run and one with every fault, and the outcome of each."""
    outcomes = []
    for name, faults in (("calm", [None] * len(FAULTS)), ("faulty", FAULTS)):
        with ExitStack() as stack:
            outcomes.append(Drill(stack, folder / name, edits).run(faults))
    calm, faulty = outcomes
    return (
        [(wiki, *each) for wiki in WIKIS for each in differences(calm.results[wiki], faulty.results[wiki])],
        calm,
        faulty,
    )


def _exported(path):
    with path.open("rb") as file, unpacked(file) as stream:
        yield from (each.edit for each in read_export(stream, print))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--revisions", type=int, default=50_000)
    arguments = parser.parse_args()
    found = islice(chain.from_iterable(map(_exported, arguments.exports)), arguments.revisions)
    # Numbered anew, as several wikis may be given.
    edits = spread(
        replace(one, rev_id=n, title=f"{one.title} ({one.wiki})") for n, one in enumerate(found, 1)
    )
    with tempfile.TemporaryDirectory() as folder:
        different, calm, faulty = compare(Path(folder), edits)
    print("Undisturbed:", *calm.notes, "With faults:", *faulty.notes, sep="\n")
    for table in calm.results[IMPORTED]:
        rows = sum(len(calm.results[wiki][table]) for wiki in WIKIS)
        print(f"{table}: {rows:,} rows, {sum(each[1] == table for each in different)} differences")
    print(*different[:20], sep="\n", end="\n" * bool(different))
    whole = faulty.watched == faulty.changes
    print(
        f"The watcher got {len(faulty.watched):,} of {len(faulty.changes):,} changes;",
        "each once and in order" if whole else "NOT each once and in order",
    )
    sys.exit(bool(different) or not whole)


if __name__ == "__main__":
    main()
