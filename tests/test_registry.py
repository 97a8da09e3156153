"""Importing, promoting, rolling back and exporting models while the platform serves."""

import ast
import io
import json
import pickle
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import pytest

from support.following import following
from support.inputs import busy_wiki, edit
from support.own_wiki import in_use, variant
from support.processes import COMMAND, environment, eventually
from support.results import assert_same_results, json_lines
from support.servers import needs_java, torchserve
from vandalwatch.client import (
    AlertFilter,
    AlertKind,
    InvalidInputError,
    NotFoundError,
    Review,
    UnavailableError,
)
from vandalwatch.domain.registry import Origin
from vandalwatch.ingestion.admission import admit
from vandalwatch.models.bundle import SHIPPED, Bundle, load_bundles
from vandalwatch.offline import score_revisions
from vandalwatch.scoring import scorer
from vandalwatch.scoring.archive import model_archive
from vandalwatch.store import models, registry, reviews


def store(database, bundle, wiki="enwiki", origin=Origin.IMPORTED):
    """Without the seconds that vetting takes."""
    with database.transaction() as transaction:
        registry.add(transaction, wiki, bundle, origin)
    return bundle.version


def settle(client):
    eventually(lambda: client.finish_import("none", ["enwiki"]).totals)


def test_import_promote_export_and_roll_back(client, cli, bundles, tmp_path):
    other = variant(bundles["edits"], threshold=0.99)
    (tmp_path / "any name.zip").write_bytes(other.archive)
    assert (
        cli("models", "import", "enwiki", tmp_path / "any name.zip").out
        == f"Stored {other.version} for enwiki.\n"
    )
    status, out, err = cli("models", "import", "enwiki", SHIPPED / "tagger-de.zip", tmp_path / "any name.zip")
    assert (status, other.version in out, "tagger-de.zip: a wiki has only" in err) == (1, True, True)
    assert in_use(client, "edits", "enwiki").version == bundles["edits"].version
    assert cli("models", "promote", "enwiki", other.version, "--force").status == 0
    mixed = [edit(1), edit(2, wiki="dewiki"), edit(3)]
    expected = [other.version, bundles["edits"].version, other.version]
    assert eventually(lambda: [each.report.verdict.model for each in client.score_edits(mixed)] == expected)
    listed = {
        (each["wiki"], each["version"], each["in_use"])
        for each in json_lines(cli("models", "list", "--json").out)
    }
    assert listed == {("", bundles[name].version, True) for name in ("edits", "users")} | {
        ("enwiki", other.version, True)
    }

    assert cli("models", "export", "enwiki", "--out", tmp_path / "out").status == 0
    assert load_bundles(tmp_path / "out") == bundles | {"edits": other}
    assert f"enwiki uses {bundles['edits'].version} again" in cli("models", "rollback", "enwiki").out
    assert "rolled back" in cli("models", "list", "enwiki").out
    assert "no promotion to roll back" in cli("models", "rollback", "enwiki").err
    assert "'dewiki' has no model" in cli("models", "promote", "dewiki", other.version, "--force").err


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_damaged_or_incompatible_bundle_is_refused_and_no_code_runs(client, bundles, tmp_path):
    edits, users = bundles["edits"], bundles["users"]
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("weights", bytes(257 * 2**20))
    cases = [
        (b"", "damaged, or not a model bundle"),
        (edits.archive[:-2000], "damaged, or not a model bundle"),
        (bomb.getvalue(), "unpacks to more than 256 MiB"),
        (bundles["tagger-de"].archive, "taggers go in VANDALWATCH_MODEL_DIR"),
        (
            Bundle.pack(users.manifest.model_copy(update={"features": "users-0"}), users.files).archive,
            "users-0",
        ),
        (
            variant(users, {"mlstm.safetensors": pickle.dumps(Payload(tmp_path / "ran"))}).archive,
            "is damaged",
        ),
        (variant(edits, {"trees.txt": edits.files["trees.txt"][:50_000]}).archive, "is damaged"),
        (variant(edits, {"words.crfsuite": edits.files["words.crfsuite"][:-999]}).archive, "is damaged"),
    ]
    for archive, message in cases:
        with pytest.raises(InvalidInputError, match=message):
            client.import_model("enwiki", archive)
    assert ({each.origin for each in client.models()}, list(tmp_path.iterdir())) == ({Origin.DEFAULT}, [])


