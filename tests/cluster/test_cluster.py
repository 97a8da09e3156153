"""The life of one release on a real cluster. Each test goes on from the one before it."""

import json
import os
import re
import shlex
import subprocess
from base64 import b64decode
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest

from support.inputs import ROOT, write_jsonl
from support.kubernetes import NAME, Release, cluster_values, namespace, run, storage, until
from support.own_wiki import WIKI, own_wiki
from support.processes import COMMAND
from support.results import json_lines, roughly
from support.visiting import VISIT, VISITOR, put, start_visitor

IMAGE, STAND_IN = os.environ.get("VANDALWATCH_TEST_IMAGE"), os.environ.get("VANDALWATCH_TEST_STAND_IN")
HISTORY = os.environ.get("VANDALWATCH_TEST_HISTORY")
DATA = os.environ.get("VANDALWATCH_TEST_DATA")
DOUBLED = {"diffing": "DiffChanges", "labeling": "JudgeEdits", "scoring": "ScoreUsers"}
GATEWAY = f"deployment/{NAME}-gateway"
FETCH = """import httpx2, sys
reply = httpx2.get(sys.argv[1], headers={'authorization': f'Bearer {sys.argv[2]}'.strip()}, timeout=60)
print(reply.status_code, reply.text)"""
# The running platform writes to these all the time.
RESTLESS = "'replicas', 'followed_wikis', 'schedules'"


@pytest.fixture(scope="module")
def history():
    if HISTORY:
        return [Path(HISTORY)] if Path(HISTORY).exists() else list(map(Path, shlex.split(HISTORY)))
    if not DATA:
        pytest.fail("name an export of 20,000 revisions or more: make test-cluster HISTORY=FILE")
    return [Path(DATA, "histories", "small-wikis", f"{wiki}wiki.xml.zst") for wiki in ("jam", "pfl")]


@pytest.fixture(scope="module")
def values():
    with storage(IMAGE, volumes=4) as storage_class:
        yield cluster_values(IMAGE, STAND_IN, storage_class) | {
            "sources": ["http://visitor:8080/pellam/w/api.php"],
            "openScores": {"enabled": True},
        }


@pytest.fixture(scope="module")
def release(history, values):
    with namespace("restricted", Release) as made:
        yield made
        print(made.kubectl("get", "pods"), made.kubectl("get", "events", "--field-selector", "type=Warning"))


@pytest.fixture(scope="module")
def importing(release, history):
    """The import goes on from one test to the next. Small batches make it last."""
    paths = [put(release, path) for path in history]
    command = release.command(VISITOR, "vandalwatch", "import", *paths, "--json", "--batch-size", 4)
    with subprocess.Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, text=True) as process:
        yield process
        process.kill()


def ask(release, *arguments):
    return json_lines(release.execute(GATEWAY, "vandalwatch", *arguments, "--json"))


def stored_edits(release):
    return int(*release.sql("select count(*) from edits"))


def contents(release):
    """A digest of each table, once no work is left."""
    work = ("marked_users", "marked_wikis", "marked_edits", "replays", "jobs where finished_at is null")
    until(lambda: not release.sql(" union ".join(f"select 1 from {each}" for each in work)))
    tables = release.sql(
        f"select tablename from pg_tables where schemaname = 'public' and tablename not in ({RESTLESS})"
    )
    digest = "select '{0}', count(*), md5(string_agg(md5(t::text), '' order by md5(t::text))) from {0} t"
    return sorted(release.sql(" union all ".join(map(digest.format, tables))))


