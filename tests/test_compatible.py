"""The routes of Lift Wing and ORES."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import httpx2
import psycopg
import pytest
from grpc import StatusCode

from support.following import following
from support.inputs import PAGE, VANDALISED, edit, history, linked
from support.own_wiki import WIKI, ended, feed, own_wiki, variant
from support.processes import eventually
from support.wikimedia import Answer, wikimedia
from vandalwatch.client import Facts, Hidden, Hiding, Review
from vandalwatch.domain.errors import UnavailableError
from vandalwatch.domain.goals import Step, Tradeoff
from vandalwatch.domain.verdicts import SOUND_SCORE
from vandalwatch.gateway.compatible.thresholds import thresholds
from vandalwatch.ingestion.live.web import Pacer
from vandalwatch.runtime.statuses import code_of

RISK = "/v1/models/revertrisk-language-agnostic:predict"
SOUND = PAGE.replace("1902", "1902 (see [[Toll road]])")
STORY = linked(history(("Ann", PAGE), ("192.0.2.1", VANDALISED), ("Ann", PAGE), ("Ann", SOUND)))


@contextmanager
def serving(database_url, *sources, **settings):
    with (
        following(database_url, *sources, open_scores_address="127.0.0.1:0", **settings) as client,
        httpx2.Client(base_url=client.urls.open_scores, trust_env=False, timeout=60) as web,
    ):
        yield client, web


@pytest.fixture
def stored(database_url):
    with serving(database_url) as (client, web):
        client.submit_edits(STORY)
        yield client, web


@pytest.fixture
def outside():
    with wikimedia() as started:
        yield started


@pytest.fixture
def followed(database_url, outside):
    """Its stream has told of no edit."""
    wiki = outside.wiki("enwiki")
    for one in STORY:
        wiki.save(one)
    with serving(database_url, "enwiki", **outside.settings) as (client, web):
        client.await_source(lambda state: state.wiki)
        yield client, web, wiki


def ask(web, path=RISK, **body):
    """With no content type, as Automoderator does."""
    return web.post(path, content=json.dumps(body))


def risk(web, rev_id, lang="en"):
    return ask(web, rev_id=rev_id, lang=lang).json()["output"]["probabilities"]["true"]


def outcomes(web, *rev_ids):
    reply = web.get(
        "/v3/scores/enwiki/", params={"models": "damaging", "revids": "|".join(map(str, rev_ids))}
    )
    found = (each["damaging"] for each in reply.json()["enwiki"]["scores"].values())
    return [
        each["error"]["type"] if "error" in each else each["score"]["probability"]["true"] for each in found
    ]


def test_each_route_answers_in_its_own_shape(stored, bundles):
    client, web = stored
    score, version = client.edit("enwiki", 4).verdict.edit_score, bundles["edits"].version
    for name in ("revertrisk-language-agnostic", "revertrisk-multilingual"):
        assert ask(web, f"/v1/models/{name}:predict", rev_id="4", lang="en").json() == {
            "model_name": name,
            "model_version": version,
            "wiki_db": "enwiki",
            "revision_id": 4,
            "output": {"prediction": False, "probabilities": {"true": score, "false": 1 - score}},
        }
    good = {
        "score": {
            "prediction": True,
            "probability": pytest.approx({"true": 1 - score, "false": score}, abs=1e-3),
        }
    }
    document = {
        "enwiki": {"models": {"goodfaith": {"version": version}}, "scores": {"4": {"goodfaith": good}}}
    }
    assert ask(web, "/v1/models/enwiki-goodfaith:predict", rev_id=4).json() == document
    assert ask(web, "/enwiki/v1/models/goodfaith:predict", rev_id=4).json() == document
    for end in ("", "/"):
        for path in (
            f"{end}?models=goodfaith&revids=4&precache=1",
            f"/4{end}?models=goodfaith",
            f"/4/goodfaith{end}",
        ):
            assert web.get(f"/v3/scores/enwiki{path}").json() == document
    everything = web.get("/v3/scores/enwiki/2").json()["enwiki"]["scores"]["2"]
    assert {name: each["score"]["prediction"] for name, each in everything.items()} == {
        "damaging": True,
        "goodfaith": False,
        "reverted": True,
    }
    assert web.get("/v3/scores/enwiki/").json() == {
        "enwiki": {"models": {n: {"version": version} for n in everything}}
    }


def test_a_bad_revision_fails_alone_and_in_the_form_that_its_client_knows(stored):
    client, web = stored
    client.submit_edits([edit(5, title="Bare", new_text=None)])
    client.submit_facts(Facts("enwiki", hidings=(Hiding(2, Hidden(text=True)),)))
    assert outcomes(web, 2, 4, 5, 6) == [
        "TextDeleted",
        risk(web, 4),
        "UnexpectedContentType",
        "RevisionNotFound",
    ]
    batch = ask(web, instances=[{"rev_id": rev_id, "lang": "en"} for rev_id in (6, 4, 2)]).json()
    assert [each["revision_id"] for each in batch["predictions"]] == [4]
    assert [each.split()[-1] for each in batch["errors"]] == ["revision_missing", "revision_info_deleted"]
    missing = ask(web, rev_id=6, lang="en")
    assert (missing.status_code, missing.json()["detail"].split()[-1]) == (422, "revision_missing")
    missing = ask(web, "/v1/models/enwiki-damaging:predict", rev_id=6)
    assert (missing.status_code, missing.json()["error"][:30]) == (400, "The MW API does not have any i")


def test_a_wrong_request_is_told_what_is_wrong(stored):
    client, web = stored
    for answer, status, cause in [
        (web.post(RISK, content=b"\xff{"), 400, "Invalid JSON"),
        (web.post(RISK, content=b"[" * 60_000), 400, "Invalid JSON"),
        (web.post(RISK, content=b" " * 70_000), 413, "limit"),
        (ask(web, lang="en"), 400, "rev_id"),
        (ask(web, rev_id=1), 400, "lang is required"),
        (ask(web, rev_id=2**63, lang="en"), 400, "rev_id"),
        (ask(web, rev_id=True, lang="en"), 400, "rev_id"),
        (ask(web, rev_id=1, lang="de"), 400, "no wiki here fits"),
        (ask(web, instances=[{"rev_id": 1, "lang": "en"}] * 21), 400, "at most 20"),
        (ask(web, instances=[{"rev_id": 1, "lang": lang} for lang in ("en", "de")]), 400, "the same"),
        (ask(web, "/v1/models/enwiki-articlequality:predict", rev_id=1), 404, "no model"),
        (ask(web, "/v1/models/damaging:predict", rev_id=1), 404, "no wiki"),
        (ask(web, "/v1/models/dewiki-damaging:predict", rev_id=1), 404, "no wiki"),
    ]:
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    for path, status in [
        ("enwiki/x", 400),
        ("enwiki?revids=" + "|".join(map(str, range(51))), 400),
        ("en%00/1", 400),
        ("dewiki/", 404),
        ("enwiki/1/wp10", 404),
    ]:
        answer = web.get(f"/v3/scores/{path}")
        assert (answer.status_code, answer.json()["error"].keys()) == (status, {"code", "message"})
    assert web.get(f"{client.urls.console}/v3/scores/").json()["error"]["code"] == "not found"


def test_a_lang_names_one_wiki_or_none_and_the_url_can_name_any(stored):
    client, web = stored

    def wiki(lang, prefix=""):
        return ask(web, prefix + RISK, rev_id=1, lang=lang).json().get("wiki_db")

    client.submit_edits(edit(wiki=name) for name in ("pellam", "my_wiki", "zh_min_nanwiki"))
    assert [*map(wiki, ["", "my_", "zh-min-nan", "en"])] == ["pellam", "my_wiki", "zh_min_nanwiki", "enwiki"]
    client.submit_edits(edit(wiki=name) for name in ("wikidb", "enwikibooks"))
    assert [wiki(""), wiki("en"), wiki("", "/wikidb"), wiki("en", "/enwiki")] == [
        None,
        None,
        "wikidb",
        "enwiki",
    ]


def test_an_unseen_revision_is_fetched_scores_as_if_stored_and_is_not_stored(followed, outside, database_url):
    client, web, _ = followed
    fetched = outcomes(web, 1, 2, 3, 4)
    assert len([each for each in outside.asked("enwiki") if "revids" in each.fields]) == 1
    assert [risk(web, rev_id) for rev_id in (1, 2, 3, 4)] == pytest.approx(fetched)
    with psycopg.connect(database_url) as connection:
        assert not connection.execute("select from edits").rowcount
    client.submit_edits(STORY)
    asked = len(outside.asked("enwiki"))
    assert outcomes(web, 1, 2, 3, 4) == pytest.approx(fetched)
    assert len(outside.asked("enwiki")) == asked


def test_a_repair_is_not_blamed_for_what_it_restores(stored):
    client, web = stored
    edits = history(("Ann", VANDALISED), ("Imp", PAGE), ("192.0.2.5", VANDALISED), wiki="dewiki")
    assert client.submit_edits(edits)[2].report.verdict.edit_score > 0.5
    assert risk(web, 3, "de") == SOUND_SCORE


def test_what_the_wiki_lacks_hides_or_fails_on_has_its_own_error(followed):
    _, web, wiki = followed
    wiki.save(replace(STORY[1], new_text=None))
    wiki.save(edit(6, parent_id=5))
    wiki.fatal.add(7)
    *errors, score = outcomes(web, 2, 3, 5, 6, 7, 4)
    assert errors == ["TextDeleted", "TextDeleted", "RevisionNotFound", "RevisionNotFound", "TimeoutError"]
    assert score < 0.5
    assert ask(web, rev_id=6, lang="en").json()["detail"].endswith(" parent_revision_missing")


def test_a_wiki_that_is_down_is_left_alone_and_its_stored_revisions_are_answered(followed, outside):
    client, web, wiki = followed
    client.submit_edits(STORY[:1])
    wiki.outage = Answer(503, headers=[("Retry-After", "600")])
    answers = [ask(web, rev_id=2, lang="en") for _ in range(5)]
    assert {(each.status_code, "127.0.0.1" in each.text) for each in answers} == {(503, False)}
    assert outcomes(web, 1, 2) == [risk(web, 1), "TimeoutError"]
    assert len(outside.asked("enwiki")) == 1


def test_a_fetch_that_a_drain_cuts_short_may_be_tried_again():
    draining = threading.Event()
    draining.set()
    with pytest.raises(UnavailableError) as stopped, Pacer(60).turn(draining):
        pass
    assert code_of(stopped.value) is StatusCode.UNAVAILABLE


def test_callers_at_the_same_moment_share_their_requests_to_the_wiki(database_url, outside):
    wiki = outside.wiki("enwiki")
    for one in linked(edit(n, title=f"Page {n}", new_text="poop " * n) for n in range(1, 9)):
        wiki.save(one)
    with serving(database_url, "enwiki", **outside.settings | {"requests_per_minute": 60}) as (client, web):
        client.await_source(lambda state: state.wiki)
        with ThreadPoolExecutor(8) as callers:
            scores = list(callers.map(lambda rev_id: risk(web, rev_id), range(1, 9)))
        assert len([each for each in outside.asked("enwiki") if "revids" in each.fields]) <= 4
        assert scores == pytest.approx(outcomes(web, *range(1, 9)))


def test_a_caller_who_asks_too_often_is_told_to_wait(database_url):
    with serving(database_url, score_requests_per_minute=3) as (client, web):
        client.submit_edits(STORY)
        answers = [web.get("/v3/scores/enwiki/1") for _ in range(3)] + [ask(web, rev_id=1, lang="en")]
        assert [each.status_code for each in answers] == [200, 200, 200, 429]
        assert 0 < int(answers[-1].headers["retry-after"]) <= 60
        other = httpx2.Client(transport=httpx2.HTTPTransport(local_address="127.0.0.2"))
        assert other.get(f"{web.base_url}/v3/scores/enwiki/1").status_code == 200


@pytest.mark.parametrize(
    ("right", "wrong", "lifted"),
    [(0, 0, False), (149, 0, False), (150, 0, True), (221, 1, False), (222, 1, True), (975, 25, False)],
)
def test_the_cap_needs_its_precision_at_the_lower_bound(right, wrong, lifted):
    measured = Tradeoff(vandalism=1000, good=9000, steps=(), above_cap=Step(0.97, right, wrong))
    assert measured.cap.lifted == lifted


def test_a_wikis_labels_lift_the_cap_for_that_wiki_and_model_and_can_bring_it_back(
    database_url, bundles, cli, monkeypatch
):
    edits = own_wiki(80)
    rude = [
        replace(e, user=f"198.51.100.{e.user[4:]}", new_text=f"{e.new_text}\nyou all suck lol poop FUCK YOU")
        for e in edits
        if e.user.startswith("Imp")
    ]
    with serving(database_url, with_worker=True) as (client, web):

        def measure(reviews):
            client.submit_reviews(Review(wiki=WIKI, rev_id=rev_id, vandalism=bad) for rev_id, bad in reviews)
            with psycopg.connect(database_url) as connection:
                job = "insert into jobs (kind, wiki, version, requested_by) values ('measure', %s, '', 'ann')"
                connection.execute(job, [WIKI])
            assert ended(client, next(client.jobs(WIKI))).outcomes[0].decision == "measured"

        feed(client, [*rude, *(e for e in edits if not e.user.startswith("Imp"))])
        client.submit_edits([replace(rude[0], wiki="enwiki")])
        first = rude[0].rev_id
        assert (risk(web, first, "tol"), outcomes(web, first)) == (0.97, [0.97])
        faith = web.get(f"/v3/scores/{WIKI}/{first}/goodfaith").json()[WIKI]["scores"][str(first)]
        assert faith["goodfaith"]["score"]["probability"]["false"] == pytest.approx(0.97)

        measure(
            [*((e.rev_id, False) for e in edits if e.user.startswith("W")), *((e.rev_id, True) for e in rude)]
        )
        assert risk(web, first, "tol") == min(client.edit(WIKI, first).verdict.edit_score, 0.999) > 0.975
        assert risk(web, first) == 0.97
        formula = 'statistics.thresholds.true."maximum recall @ precision >= 0.9"'
        reply = web.get(f"/v3/scores/{WIKI}/", params={"models": "damaging", "model_info": formula}).json()
        assert reply[WIKI]["models"]["damaging"]["statistics"]["thresholds"]["true"][0]["recall"] == 1

        other = client.import_model(WIKI, variant(bundles["edits"], threshold=0.5).archive)
        client.promote_model(WIKI, other.version, force=True)
        client.submit_edits([replace(rude[0], rev_id=10**6, title="New")])
        assert (risk(web, 10**6, "tol"), risk(web, first, "tol") > 0.975) == (0.97, True)
        client.rollback_model(WIKI)
        eventually(lambda: all(job.ended for job in client.jobs(WIKI)))
        measure((e.rev_id, False) for e in rude[:2])
        assert risk(web, first, "tol") == 0.97
        monkeypatch.setenv("VANDALWATCH_GATEWAY_ADDRESS", client.address)
        assert "capped at 0.97: 158 of the 160 labelled edits above it" in cli("models", "show", WIKI).out


def test_threshold_formulas_are_answered_from_the_wikis_labels_or_with_null():
    steps = Step(0.99, 20, 0), Step(0.9, 50, 5), Step(0.5, 80, 20), Step(0.1, 99, 301)
    measured = Tradeoff(vandalism=100, good=900, steps=steps)

    def threshold(outcome, formula, damaging=True, measured=measured):
        (found,) = thresholds([f'statistics.thresholds.{outcome}."{formula}"'], damaging, measured)[outcome]
        return found and found["threshold"]

    assert threshold("true", "maximum recall @ precision >= 0.9") == 0.9
    assert threshold("true", "maximum filter_rate @ recall >= 0.8") == 0.5
    assert threshold("false", "maximum recall @ precision >= 0.995") == 1 - 0.1
    assert threshold("false", "maximum recall @ precision >= 0.6", damaging=False) == 0.5
    assert threshold("true", "maximum recall @ precision >= 0.95") is None  # No score gets past the cap.
    assert threshold("true", "maximum luck @ precision >= 0.5") is None
    assert threshold("true", "maximum recall @ precision >= 0.5", measured=None) is None
