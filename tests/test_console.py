"""What the console's pages show, and what its verdicts do."""

from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest

from support.inputs import INSULTS, PAGE, START, VANDALISED, edit, export_xml, history, page_xml, revision_xml
from support.processes import eventually, metric
from support.web import http, page, texts
from vandalwatch.client import (
    AlertFilter,
    AlertKind,
    AlertStatus,
    Block,
    BlockAction,
    Facts,
    Hidden,
    Hiding,
    Review,
)
from vandalwatch.gateway.console import pages
from vandalwatch.runtime.settings import Settings
from vandalwatch.store import neighbours, reviews
from vandalwatch.targets import all_services
from vandalwatch.worker.history import read_history


@pytest.fixture
def web(platform):
    with http(platform.urls.console) as connected:
        yield connected


def listed(web, **query):
    return [int(each) for each in page(web.get("/", params=query)).xpath("//article/@data-alert")]


def judge(web, finding, **subject):
    return web.post("/verdict", params={"wiki": "enwiki", **subject}, data={"finding": finding})


def test_an_alert_shows_its_diff_its_suspect_words_its_reasons_and_links(client, web):
    report = client.submit_edits([edit(new_text=VANDALISED.replace("a stone", "a poop"))])[0].report
    (card,) = page(web.get("/?kind=edit")).xpath("//article")
    assert texts(card, ".//h3") == ["Before", "After"]
    assert texts(card, ".//del") == ["stone"]
    assert texts(card, ".//ins") == ["poop", INSULTS[2]]
    assert " ".join(texts(card, ".//mark")) == " ".join(word.text for word in report.verdict.words) != ""
    assert texts(card, ".//*[@class='after']/p")[0].endswith("is a poop bridge over the [[River Ansel]].")
    assert [each.lower() for each in texts(card, ".//*[@class='reasons']/li")] == [
        reason.text for reason in report.verdict.reasons
    ]
    assert card.xpath(".//a[@class='outside']/@href") == [
        "https://en.wikipedia.org/wiki/Special:Diff/1",
        "https://en.wikipedia.org/wiki/Special:Contributions/192.0.2.1",
    ]


def test_the_queue_is_riskiest_first_filtered_and_paged(client, web, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 3)
    client.submit_edits(
        edit(n, wiki=wiki, title=f"P{n}", user=f"Imp {wiki}", new_text=f"{PAGE} {insult}")
        for wiki in ("enwiki", "ours")
        for n, insult in enumerate(INSULTS, start=1)
    )
    for query in ({}, {"wiki": "ours"}, {"kind": "user"}, {"wiki": "ours", "kind": "edit"}):
        found, path = [], "/"
        while path:
            shown = page(web.get(path, params=query if path == "/" else None))
            found += map(int, shown.xpath("//article/@data-alert"))
            path = next(iter(shown.xpath("//a[@rel='next']/@href")), None)
        alerts = sorted(client.alerts(AlertFilter(**query)), key=lambda alert: (-alert.score, -alert.id))
        assert found == [alert.id for alert in alerts] != []
        assert texts(shown, "//*[@id='count']") == [str(len(alerts))]
    assert set(texts(shown, "//h3")) <= {"After", "Before"}
    assert texts(page(web.get("/", params=query | {"after": found[-1]})), "//main//h2") == [
        "The end of the list"
    ]


def test_a_verdict_carries_the_name_leaves_the_queue_feeds_retraining_and_can_be_taken_back(
    client, web, database
):
    client.submit_edits([edit(), edit(2, title="Other", reverted_at=START + timedelta(hours=1))])
    resolved, waiting = (alert.id for alert in client.alerts(AlertFilter(kind=AlertKind.EDIT)))
    assert (listed(web, kind="edit"), listed(web, kind="edit", view="resolved")) == ([waiting], [resolved])
    assert web.post("/sign-in", data={"name": " Zoë; می‌خواهم "}).status_code == 303
    assert texts(page(judge(web, "good", rev_id=1)), "//li/span") == ["Zoë; می‌خواهم: not vandalism"]
    judge(web, "vandalism", user="192.0.2.1")
    assert (listed(web), listed(web, kind="edit", view="reviewed")) == ([], [waiting])
    learnt = read_history(database, "enwiki", timedelta(0), lambda _: None)
    assert (learnt.reviewed_edits, learnt.reviewed_users) == ({1: False}, {"192.0.2.1": True})

    client.submit_reviews([Review(wiki="enwiki", rev_id=1, vandalism=True)])
    judge(web, "withdraw", rev_id=1)
    assert listed(web) == []
    client.submit_reviews([Review(wiki="enwiki", rev_id=1, vandalism=None)])
    assert listed(web) == [waiting]
    assert [a.subject for a in client.alerts(AlertFilter(reviewed=True))] == ["192.0.2.1"]


