"""Retraining from end to end, on a Celery worker with PostgreSQL as its broker."""

import random
import sys
from dataclasses import replace

import psycopg
import pytest

from support.following import following
from support.inputs import write_jsonl
from support.own_wiki import WIKI, ended, feed, in_use, insult, own_wiki, variant
from support.processes import eventually
from support.results import json_lines
from vandalwatch.client import Decision, Goal, GoalKind, Review
from vandalwatch.domain.registry import Origin
from vandalwatch.store import registry

RUDE = "\nyou all suck lol poop"


@pytest.fixture
def client(database_url, monkeypatch):
    with following(database_url, with_worker=True) as connected:
        monkeypatch.setenv("VANDALWATCH_GATEWAY_ADDRESS", connected.address)
        yield connected


def verdict(client, **fields):
    return client.score_edits([insult(**fields)])[0].report.verdict


def test_a_wiki_learns_its_own_vandalism_and_a_rollback_stands_against_the_schedule(
    client, cli, bundles, database_url
):
    feed(client, own_wiki(70))
    assert not verdict(client).flagged
    outcome = cli("retrain", WIKI, "--wait", "--json")
    (job,) = json_lines(outcome.out)
    edits, users = job["outcomes"]
    assert (outcome.status, job["state"], edits["decision"], users["decision"]) == (
        0,
        "done",
        *["promoted"] * 2,
    )
    assert "edits: fitting the" in outcome.err
    assert eventually(lambda: client.metric("model_decisions_total", model="edits", decision="promoted")) == 1

    learnt = verdict(client)
    assert (learnt.flagged, learnt.model) == (True, edits["candidate"])
    assert max(learnt.words, key=lambda word: word.score).text == "zorblat"
    assert learnt.reasons
    assert not verdict(client, new_text="Venra.\nKara milen vendo toldo sumek.").flagged
    assert verdict(client, wiki="otherwiki").model == bundles["edits"].version
    assert in_use(client, "edits").trained_until < client.job(job["id"]).outcomes[0].comparison.since
    assert client.submit_edits([insult()])[0].report.user_model == users["candidate"]
    assert f"edits: promoted {edits['candidate']}: the candidate is better" in cli("models", "show", WIKI).out

    again = ended(client, client.retrain(WIKI))
    stale = "too little data: no new vandal edits to learn from, as the model knows this wiki until 20"
    assert any(each.reason.startswith(stale) for each in again.outcomes)

    assert cli("models", "rollback", WIKI, "--model", "edits").status == 0
    with psycopg.connect(database_url) as connection:
        connection.execute(
            "insert into jobs (kind, wiki, version, requested_by) values ('retrain', %s, '', '(schedule)')",
            [WIKI],
        )
    scheduled = ended(client, next(client.jobs(WIKI))).outcomes[0]
    assert (scheduled.decision, verdict(client).model) == (Decision.HELD, bundles["edits"].version)
    assert cli("models", "promote", WIKI, scheduled.candidate).status == 0
    assert verdict(client).model == scheduled.candidate


def test_a_candidate_trained_on_shuffled_labels_is_rejected(client, bundles):
    edits = own_wiki(70)
    feed(client, edits)
    truths = [one.user.startswith("Imp") for one in edits]
    shuffled = random.Random(0).sample(truths, len(truths))
    client.submit_reviews(
        Review(wiki=WIKI, rev_id=one.rev_id, vandalism=label)
        for one, label in zip(edits, shuffled, strict=True)
    )
    outcome = ended(client, client.retrain(WIKI)).outcomes[0]
    assert (outcome.decision, verdict(client).model) == (Decision.REJECTED, bundles["edits"].version)
    # Nor does it pass on the true labels.
    client.submit_reviews(Review(wiki=WIKI, rev_id=one.rev_id, vandalism=None) for one in edits)
    (outcome,) = ended(client, client.promote_model(WIKI, outcome.candidate)).outcomes
    assert (outcome.decision, verdict(client).model) == (Decision.REJECTED, bundles["edits"].version)


def test_the_schedule_retrains_once_and_too_little_data_keeps_the_model_and_says_why(database_url, bundles):
    with following(database_url, with_worker=True, retrain_hours=0.0003) as client:
        feed(client, own_wiki(8))
        job = ended(client, eventually(lambda: next(client.jobs(WIKI), None)))
        assert (job.requested_by, job.outcomes[0].decision) == ("(schedule)", Decision.TOO_LITTLE_DATA)
        assert "16 vandal edits are labelled; it takes 20 to learn from" in job.outcomes[0].reason
        assert in_use(client, "edits").version == bundles["edits"].version


