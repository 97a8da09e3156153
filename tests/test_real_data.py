"""Real Wikipedia histories and exports. These tests skip when the data is absent."""

import subprocess

import pytest

from support.processes import COMMAND, environment, six_services
from support.results import assert_same_results, json_lines, snapshot
from vandalwatch.client import Client
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch.offline import score_revisions


def findings_of(paths, bundles):
    return score_revisions(FileSource(paths, pytest.fail).revisions(), bundles)


def run_until_done(database_url, *arguments):
    command = [*COMMAND, "run", *arguments, "--until-done"]
    env = environment(database_url=database_url, gateway_address="127.0.0.1:0")
    return subprocess.check_output(command, env=env, text=True)


@pytest.mark.parametrize(
    ("name", "wiki", "revisions", "unscored"),
    [
        ("aawiki-20260101-pages-meta-history.xml.7z", "aawiki", 1307, 0),
        *(
            (f"article-pyrus{end}", "enwiki", 6, 0)
            for end in ("-utf16.xml", ".xml", ".xml.7z", ".xml.bz2", ".xml.gz", ".xml.xz")
        ),
        ("commons-multi-slot.xml", "commonswiki", 59, 0),
        ("enwiki-20140102.tiny.xml.gz", "enwiki", 106, 1),
        ("frwiki-two-pages.xml", "frwiki", 83, 0),
        ("pair-0.10.xml", "enwiki", 4, 0),
        ("simple-suppressed.xml", "simplewiki", 33, 7),
    ],
)
def test_exports_as_they_really_come(cli, data, name, wiki, revisions, unscored):
    status, out, err = cli("score", data / "export-formats" / name, "--json")
    edits = [line for line in json_lines(out) if line["kind"] == "edit"]
    assert (status, err, {line["wiki"] for line in edits}) == (0, "", {wiki})
    assert (len(edits), sum(line["edit_score"] is None for line in edits)) == (revisions, unscored)


def test_the_malformed_export_is_kept_up_to_its_fault(cli, platform, data):
    status, out, err = cli("import", data / "export-formats/malformed.bz2", "--json")
    assert (status, json_lines(out)[0]["new"]) == (1, 72)
    assert "malformed.bz2: line 3191: a <page> opens inside another <page>" in err


def test_run_stores_a_whole_history_once_and_its_alerts_were_nearly_all_reverted(
    data, client, database_url, bundles
):
    ethics = data / "histories/en-train/Ethics.xml.xz"
    assert ethics.name not in bundles["edits"].manifest.data
    assert "3,534 revisions with a stored verdict" in run_until_done(database_url, ethics)
    findings = findings_of([ethics], bundles)
    assert_same_results(client, database_url, findings)
    alerts = [report for report in findings.edits if report.alert]
    assert sum(report.revert is not None for report in alerts) > 0.85 * len(alerts) > 300

    before = snapshot(database_url)
    assert "0 new, 3,534 stored before" in run_until_done(database_url, ethics)
    assert snapshot(database_url) == before


def test_a_history_in_four_files_gives_the_same_results_every_way(
    data, client, database_url, new_database, bundles, tmp_path
):
    parts = sorted((data / "histories/en-train").glob("Rocket-*"))
    findings = findings_of(parts, bundles)
    assert [report.verdict.edit_score is not None for report in findings.edits] == [True] * 3843

    run_until_done(database_url, *reversed(parts), "--batch-size", "37")
    assert_same_results(client, database_url, findings)
    with (
        six_services(new_database(), tmp_path) as services,
        Client(services.addresses["gateway"]) as separate,
    ):
        subprocess.run(
            [*COMMAND, "import", *parts, "--batch-size", "1000"], env=services.environment, check=True
        )
        assert_same_results(separate, services.database_url, findings)
