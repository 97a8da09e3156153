"""Heavy work in processes of their own, and light calls that share their transactions."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from operator import call, truediv

import psutil
import psycopg
import pytest

from support.inputs import busy_wiki, edit, write_jsonl
from support.processes import eventually
from support.results import assert_same_results
from vandalwatch.client import Client, InvalidInputError, UnavailableError
from vandalwatch.domain.errors import InternalError, SetupError
from vandalwatch.ingestion import gathering
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.gathering import Gathering
from vandalwatch.offline import score_revisions
from vandalwatch.runtime.pool import Pool, Tool
from vandalwatch.runtime.settings import Settings, split_address
from vandalwatch.targets import all_services

PROCESS_ID = Tool("process id", os.getpid)


def pool_processes():
    children = [each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE]
    return [each for each in children if "vandalwatch.runtime.pool" in each.cmdline()]


def test_a_process_loads_a_tool_once_survives_errors_and_ends_with_the_pool():
    with Pool(1) as pool:
        pid = pool.call(PROCESS_ID, int)
        assert pool.call(Tool(PROCESS_ID.name, dict), int) == pid != os.getpid()
        with pytest.raises(SetupError, match="HOST:PORT"):
            pool.call(Tool("address", partial(split_address, "nowhere")), int)
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            pool.call(PROCESS_ID, truediv, 0)
        assert pool.call(PROCESS_ID, int) == pid
    assert not psutil.pid_exists(pid)
    with pytest.raises(UnavailableError, match="shutting down"):
        pool.call(PROCESS_ID, int)


def test_a_killed_process_is_replaced_and_work_that_kills_two_is_given_up():
    with Pool(1) as pool:
        os.kill(first := pool.call(PROCESS_ID, int), signal.SIGKILL)
        assert pool.call(PROCESS_ID, int) != first
        with pytest.raises(InternalError, match="ended twice"):
            pool.call(PROCESS_ID, os.kill, signal.SIGKILL)
        assert pool.call(Tool("parent", partial(partial, os.getppid)), call) == os.getpid()


def test_score_prints_the_same_with_and_without_processes(cli, tmp_path, monkeypatch):
    path = write_jsonl(tmp_path / "edits.jsonl", [*busy_wiki(1, 300), edit(301, old_text=None)])
    alone = cli("score", path, "--json", "--explain", "--batch-size", 7)
    monkeypatch.setenv("VANDALWATCH_PROCESSES", "2")
    assert cli("score", path, "--json", "--explain", "--batch-size", 7) == alone
    assert (alone.status, alone.out.count('{"kind": "edit", "wiki"'), pool_processes()) == (0, 301, [])


def test_a_platform_with_processes_keeps_each_wikis_threshold_and_outlives_them(database_url, bundles):
    edits = busy_wiki(2, 200)
    with (
        all_services(Settings(database_url=database_url, processes=2)) as running,
        Client(running.address) as client,
        psycopg.connect(database_url, autocommit=True) as connection,
    ):
        version = bundles["edits"].version
        connection.execute("insert into goals values ('lax', 'edits', 'precision', 0.9, %s, 2)", [version])
        eventually(lambda: not client.score_edits([edit(wiki="lax")])[0].report.alert)
        mixed = client.score_edits(edit(wiki=wiki) for wiki in ("lax", "enwiki") * 30)
        assert [result.report.alert for result in mixed] == [False, True] * 30

        client.submit_edits(edits[:100])
        for process in pool_processes():
            process.kill()
        client.submit_edits(edits[100:])
        eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
        assert_same_results(client, database_url, score_revisions(map(admit, edits), bundles))


def test_a_light_edit_is_answered_while_a_heavy_one_waits_for_a_process(database_url):
    heavy = edit(2, new_text="Stone is hard. " * 140_000)
    with (
        all_services(Settings(database_url=database_url, processes=1)) as running,
        Client(running.address) as client,
        ThreadPoolExecutor() as callers,
    ):
        (process,) = pool_processes()
        process.suspend()
        try:
            waiting = callers.submit(client.submit_edits, [heavy])
            for number in range(3, 20):
                assert client.submit_edits([edit(number)])[0].report.alert
            assert not waiting.done()
        finally:
            process.resume()
        assert waiting.result()[0].report.verdict.edit_score is not None


def test_edits_that_many_callers_submit_at_once_give_the_results_of_offline_scoring(
    client, database_url, bundles
):
    edits = busy_wiki(4, 200)
    with ThreadPoolExecutor(12) as callers:
        answers = list(callers.map(lambda one: client.submit_edits([one, replace(one, rev_id=0)]), edits))
    assert [(good.report.info.rev_id, bool(bad.error)) for good, bad in answers] == [
        (one.rev_id, True) for one in edits
    ]
    assert all(good.report.user_score is not None for good, _ in answers if good.report.info.user)
    eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
    assert_same_results(client, database_url, score_revisions(map(admit, edits), bundles))


def gathered(calls, monkeypatch):
    """The batches that were worked on, and each call's future, when all came while a first was at work."""
    monkeypatch.setattr(gathering, "_PATIENCE_S", 600)
    batches, go_on = [], threading.Event()

    def doubled(items):
        batches.append(sorted(items))
        go_on.wait()
        if 13 in items:
            raise InvalidInputError("unlucky")
        return [2 * item for item in items]

    together = Gathering(doubled)
    with ThreadPoolExecutor(len(calls) + 1) as callers:
        callers.submit(together, [0])
        eventually(lambda: batches)
        futures = [callers.submit(together, items) for items in calls]
        eventually(lambda: together._next and len(together._next[0]) == len(calls))
        go_on.set()
    return batches[1:], futures


def test_calls_that_come_during_the_work_share_the_next_and_get_their_own_results(monkeypatch):
    batches, futures = gathered([[1, 2], [], [3], [4, 5]], monkeypatch)
    assert batches == [[1, 2, 3, 4, 5]]
    assert [future.result() for future in futures] == [[2, 4], [], [6], [8, 10]]


def test_a_bad_call_fails_alone(monkeypatch):
    _, (good, bad) = gathered([[1], [13]], monkeypatch)
    assert (good.result(), str(bad.exception())) == ([2], "unlucky")