@pytest.mark.parametrize(("origin", "replaced"), [(Origin.RETRAINED, True), (Origin.IMPORTED, False)])
def test_a_retrained_model_that_has_gone_stale_gives_way_to_the_default(
    client, database, bundles, origin, replaced
):
    edits = own_wiki(12)
    feed(client, [replace(e, new_text=e.new_text + RUDE) if e.user.startswith("Imp") else e for e in edits])
    client.submit_reviews(
        Review(wiki=WIKI, rev_id=e.rev_id, vandalism=e.user.startswith("Imp")) for e in edits
    )
    stale = variant(bundles["edits"], edit_slope=-1.0)
    with database.transaction() as transaction:
        registry.add(transaction, WIKI, stale, origin)
        registry.promote(transaction, WIKI, "edits", stale.version, "ops")
    reasons = [each.reason for each in ended(client, client.retrain(WIKI)).outcomes]
    assert any(reason.startswith("the default is now better") for reason in reasons) == replaced
    assert in_use(client, "edits").version == (bundles["edits"] if replaced else stale).version


def test_a_goal_sets_the_threshold_and_follows_the_wiki_to_its_next_model(client, cli, bundles):
    edits = own_wiki(40)
    feed(client, [replace(e, new_text=e.new_text + RUDE) if e.user.startswith("Imp") else e for e in edits])
    client.submit_reviews(
        Review(wiki=WIKI, rev_id=e.rev_id, vandalism=e.user.startswith("Imp")) for e in edits
    )
    (line,) = json_lines(cli("models", "goal", WIKI, "--false-alerts", "2%", "--json").out)
    result = line["goal"]["result"]
    assert line["threshold"] == result["threshold"] != bundles["edits"].manifest.parameters["threshold"]
    assert result["false_alert_rate"] <= 0.02
    stored = [client.edit(WIKI, e.rev_id).verdict.edit_score for e in edits if e.user.startswith("Imp")]
    assert result["recall"] == sum(score >= result["threshold"] for score in stored) / len(stored)

    def flags(wiki):
        sent = [replace(e, wiki=wiki, new_text=e.new_text + RUDE * (e.rev_id % 2)) for e in edits]
        return [
            (each.report.verdict.edit_score, each.report.verdict.flagged) for each in client.score_edits(sent)
        ]

    assert "90% precision for edits: the threshold" in cli("models", "goal", WIKI, "--precision", "90%").out
    threshold = in_use(client, "edits").threshold
    eventually(lambda: all(flagged == (score >= threshold) for score, flagged in flags(WIKI)))
    assert any(flagged != (score >= threshold) for score, flagged in flags("otherwiki"))
    refused = cli("models", "goal", WIKI, "--false-alerts", "0.01%")
    assert (refused.status, in_use(client, "edits").threshold) == (1, threshold)
    assert "it takes 30,000 good cases" in refused.err

    # The held-out third alone has too few good edits to show this goal.
    client.set_goal(WIKI, Goal(GoalKind.FALSE_ALERTS, 0.02))
    assert ended(client, client.retrain(WIKI)).outcomes[0].decision in (Decision.REJECTED, Decision.HELD)
    assert in_use(client, "edits").threshold == result["threshold"]

    other = client.import_model(WIKI, variant(bundles["edits"], edit_intercept=-3.0).archive)
    client.promote_model(WIKI, other.version, force=True)
    assert eventually(lambda: in_use(client, "edits").goal.result).threshold < result["threshold"]
    assert cli("models", "goal", WIKI, "--clear").status == 0
    assert in_use(client, "edits").threshold == other.threshold


def test_one_command_trains_every_model_with_nothing_of_the_shipped_ones(cli, tmp_path, monkeypatch, bundles):
    history = write_jsonl(tmp_path / "history.jsonl", own_wiki(50))
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    trained = cli("train", "all", history, "--out", tmp_path / "own", "--terms", "ours", "--json")
    assert (trained.status, {path.stem for path in (tmp_path / "own").iterdir()}) == (0, set(bundles))
    monkeypatch.setenv("VANDALWATCH_MODEL_DIR", str(tmp_path / "own"))
    later = write_jsonl(tmp_path / "later.jsonl", own_wiki(10, seed=1))
    lines = json_lines(cli("score", later, "--json").out)
    assert not {line["model"] for line in lines if "model" in line} & {
        each.version for each in bundles.values()
    }
    for kind, flagged in (("edit", "alert"), ("user", "first_alert_time")):
        alerted = {line["user"] for line in lines if line["kind"] == kind and line[flagged]}
        assert len(alerted ^ {f"Imp {number}" for number in range(10)}) <= 2
    assert "there is no tagger for 'en'" in cli("evaluate", "tagger", history).err
    few = cli("train", "all", write_jsonl(tmp_path / "few.jsonl", own_wiki(3)), "--out", tmp_path / "none")
    assert (few.status, "too little data" in few.err, list((tmp_path / "none").iterdir())) == (1, True, [])