def test_swapping_fails_no_request_and_every_verdict_names_its_models(client, database, bundles):
    others = {
        "edits": variant(bundles["edits"], edit_intercept=0.0),
        "users": variant(bundles["users"], offset=0.0),
    }
    stop, numbers = threading.Event(), count(1)

    def submit():
        reports = []
        while not stop.is_set():
            number = next(numbers)
            reports.append(
                client.submit_edits([edit(number, user=f"U{number}", title=f"P{number}")])[0].report
            )
        return reports

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(submit) for _ in range(2)]
        try:
            for bundle in others.values():
                client.promote_model("enwiki", store(database, bundle), force=True)
            for _ in others:
                client.rollback_model("enwiki")
        finally:
            stop.set()
        reports = [report for caller in callers for report in caller.result()]
    scores = {(report.verdict.model, round(report.verdict.edit_score, 5)) for report in reports}
    assert sorted(version for version, _ in scores) == sorted(
        each["edits"].version for each in (bundles, others)
    )
    assert {report.user_model for report in reports} == {each["users"].version for each in (bundles, others)}


def test_users_and_groups_move_to_a_new_user_model_by_replay(
    client, database, database_url, bundles, monkeypatch
):
    monkeypatch.setattr(scorer, "_REPLAY_EVENTS", 23)
    edits, other = busy_wiki(2, 200), variant(bundles["users"], offset=0.0)
    client.submit_edits([*edits[:150], edit(wiki="dewiki", user="Fremd")])
    settle(client)
    known = {alert.id for alert in client.alerts()}
    client.promote_model("enwiki", store(database, other), force=True)
    settle(client)
    raised = [alert for alert in client.alerts(AlertFilter(kind=AlertKind.USER)) if alert.id not in known]
    assert {alert.backfill for alert in raised} == {True}
    client.rollback_model("enwiki")
    client.promote_model("enwiki", other.version, force=True)
    client.submit_edits(edits[150:])
    settle(client)
    findings = score_revisions(map(admit, edits), bundles | {"users": other})
    assert_same_results(client, database_url, findings, "enwiki")
    assert client.user("Fremd").model == bundles["users"].version


def test_embeddings_of_two_versions_are_never_compared(client, database, bundles):
    client.submit_edits(edit(number, user=name) for number, name in enumerate(["Ann", "Ben", "Cy"], start=1))
    with database.transaction() as transaction:
        version = store(database, variant(bundles["users"], offset=0.0))
        registry.promote(transaction, "enwiki", "users", version, "ops")
        transaction.connection.execute("delete from replays")  # As if it had not come to these yet.
    client.submit_edits([edit(4, user="Ann"), edit(5, user="Dee")])
    assert [each.user for each in client.user("Ann", similar=9).similar] == ["Dee"]
    assert [each.user for each in client.user("Ben", similar=9).similar] == ["Cy"]


def test_old_candidates_go_and_what_a_rollback_needs_stays(database, bundles):
    variants = [variant(bundles["users"], seed=n).of_wiki("enwiki", edit().timestamp) for n in range(9)]
    imported = store(database, variants[0])
    promoted, *dropped = (store(database, each, origin=Origin.RETRAINED) for each in variants[1:])
    with database.transaction() as transaction:
        registry.promote(transaction, "enwiki", "users", promoted, "ops")
        for _ in range(2):  # Their bundles go in the second round.
            registry.prune(transaction)
        left = {
            each.version for each in registry.entries(transaction, "enwiki") if each.origin != Origin.DEFAULT
        }
        assert left == {imported, promoted, *dropped[2:]}
        with pytest.raises(NotFoundError):
            models.load(transaction, dropped[0])