def follow_the_manual(release, heading, folder):
    """Runs the first block of commands under a heading of docs/backups.md."""
    manual = (ROOT / "docs" / "backups.md").read_text()
    script = re.search(rf"^## {heading}\n.*?^```sh\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)[1]
    if not (folder / "charts").exists():
        (folder / "charts").symlink_to(ROOT / "charts")
    wrappers = "".join(
        f'{tool}() {{ command {tool} -n {release.name} "$@"; }}\n' for tool in ("kubectl", "helm")
    )
    run("bash", "-euo", "pipefail", "-c", wrappers + script, cwd=folder)


def by_key(lines):
    """A group's id depends on how it came to be."""
    return {
        (line["kind"], line["wiki"], line.get("rev_id") or line.get("user") or tuple(line["users"])): line
        | {"id": ""}
        for line in lines
    }


def test_it_installs_into_a_restricted_namespace_and_passes_helm_test(release, values):
    release.create("Service", "visitor", spec={"selector": {"name": "visitor"}, "ports": [{"port": 8080}]})
    assert "It follows http://visitor" in release.install(values)
    assert "An insult scores" in release.helm("test", "--logs")
    statuses = [each for pod in release.pods().values() for each in pod["status"]["containerStatuses"]]
    assert {each["name"]: each["restartCount"] for each in statuses if each["restartCount"]} == {}


def test_it_follows_its_source_and_refuses_a_wrong_token(release):
    start_visitor(release, IMAGE)
    (alert,) = until(lambda: ask(release, "alerts", "--kind", "edit"))
    assert (alert["wiki"], alert["subject"], alert["backfill"]) == ("pellam", "1", False)
    with pytest.raises(AssertionError, match="the token is missing or wrong"):
        release.execute(VISITOR, "env", "VANDALWATCH_TOKEN=", "vandalwatch", "alerts")
    until(lambda: release.sql("select 1 from jobs where (kind, state) = ('retention', 'done')"))


def test_its_console_needs_a_token_and_its_open_port_gives_scores(release):
    def fetch(url, token=""):
        return release.execute(VISITOR, "python", "-c", FETCH, f"http://{NAME}-{url}", token)

    reader = b64decode(release.secrets()[f"{NAME}-tokens"]["reader"]).decode()
    assert [
        fetch(url)[:3] for url in ("gateway:8080/", "gateway:8080/v3/scores/pellam/1", "scores:8081/")
    ] == ["401", "401", "404"]
    assert "<mark" in fetch("gateway:8080/?kind=edit", reader)
    scores = json.loads(fetch("scores:8081/v3/scores/pellam?revids=1|999999")[3:])["pellam"]["scores"]
    assert scores["1"]["damaging"]["score"]["prediction"]
    assert scores["999999"]["damaging"]["error"]["type"] == "RevisionNotFound"


def test_new_replicas_take_load_from_callers_that_were_connected(release, importing):
    until(lambda: stored_edits(release) > 100)
    callers = release.pods("ingestion").keys()
    release.upgrade({"services": {service: {"replicas": 2} for service in DOUBLED}})
    release.settle()
    assert release.pods("ingestion").keys() == callers

    def calls():
        return {
            pod: release.metric(pod, "grpc_requests_total", method=method, code="OK")
            for service, method in DOUBLED.items()
            for pod in release.pods(service)
        }

    before = calls()
    release.execute(VISITOR, *VISIT, "submit", "livewiki", 1, 40)  # An import leaves its users to the sweep.
    after = calls()
    assert len(after) == 6
    assert all(after[pod] - before[pod] >= 15 for pod in after), (before, after)
    assert all(release.metric(pod, "scores_total") > 0 for pod in release.pods("scoring"))


def test_pods_are_deleted_during_the_import(release, importing):
    for component in ("diffing", "labeling", "scoring", "ingestion", "gateway", "postgresql"):
        how = ("--wait=false",) if component == "diffing" else ("--grace-period=1",)
        stored = stored_edits(release)
        release.kubectl("delete", "pod", min(release.pods(component)), *how)
        if component == "postgresql":
            release.kubectl("wait", f"pod/{NAME}-postgresql-0", "--for=create", "--timeout=60s")
            release.settle()
        until(lambda stored=stored: importing.poll() is not None or stored_edits(release) > stored + 100)
        assert importing.poll() is None, f"the import ended; is HISTORY too short? {importing.communicate()}"
    release.settle()


def test_an_upgrade_during_the_import_fails_no_call_and_keeps_the_secrets(release, importing):
    secrets, pods, stored = release.secrets(), release.pods().keys(), stored_edits(release)
    command = release.command(VISITOR, *VISIT, "call")
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE) as calling:
        release.upgrade({"settings": {"RETENTION_DAYS": 500}})
        release.settle()
        until(lambda: len(release.get("pods")) == len(release.pods()) + 1)  # The old ones are gone.
        called = json.loads(calling.communicate()[0])
    assert called["calls"] > 100
    assert called["errors"] == []
    assert stored_edits(release) > stored, "the import ended too soon; HISTORY must be longer"
    assert pods & release.pods().keys() == {f"{NAME}-{each}" for each in ("postgresql-0", "valkey-0", "test")}
    assert release.secrets() == secrets


def test_the_import_ends_with_the_verdicts_of_score(release, importing, history):
    out, err = importing.communicate()
    assert importing.returncode == 0, err
    (summary,) = json_lines(out)
    offline = run(*COMMAND, "score", "--json", *history)
    expected = by_key(json_lines(offline))
    found = by_key(json_lines(release.execute(VISITOR, *VISIT, "report", given=offline.encode())))
    assert summary["revisions"] == sum(kind == "edit" for kind, *_ in expected)
    assert found.keys() == expected.keys()
    for key, line in expected.items():
        assert found[key] == roughly(line)
    assert summary["edit_alerts"] == sum(
        line.get("alert", 0) for key, line in expected.items() if key[0] == "edit"
    )
    print(summary)