def test_a_verdict_holds_until_a_user_starts_again_or_a_group_gains_a_member(client, web, database):
    def waiting():
        eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
        alerts = client.alerts(AlertFilter(reviewed=False))
        return {(each.kind, each.episode) for each in alerts if each.subject in ("A", group.id)}

    def raid(number, user, **fields):
        client.submit_edits([edit(number, user=user, new_text=f"you all suck lol poop {number}", **fields)])

    for number, user in enumerate("AABB", start=1):
        raid(number, user)
    group = eventually(lambda: client.finish_import("none", ["enwiki"]) and next(client.groups(), None))
    assert waiting() == {("user", 1), ("group", 1)}
    judge(web, "good", user="A")
    judge(web, "good", group=group.id)
    raid(5, "A")
    assert waiting() == set()
    with database.transaction() as transaction:
        assert reviews.majorities(transaction, "enwiki", AlertKind.USER) == {"A": False}
    raid(6, "C")
    assert waiting() == {("group", 1)}
    for number in (7, 8):
        raid(number, "A", title="Later", timestamp=START + timedelta(days=200, minutes=number))
    assert waiting() == {("user", 2), ("group", 1)}
    # As the script undoes: with what the form held before.
    for form in page(web.get("/")).xpath("//form[@class='verdict']"):
        web.post(form.action, data={"finding": "vandalism"})
        web.post(form.action, data={"finding": form.get("data-finding"), "at": form.get("data-at")})
    assert waiting() == {("user", 2), ("group", 1)}
    with database.transaction() as transaction:
        assert reviews.majorities(transaction, "enwiki", AlertKind.USER) == {"A": False}


def test_two_browsers_with_no_name_have_a_vote_each(platform, client, web):
    client.submit_edits([edit()])
    with http(platform.urls.console) as other:
        for each, finding in ((web, "good"), (other, "vandalism"), (web, "good")):
            each.get("/")
            votes = texts(page(judge(each, finding, rev_id=1)), "//li/span")
    assert [vote.partition(": ")[2] for vote in votes] == ["vandalism", "not vandalism"]


def test_a_user_page_has_each_score_revert_and_block_and_the_aspects(client, web):
    client.submit_edits(history(("Ann", PAGE), ("Imp", VANDALISED), ("Ann", PAGE), ("Imp", "poop")))
    block = Block("Imp", BlockAction.BLOCK, START + timedelta(minutes=5), reason="Enough")
    client.submit_facts(Facts("enwiki", blocks=(block,)))
    shown, report = page(web.get("/user?name=Imp")), client.user("Imp", similar=1)
    heights = [float(each.rstrip("%")) for each in shown.xpath("//circle/@cy")]
    assert heights == pytest.approx([100 - 100 * each.user_score for each in report.events])
    assert shown.xpath("//circle/@class | //line[@class='block']/@class") == [
        "block",
        "edit",
        "revert",
        "edit",
    ]
    assert texts(shown, "//td[@class='blocked']") == ["Blocked until further notice: Enough"]
    weights = sorted((each.weight for each in report.explanation), reverse=True)
    assert texts(shown, "//*[@class='influence']/h3/span") == [f"{each:+.2f}" for each in weights]
    assert shown.xpath("//td/a[bdi='Ann']/@href") == ["/user?wiki=enwiki&name=Ann"]

    client.submit_edits([edit(wiki="ours", user="Imp")])
    assert texts(page(web.get("/user?name=Imp")), "//main//a") == ["enwiki", "ours"]


def test_among_many_users_a_twin_is_still_found(client, monkeypatch):
    monkeypatch.setattr(neighbours, "COMPARED_USERS", 2)
    habits = [(f"U{count}", count) for count in range(1, 9)] + [("V5", 5)]
    edits = [edit(n, user=name, title=f"Page {n % 2}") for name, count in habits for n in range(1, count + 1)]
    for wiki in ("enwiki", "ours"):
        client.submit_edits(replace(each, wiki=wiki, rev_id=n) for n, each in enumerate(edits, start=1))
    first, _ = client.user("U5", "ours", similar=9).similar
    assert (first.user, first.cosine) == ("V5", pytest.approx(1))


def test_a_group_page_has_its_members_pages_and_timeline(client, web):
    client.submit_edits(edit(n, user=user, new_text="") for n, user in ((1, "B"), (2, "A"), (5, "C")))
    eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
    (address,) = page(web.get("/groups")).xpath("//h2/a/@href")
    shown = page(web.get(address))
    assert texts(shown, "//*[@class='members']/li/div/a") == ["B", "A", "C"]
    assert shown.xpath("//circle[@class='shared']/@cx") == ["0.0%", "25.0%", "100.0%"]
    assert shown.xpath("//*[@class='titles']//@href") == ["https://en.wikipedia.org/wiki/Pellam_Bridge"]
    assert page(web.get("/user?name=A")).xpath("//p/a/@href") == [address]


