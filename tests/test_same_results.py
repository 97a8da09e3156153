"""However the same events are fed in, the platform ends with what offline scoring finds."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest

from support.inputs import INSULTS, PAGE, START, busy_wiki, edit, history, write_export, write_jsonl
from support.processes import eventually
from support.results import assert_same_edits, assert_same_results, json_lines, snapshot
from vandalwatch.client import AlertFilter, AlertKind
from vandalwatch.domain.verdicts import NO_TEXT
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch.offline import score_revisions
from vandalwatch.scoring import scorer


def finish(client, source="none"):
    return eventually(lambda: client.finish_import(source, ["enwiki"]).totals)


def shuffled_batches(edits, rng):
    """In any order, some twice, and some at first without their text or their author."""
    stubs = [
        replace(one, old_text=None, new_text=None, user=None) for one in rng.sample(edits, len(edits) // 10)
    ]
    feed = edits + stubs + rng.sample(edits, len(edits) // 10)
    rng.shuffle(feed)
    while feed:
        size = rng.choice([1, 3, 20, 60])
        yield feed[:size]
        feed = feed[size:]


def test_the_invented_wiki_has_everything_that_these_tests_compare(bundles):
    findings = score_revisions(map(admit, busy_wiki(0, 400)), bundles)
    assert {(report.alert, bool(report.revert)) for report in findings.edits} == {
        (a, b) for a in (0, 1) for b in (0, 1)
    }
    assert max(user.edits for user in findings.users) > 64
    assert any(user.first_alert_time for user in findings.users)
    assert findings.groups


@pytest.mark.parametrize("batch_size", [1, 7])
def test_offline_scores_do_not_depend_on_the_batch_size(bundles, batch_size):
    revisions = [admit(one) for one in busy_wiki(0, 150)]
    reports = {report.info.key: report for report in score_revisions(revisions, bundles, batch_size).edits}
    assert_same_edits(reports, score_revisions(revisions, bundles))


@pytest.mark.parametrize("seed", range(6))
def test_any_order_batching_repetition_and_concurrency(client, database_url, bundles, monkeypatch, seed):
    rng, edits = random.Random(seed), busy_wiki(seed, 400)
    monkeypatch.setattr(scorer, "CLAIM_EVENTS", [1000, 9][seed % 2])

    def feed(batch):
        if len(batch) == 20:
            client.import_revisions("mixed", 0, map(admit, batch))
        else:
            assert not any(result.error for result in client.submit_edits(batch))

    with ThreadPoolExecutor(1 + seed // 2) as feeders:
        list(feeders.map(feed, shuffled_batches(edits, rng)))
    finish(client, "mixed")
    assert_same_results(client, database_url, score_revisions(map(admit, edits), bundles))


@pytest.mark.parametrize("batch_size", [1, 13, 1000])
def test_importing_with_any_batch_size_and_again_changes_nothing(
    cli, client, database_url, bundles, tmp_path, batch_size
):
    path = write_export(tmp_path / "history.xml", busy_wiki(0, 200))
    assert json_lines(cli("import", path, "--batch-size", batch_size, "--json").out)[0]["new"] == 200
    assert_same_results(
        client, database_url, score_revisions(FileSource([path], pytest.fail).revisions(), bundles)
    )
    before = snapshot(database_url)
    assert cli("import", path).out.startswith("200 revisions with a stored verdict")
    assert snapshot(database_url) == before
    assert json_lines(cli("import", path, "--from-start", "--json").out)[0]["new"] == 0
    assert snapshot(database_url) | {"sources": ""} == before | {"sources": ""}


def test_a_late_revision_can_take_a_revert_back(client, database_url, bundles):
    steps = [("Ann", PAGE), *(("Imp", f"{PAGE} poop {'ha' * n}") for n in range(1, 17)), ("Ann", PAGE)]
    edits = history(*steps)
    client.submit_edits(edits[:5] + edits[6:])
    assert client.user("Imp").reverted_edits == 15
    client.submit_edits([edits[5]])
    assert client.user("Imp").reverted_edits == 0
    finish(client)
    assert_same_results(client, database_url, score_revisions(map(admit, edits), bundles))


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("second_part", [2, 3], ids=["from a repair", "from vandalism"])
def test_a_history_imported_in_parts_has_its_reverts_and_no_false_first_revision(
    cli, client, database_url, bundles, tmp_path, order, second_part
):
    edits = history(("Ann", PAGE), ("Imp", "poop"), ("Ann", PAGE), ("192.0.2.1", INSULTS[0]))
    parts = [
        write_export(tmp_path / "1.xml", edits[:second_part]),
        write_export(tmp_path / "2.xml", edits[second_part:]),
    ]
    for part in parts[::order]:
        assert cli("import", part).status == 0
    assert client.edit("enwiki", 2).revert.rev_id == 3
    seam = client.edit("enwiki", second_part + 1)
    assert (seam.verdict, seam.alert) == (NO_TEXT, False)
    cli("import", *parts)
    assert_same_results(
        client, database_url, score_revisions(FileSource(parts, pytest.fail).revisions(), bundles)
    )


def test_a_whole_history_replaces_the_score_of_a_revision_that_was_taken_for_the_first(
    cli, client, database_url, bundles, tmp_path
):
    edits = history(("Ann", PAGE), ("192.0.2.1", INSULTS[0]))
    cli("import", write_export(tmp_path / "end.xml", edits[1:]))
    cli("import", whole := write_export(tmp_path / "whole.xml", edits))
    assert_same_results(
        client, database_url, score_revisions(FileSource([whole], pytest.fail).revisions(), bundles)
    )
    (alert,) = client.alerts(AlertFilter(kind=AlertKind.EDIT))
    assert alert.score == alert.edit.verdict.edit_score


@pytest.mark.parametrize("command", ["score", "import"])
def test_two_wikis_with_one_id_are_a_problem_and_not_a_repeat(cli, platform, tmp_path, command):
    path = write_jsonl(tmp_path / "two.jsonl", [edit(1), edit(1, title="Other", timestamp=START)])
    status, _, err = cli(command, path)
    assert status == 1
    assert "revision 1 of enwiki is already another edit, so the one on 'Other' is left out" in err


def test_the_checkpoint_never_passes_an_uncommitted_batch_and_an_import_resumes_there(cli, client, tmp_path):
    edits = busy_wiki(1, 30)
    path = write_jsonl(tmp_path / "edits.jsonl", edits)
    source, revisions = FileSource([path], pytest.fail).fingerprint(), [admit(one) for one in edits]
    client.import_revisions(source, 20, revisions[20:25])
    assert client.checkpoint(source) == 0
    client.import_revisions(source, 0, revisions[:10])
    assert client.checkpoint(source) == 10
    (summary,) = json_lines(cli("import", path, "--json").out)
    assert (summary["revisions"], summary["new"], client.checkpoint(source)) == (30, 15, 30)


def test_a_late_event_rescores_only_the_windows_that_it_enters(client, database_url):
    client.submit_edits(
        edit(number, user="TidyBot", old_text=None) for number in range(1, 501) if number != 200
    )
    client.submit_edits([edit(200, user="TidyBot", old_text=None)])
    with psycopg.connect(database_url) as connection:
        rewritten = (
            "select rev_id from user_events where xmin = (select xmin from user_events where rev_id = 200)"
        )
        assert sorted(rev_id for (rev_id,) in connection.execute(rewritten)) == list(range(200, 264))


@pytest.mark.parametrize(
    ("user", "episodes"), [("Troll", [(2, 200), (1, 0)]), ("192.0.2.1", [(3, 200), (2, 30), (1, 0)])]
)
def test_a_user_flagged_again_after_a_long_pause_starts_a_new_episode(client, user, episodes):
    times = [START + timedelta(days=day, minutes=minute) for day in (0, 30, 200) for minute in range(6)]
    client.submit_edits(
        edit(number, user=user, timestamp=time, reverted_at=time + timedelta(seconds=10), new_text=None)
        for number, time in enumerate(times, start=1)
    )
    alerts = client.alerts(AlertFilter(kind=AlertKind.USER))
    assert [(alert.episode, (alert.timestamp - START).days) for alert in alerts] == episodes