def test_every_replica_serves_the_models_that_retraining_promotes(release, tmp_path):
    # An invented wiki, as on a real one the candidate may rightly lose.
    release.execute(
        VISITOR, "vandalwatch", "import", put(release, write_jsonl(tmp_path / "own.jsonl", own_wiki(70)))
    )
    pods = release.pods().keys()
    (job,) = ask(release, "retrain", WIKI, "--wait")
    promoted = {each["name"]: each["candidate"] for each in job["outcomes"] if each["decision"] == "promoted"}
    assert promoted.keys() == {"edits", "users"}
    reports = json_lines(release.execute(VISITOR, *VISIT, "submit", WIKI, 10**6, 20))
    assert {(each["model"], each["user_model"]) for each in reports} == {
        (promoted["edits"], promoted["users"])
    }
    for service, model in (("scoring", "users"), ("labeling", "edits")):
        served = [
            release.metric(pod, "scores_total", version=promoted[model]) for pod in release.pods(service)
        ]
        assert len(served) == 2
        assert min(served) > 0
    assert release.pods().keys() == pods


def test_a_token_that_was_withdrawn_or_rotated_stays_so_through_a_rollback(release):
    def tokens():
        return {name: b64decode(each).decode() for name, each in release.secrets()[f"{NAME}-tokens"].items()}

    def works(token):
        command = release.command(VISITOR, "env", f"VANDALWATCH_TOKEN={token}", "vandalwatch", "sources")
        return subprocess.run(command, stdin=DEVNULL, capture_output=True).returncode == 0

    release.upgrade({"tokens": {"names": {"ann": "review", "ben": "read"}}})
    before = tokens()
    release.kubectl("patch", "secret", f"{NAME}-tokens", "--patch", '{"data": {"ben": null}}')
    release.upgrade({"tokens": {"names": {"ann": "none"}}})
    after = tokens()
    assert {name for name in before if before[name] != after.get(name)} == {"ann", "ben", "tokens.txt"}
    release.helm("rollback", "--wait")
    assert tokens() == after
    until(lambda: works(after["ben"]))
    assert [works(before[name]) for name in ("ann", "ben", "reader")] == [False, False, True]
    release.upgrade({"tokens": {"names": {"ann": "none", "ben": "none"}}})


def test_uninstalling_keeps_the_data_and_the_secrets(release, values):
    before, secrets = contents(release), release.secrets()
    release.uninstall()
    release.install(values)
    assert contents(release) == before
    assert release.secrets() == secrets
    assert "An insult scores" in release.helm("test", "--logs")


def test_a_backup_brings_everything_back_after_the_volumes_are_lost(release, values, tmp_path):
    before, alerts = contents(release), ask(release, "alerts")
    follow_the_manual(release, "Backing up", tmp_path)
    release.uninstall()
    release.kubectl("delete", "persistentvolumeclaims,secrets", "--all")
    release.install(values)
    assert ask(release, "alerts", "--wiki", WIKI) == []

    dump = (tmp_path / "vandalwatch.dump").read_bytes()
    release.kubectl("scale", f"deployment/{NAME}-diffing", "--replicas=2")  # It must not hold maintenance up.
    follow_the_manual(release, "Restoring", tmp_path)
    release.settle()
    assert contents(release) == before
    assert ask(release, "alerts") == alerts
    assert "An insult scores" in release.helm("test", "--logs")

    (tmp_path / "vandalwatch.dump").write_bytes(dump[: len(dump) // 2])
    with pytest.raises(AssertionError, match="pg_restore: error"):
        follow_the_manual(release, "Restoring", tmp_path)
    assert contents(release) == before


def test_the_database_starts_again_with_parameters_that_its_files_depend_on(release):
    release.upgrade({"postgresql": {"parameters": {"wal_level": "logical"}}})
    release.settle()
    release.sql("select pg_create_logical_replication_slot('subscriber', 'pgoutput')")
    release.kubectl("delete", "pod", f"{NAME}-postgresql-0")
    release.settle()
    assert release.sql("select slot_name, pg_drop_replication_slot(slot_name) from pg_replication_slots") == [
        "subscriber|"
    ]


def test_tls_can_be_turned_on_beside_the_other_options(release):
    ingress = {"enabled": True, "host": "vandalwatch.example.org", "className": "none"}
    release.upgrade({"tls": {"enabled": True}, "autoscaling": {"enabled": True}, "ingress": ingress})
    release.settle()
    until(lambda: len(release.get("pods")) == len(release.pods()) + 1)
    assert "An insult scores" in release.helm("test", "--logs")
    with pytest.raises(AssertionError, match="is not available"):
        release.execute(VISITOR, "vandalwatch", "alerts")
    assert release.sql(
        "select distinct ssl from pg_stat_ssl join pg_stat_activity using (pid) where client_port > 0"
    ) == ["t"]
    (job,) = ask(release, "retrain", WIKI, "--wait")
    assert job["state"] == "done"

    tls = release.secrets()[f"{NAME}-tls"]
    release.upgrade({})
    assert release.secrets()[f"{NAME}-tls"] == tls
    release.upgrade({"tls": {"extraHosts": ["patrol.example.org", "192.0.2.7"]}})
    assert {key for key, value in release.secrets()[f"{NAME}-tls"].items() if value == tls[key]} == {
        "ca.crt",
        "ca.key",
    }