def test_trying_an_edit_gives_the_apis_result_and_stores_nothing(client, web, database_url):
    (result,) = client.score_edits([edit(wiki="", title="", new_text=f"{PAGE}\nlol poop")], explain=True)
    typed = {"old_text": PAGE, "new_text": f"{PAGE}\nlol poop"}
    form = {name: text.replace("\n", "\r\n") for name, text in typed.items()}
    shown = page(web.post("/try", data=form | {"logged_out": "on"}))
    assert texts(shown, "//*[@id='result']//b") == [f"{min(result.report.verdict.edit_score, 0.99):.2f}"]
    assert texts(shown, "//*[@id='result']//*[@class='facts']/li")[0] == "+9 bytes"
    assert " ".join(texts(shown, "//mark")) == "lol poop"
    refused = page(web.post("/try", data={"old_text": "Same", "new_text": "Same"}), 400)
    assert texts(refused, "//textarea") == ["Same", "Same"]
    with psycopg.connect(database_url) as connection:
        assert not connection.execute("select from edits").rowcount


def test_a_tried_edit_is_in_its_wikis_language_unless_another_is_typed(client, web):
    client.submit_edits([edit(wiki="pellam", lang="fr")])

    def language(**form):
        shown = page(web.post("/try", data={"new_text": "Le pont.", **form}))
        return texts(shown, "//*[@id='result']//*[@class='facts']/li")[1].removeprefix("language ")

    assert [language(wiki="pellam"), language(wiki="pellam", lang="de"), language()] == ["fr", "de", "en"]


def test_what_the_wiki_hides_is_on_no_page(client, web):
    client.submit_edits(
        history(("Ann", PAGE), ("Secret Name", VANDALISED), ("Ann", PAGE), comment="secret note")
    )
    paths = ["/", "/?view=resolved", "/?keep=1", "/?keep=2", "/edit?wiki=enwiki&rev_id=2", "/user?name=Ann"]

    def shown():
        said = " ".join(page(web.get(path)).text_content() for path in [*paths, "/edit?wiki=enwiki&rev_id=3"])
        return [secret for secret in ("Secret Name", "stupid fat") if secret in said]

    assert shown() == ["Secret Name", "stupid fat"]
    client.submit_facts(Facts("enwiki", hidings=(Hiding(2, Hidden(True, True, True)),)))
    assert shown() == []
    (alert,) = client.alerts(AlertFilter(kind=AlertKind.USER, status=AlertStatus.WITHDRAWN))
    kept = page(web.get(f"/?keep={alert.id}"))
    assert (texts(kept, "//article//h2"), kept.xpath("//article//form")) == (
        ["An account whose name is hidden"],
        [],
    )


def test_links_follow_the_export_and_then_the_operator(platform, cli, web, tmp_path, database_url):
    def links(web):
        return page(web.get("/edit?wiki=mywiki&rev_id=1")).xpath("//a[@data-key='w']/@href")

    site = "<dbname>mywiki</dbname><base>https://wiki.example.org/index.php?title=Start</base>"
    (tmp_path / "export").write_text(export_xml(page_xml(revision_xml(1, PAGE)), siteinfo=site))
    assert cli("import", tmp_path / "export").status == 0
    assert links(web) == ["https://wiki.example.org/index.php?title=Special:Diff/1"]
    named = {"main_pages": "mywiki=http://inner:81/w/Start", "gateway_address": "127.0.0.1:0"}
    with all_services(Settings(database_url=database_url, **named)) as other, http(other.urls.console) as web:
        assert links(web) == ["http://inner:81/w/Special:Diff/1"]


def test_empty_pages_say_what_to_do_and_wrong_requests_what_is_wrong(platform, client, web):
    assert texts(page(web.get("/")), "//main//h2") == ["No edits yet"]
    assert texts(page(web.get("/groups")), "//main//h2") == ["No groups"]
    client.submit_edits([edit(new_text=None)])
    assert texts(page(web.get("/")), "//main//h2") == ["All clear"]
    assert "It has no score: the text" in web.get("/edit?wiki=enwiki&rev_id=1").text
    for path, status, cause in [
        ("/?kind=page", 400, "Kind: Input should be"),
        ("/?after=x", 400, "page token"),
        ("/?wiki=%00", 400, "cannot hold a value"),
        ("/edit?wiki=enwiki&rev_id=99999999999999999999", 400, "Rev_id"),
        ("/edit?wiki=enwiki&rev_id=2", 404, "is not stored"),
        ("/user?name=Nobody", 404, "No edit by"),
        ("/group?id=1", 404, "no such group"),
        ("/nowhere", 404, "Nothing matches"),
        ("/verdict", 405, "method"),
    ]:
        assert cause in texts(page(web.get(path), status), "//*[@id='cause']")[0]
    assert judge(web, "good", rev_id=2).status_code == 404
    assert judge(web, "good", rev_id=1, user="192.0.2.1").status_code == 400
    assert web.post("/verdict", content=b"\xff").status_code == 400
    assert web.post("/verdict", content=b"x" * 70_000).status_code == 413
    assert metric(platform.metrics_port, "http_requests_total", route="edit", code="404") == 1