def test_the_majority_of_reviewers_counts_and_a_wrong_review_stores_none(client, cli, database):
    def majorities(kind=AlertKind.EDIT):
        with database.transaction() as transaction:
            return reviews.majorities(transaction, "enwiki", kind)

    client.submit_edits([edit(1), edit(2)])
    assert cli("review", "enwiki", "vandalism", 1, 2, "--user", "192.0.2.1").out == "Stored 3 verdicts.\n"
    with database.transaction() as transaction:
        reviews.save(transaction, [Review(wiki="enwiki", rev_id=n, vandalism=False) for n in (1, 2)], "ann")
    assert cli("review", "enwiki", "withdraw", 2).status == 0
    assert (majorities(), majorities(AlertKind.USER)) == ({"1": None, "2": False}, {"192.0.2.1": True})
    assert "no revision 3 is stored for 'enwiki'" in cli("review", "enwiki", "good", 1, 3).err
    with pytest.raises(InvalidInputError, match="either a revision, a user or a group"):
        client.submit_reviews([Review(wiki="enwiki", vandalism=True)])
    assert majorities() == {"1": None, "2": False}


@needs_java
def test_torchserve_gives_the_same_scores(database_url, database, cli, bundles, tmp_path, monkeypatch):
    edits = busy_wiki(1, 200)
    with following(database_url) as client:
        monkeypatch.setenv("VANDALWATCH_GATEWAY_ADDRESS", client.address)
        assert cli("models", "export", "enwiki", "--out", tmp_path / "store").status == 0
    monkeypatch.setenv("VANDALWATCH_GATEWAY_ADDRESS", "127.0.0.1:0")
    with torchserve(tmp_path / "store", tmp_path) as (url, _):
        key = json.loads((tmp_path / "key_file.json").read_text())["inference"]["key"]
        with (
            following(database_url, torchserve_url=url, torchserve_token="wrong") as client,
            pytest.raises(UnavailableError, match=r"TorchServe at .* answers 400"),
        ):
            client.submit_edits(edits[:1])
        with following(database_url, torchserve_url=url, torchserve_token=key) as client:
            client.submit_edits(edits)
            settle(client)
            assert_same_results(client, database_url, score_revisions(map(admit, edits), bundles))
            assert client.metric("torchserve_misses_total") == 0
            # A version that it lacks runs in the service.
            version = store(database, variant(bundles["users"], offset=0.0), "dewiki")
            client.promote_model("dewiki", version, force=True)
            assert (
                client.submit_edits([replace(edits[0], wiki="dewiki", user="Fremd")])[0].report.user_model
                == version
            )
            assert client.metric("torchserve_misses_total") > 0


def test_the_archive_holds_only_python_that_torchserves_official_image_runs(bundles):
    with zipfile.ZipFile(io.BytesIO(model_archive(bundles["users"]))) as archive:
        code = "".join(archive.read(name).decode() for name in archive.namelist() if name.endswith(".py"))
    nodes = list(ast.walk(ast.parse(code, feature_version=(3, 9))))
    # What Python 3.9 parses, and then fails on: `zip(strict=True)` and `int | None`.
    assert not any(isinstance(node, ast.BitOr) or getattr(node, "arg", None) == "strict" for node in nodes)


@needs_java
def test_sync_has_torchserve_follow_promotions_and_rollbacks(database_url, database, bundles, tmp_path):
    (folder := tmp_path / "store").mkdir()
    default, own = bundles["users"].version, store(database, variant(bundles["users"], offset=0.0))
    with (
        torchserve(folder, tmp_path, "--disable-token-auth", "--enable-model-api") as (url, management),
        following(database_url, torchserve_url=url) as client,
        subprocess.Popen(
            [*COMMAND, "models", "sync", "--store", folder, "--management", management],
            env=environment(gateway_address=client.address),
            stderr=subprocess.PIPE,
            text=True,
        ) as sync,
    ):
        try:
            assert sync.stderr.readline() == f"Registered {default}.\n"
            client.promote_model("enwiki", own, force=True)
            assert sync.stderr.readline() == f"Registered {own}.\n"
            results = client.submit_edits([edit(), edit(wiki="dewiki")])
            assert [each.report.user_model for each in results] == [own, default]
            assert client.metric("torchserve_misses_total") == 0
            client.rollback_model("enwiki")
            assert sync.stderr.readline() == f"Unregistered {own}.\n"
            assert [path.stem for path in folder.iterdir()] == [default]
        finally:
            sync.terminate()
    assert sync.returncode == 0
