"""Following a real MediaWiki."""

import json
import os
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import oresapi
import pytest

from support import mediawiki as real
from support.following import following, stored_diffs, tables_holding
from support.inputs import INSULTS, PAGE, VANDALISED
from support.processes import COMMAND, environment, eventually
from support.results import json_lines
from support.web import http, page
from vandalwatch.client import AlertFilter, AlertKind, NotFoundError
from vandalwatch.domain.verdicts import SOUND_SCORE
from vandalwatch.ingestion.live import feed, intake, polling
from vandalwatch.ingestion.live.revisions import undone_id
from vandalwatch.runtime.logs import configure_logs

pytestmark = pytest.mark.skipif(
    not real.AVAILABLE and "VANDALWATCH_TEST_MEDIAWIKI" not in os.environ,
    reason="needs PHP and MediaWiki (see docs/development.md)",
)

TITLE, FAST = "Pellam Bridge", {"requests_per_minute": 60_000}
PRIVATE = "$wgGroupPermissions['*']['read'] = false;"


@pytest.fixture
def wiki(tmp_path, monkeypatch, request):
    monkeypatch.setattr(polling, "PAUSE_S", 0.1)
    (tmp_path / "wiki").mkdir()
    with real.mediawiki(tmp_path / "wiki", getattr(request, "param", "en")) as started:
        yield started


def statuses(client, kind):
    return {alert.subject: alert.status for alert in client.alerts(AlertFilter(kind=kind))}


def test_vandalism_is_alerted_and_a_rollback_a_block_and_a_hiding_each_have_their_effect(wiki, database_url):
    admin, ann, troll = map(wiki.person, ("Admin", "Ann", "Gravy King"))
    with following(database_url, wiki.url, **FAST) as client:
        changes = client.watch_alerts(AlertFilter(kind=AlertKind.EDIT))
        first = ann.edit(TITLE, PAGE)
        vandalism = troll.edit(TITLE, VANDALISED, summary="hehe gotcha")
        raised = next(change.alert for change in changes if change.alert.subject == str(vandalism))
        assert (raised.wiki, raised.status, raised.backfill) == ("pellam", "open", False)
        assert " ".join(word.text for word in raised.edit.verdict.words) == INSULTS[2]
        assert client.edit("pellam", first).verdict.size_change == len(PAGE)

        rollback = admin.do("rollback", title=TITLE, user="Gravy King", summary="No")["revid"]
        resolved = next(changes).alert
        assert (resolved.id, resolved.status) == (raised.id, "resolved")
        assert (resolved.edit.revert.user, resolved.edit.revert.rev_id) == ("Admin", rollback)
        eventually(lambda: statuses(client, AlertKind.USER) == {"Gravy King": "open"})
        editor = eventually(lambda: client.user("Gravy King").editor)
        assert (editor.edit_count, editor.registered_at <= raised.timestamp) == (1, True)

        admin.do("block", user="Gravy King", expiry="31 hours", reason="Vandalism only")
        eventually(lambda: statuses(client, AlertKind.USER) == {"Gravy King": "resolved"})
        admin.do("unblock", user="Gravy King")
        block, unblock = eventually(lambda: len(blocks := client.user("Gravy King").blocks) == 2 and blocks)
        assert (block.action, block.reason, unblock.action) == ("block", "Vandalism only", "unblock")
        assert abs(block.until - block.timestamp - timedelta(hours=31)) <= timedelta(seconds=1)

        assert tables_holding(database_url, "idiot") == {"diffs"}
        admin.hide(vandalism)
        admin.do("revisiondelete", type="logging", ids=block.log_id, hide="comment")
        hidden = client.await_edit("pellam", vandalism, lambda report: report.text_hidden)
        assert (hidden.info.user, hidden.verdict.edit_score) == (None, raised.score)
        assert (tables_holding(database_url, "idiot"), stored_diffs(database_url)) == (set(), {1, first})
        assert tables_holding(database_url, "gotcha") == set()
        eventually(lambda: not tables_holding(database_url, "Gravy"))
        eventually(lambda: not tables_holding(database_url, "Vandalism only"))


@pytest.mark.parametrize("wiki", ["de"], indirect=True)
def test_every_kind_of_revert_is_found_across_a_move_and_in_the_wikis_own_language(wiki, database_url):
    admin, ann, anyone = map(wiki.person, ("Admin", "Ann", None))
    spoilt = PAGE.replace("1902", f"1902 {INSULTS[0]}")
    with following(database_url, wiki.url, **FAST) as client:
        ann.edit("Diskussion:Brücke", PAGE)
        by_hand = anyone.edit("Diskussion:Brücke", VANDALISED)
        admin.do("move", to="Diskussion:Fähre", **{"from": "Diskussion:Brücke"})
        repair = ann.edit("Diskussion:Fähre", PAGE)
        report = client.await_edit("pellam", by_hand, lambda report: report.revert and report.moved_to)
        assert (report.revert.rev_id, report.moved_to) == (repair, "Diskussion:Fähre")
        assert (report.info.lang, report.info.namespace, report.info.user) == ("de", 1, "127.0.0.1")

        undone = anyone.edit("Diskussion:Fähre", spoilt)
        kept = ann.edit("Diskussion:Fähre", spoilt.replace("stone", "granite"))
        undo = ann.edit("Diskussion:Fähre", undo=undone)
        assert client.await_edit("pellam", undone, lambda report: report.revert).revert.rev_id == undo
        assert client.edit("pellam", kept).revert is None

        standing = anyone.edit("Fluss", INSULTS[1])
        trusted = admin.edit("Ufer", INSULTS[1])
        report = client.await_edit("pellam", trusted)
        assert (report.verdict.flagged, report.alert) == (True, False)
        assert statuses(client, AlertKind.EDIT)[str(standing)] == "open"
        admin.do("delete", title="Fluss")
        assert client.await_edit("pellam", standing, lambda report: report.deleted_at).text_hidden
        assert statuses(client, AlertKind.EDIT)[str(standing)] == "resolved"
        eventually(lambda: statuses(client, AlertKind.USER) == {"127.0.0.1": "open"})
        admin.do("block", user="127.0.0.0/24", expiry="infinite", anononly=1)
        eventually(lambda: statuses(client, AlertKind.USER) == {"127.0.0.1": "resolved"})


def test_the_undone_revision_is_found_in_the_comment_of_every_language():
    files = list((real.HOME / "languages/i18n").glob("*.json"))
    offered = {
        text
        for path in files
        for key, text in json.loads(path.read_text()).items()
        if key in ("undo-summary", "undo-summary-anon") and "$1" in text
    }
    assert len(offered) > 100
    for name in ("Troll99", "192.0.2.7", "2001:DB8:0:0:0:0:0:12", "~2026-12345-67"):
        comments = (text.replace("$1", "4711").replace("$2", name) for text in offered)
        assert [comment for comment in comments if undone_id(comment) != 4711] == []


def test_a_private_wiki_is_read_with_a_bot_password_which_no_log_tells(wiki, database_url, capfd):
    admin, troll = map(wiki.person, ("Admin", "Troll"))
    wiki.configure(PRIVATE)
    line = wiki.bot_password("basic,highvolume,viewdeleted")
    troll.edit(TITLE, PAGE)
    hidden = troll.edit(TITLE, VANDALISED, summary="gotcha")
    troll.edit(TITLE, PAGE)
    admin.hide(hidden, suppress="yes")
    configure_logs("debug")
    try:
        for passwords, problem in [("", "is private"), (f"{line[:-1]}9", "refuses the bot password")]:
            with following(database_url, wiki.url, bot_passwords=passwords, **FAST) as client:
                assert problem in client.await_source(lambda state: state.problem).problem
        with following(database_url, wiki.url, bot_passwords=line, **FAST) as client:
            # The login is shown the hidden values, together with their flags.
            assert client.await_edit("pellam", hidden, lambda report: report.text_hidden).info.user is None
            assert tables_holding(database_url, "gotcha") == tables_holding(database_url, "idiot") == set()
            wiki.configure(f"{PRIVATE} $wgCookiePrefix = 'logs_everyone_out';")
            assert client.await_edit("pellam", wiki.person("Troll").edit("Ferry", INSULTS[0])).alert
    finally:
        logged = capfd.readouterr().err
        configure_logs("error")
    assert "refuses the bot password" in logged
    assert real.BOT_PASSWORD[:-1] not in logged
    assert "_session" not in logged


def test_hidings_that_no_public_log_tells_of_are_found(wiki, database_url, monkeypatch):
    monkeypatch.setattr(feed, "RECHECK_PAUSE_S", 0.2)
    monkeypatch.setattr(intake, "_SETTLED", timedelta(0))
    admin, ann, troll, imp = map(wiki.person, ("Admin", "Ann", "Troll", "Rude Name"))
    with following(database_url, wiki.url, **FAST) as client:
        client.await_source(lambda state: state.position)
        ann.edit(TITLE, PAGE)
        suppressed = troll.edit(TITLE, VANDALISED)
        ann.edit(TITLE, PAGE)
        gone = troll.edit("Ferry", INSULTS[1])
        client.await_edit("pellam", imp.edit("River", PAGE))
        assert tables_holding(database_url, "hahaha")

        admin.hide(suppressed, "content", suppress="yes")
        admin.do("block", user="Rude Name", expiry="infinite", hidename=1)
        wiki.configure("$wgLogRestrictions['delete'] = 'suppressionlog';")  # As when a page is suppressed.
        admin.do("delete", title="Ferry")
        for text in ("idiot", "Rude Name", "hahaha"):
            eventually(lambda text=text: not tables_holding(database_url, text))
        assert client.edit("pellam", gone).deleted_at is None
        with pytest.raises(NotFoundError):
            client.user("Rude Name")


def test_names_that_are_hidden_on_a_deleted_page_or_by_a_block_go_at_once(wiki, database_url, monkeypatch):
    monkeypatch.setattr(feed, "RECHECK_PAUSE_S", 3600)
    admin, troll, imp = map(wiki.person, ("Admin", "Troll", "Rude Name"))
    line = wiki.bot_password("basic,viewdeleted,viewrestrictedlogs")
    with following(database_url, wiki.url, bot_passwords=line, **FAST) as client:
        deleted = client.await_edit("pellam", troll.edit("Ferry", INSULTS[1])).info
        client.await_edit("pellam", imp.edit("River", INSULTS[0]))
        admin.do("move", to="Barge", noredirect=1, **{"from": "Ferry"})
        admin.do("delete", title="Barge")
        admin.do(
            "revisiondelete",
            type="archive",
            target="Barge",
            ids=f"{deleted.timestamp:%Y%m%d%H%M%S}",
            hide="user",
        )
        admin.do("block", user="Rude Name", expiry="infinite")
        eventually(lambda: client.user("Rude Name").blocks)
        admin.do("block", user="Rude Name", expiry="infinite", hidename=1, reblock=1)
        for name in ("Troll", "Rude Name"):
            eventually(lambda name=name: not tables_holding(database_url, name))


def test_a_revision_too_large_for_a_reply_fails_alone_and_can_be_retried(wiki, database_url):
    ann = wiki.person("Ann")
    before, large, after = (ann.edit(f"Page {n}", PAGE * size) for n, size in enumerate((40, 400, 40)))
    wiki.configure("$wgAPIMaxResultSize = 15000;")
    with following(database_url, wiki.url, **FAST) as client:
        for rev_id in (before, after):
            client.await_edit("pellam", rev_id)
        assert "has no room for it in a reply" in client.edit("pellam", large).verdict.unscored_reason
        assert client.await_source(lambda state: state.waiting).waiting == 1
        wiki.configure("")
        assert client.retry_edits("pellam") <= 1
        assert client.await_edit("pellam", large).verdict.size_change == 400 * len(PAGE)


def test_nothing_is_lost_over_a_stop_even_if_recent_changes_have_expired(wiki, database_url, monkeypatch):
    ann = wiki.person("Ann")
    with following(database_url, wiki.url, **FAST) as client:
        client.await_edit("pellam", ann.edit(TITLE, PAGE))
    missed = [ann.edit(TITLE, f"{PAGE} Repaired in {year}.") for year in range(1900, 1905)]
    wiki.maintain("sql", "--query", "delete from recentchanges")
    monkeypatch.setattr(polling, "_SURELY_KEPT", timedelta(0))
    monkeypatch.setattr(polling, "_ROWS", 2)
    with following(database_url, wiki.url, **FAST) as client:
        assert [client.await_edit("pellam", rev_id).info.title for rev_id in missed] == [TITLE] * 5


def test_an_export_joins_the_followed_wiki_and_brings_nothing_hidden_back(wiki, database_url, tmp_path):
    admin, ann, troll = map(wiki.person, ("Admin", "Ann", "Troll"))
    ann.edit(TITLE, PAGE)
    vandalism = troll.edit(TITLE, VANDALISED)
    ann.edit(TITLE, PAGE)
    (tmp_path / "before.xml").write_bytes(wiki.maintain("dumpBackup", "--full", "--quiet"))
    admin.hide(vandalism)
    with following(database_url, wiki.url, **FAST) as client:
        assert client.await_edit("pellam", vandalism, lambda report: report.text_hidden).verdict.model == ""
        command = [*COMMAND, "import", tmp_path / "before.xml", "--json"]
        imported = subprocess.run(
            command, env=environment(gateway_address=client.address), capture_output=True
        )
        assert json_lines(imported.stdout)[0]["wikis"] == ["pellam"]
        assert client.edit("pellam", vandalism).alert
        assert tables_holding(database_url, "idiot") == tables_holding(database_url, "Troll") == set()


def test_the_address_is_all_that_run_needs(wiki, tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = environment(data_dir=tmp_path / "data")
    with subprocess.Popen([*COMMAND, "run", wiki.url, "--json"], env=env, **pipes) as process:
        try:
            assert any(line.startswith(f"Following pellam at {wiki.url}") for line in process.stderr)
            rev_id = wiki.person().edit(TITLE, INSULTS[0])
            alert = json.loads(process.stdout.readline())
            assert (alert["subject"], alert["new"], alert["user"]) == (str(rev_id), True, "127.0.0.1")
            process.send_signal(signal.SIGINT)
            _, err = process.communicate()
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in err) == (0, False)

    page = wiki.url.replace("api.php", "index.php")
    mistaken = subprocess.run([*COMMAND, "run", page], env=env, **pipes)
    assert mistaken.returncode == 1
    assert "api.php" in mistaken.stderr.splitlines()[-1]


def leave_unseen(admin, monkeypatch):
    """Following will begin after all that has happened so far."""
    monkeypatch.setattr(polling, "_FAR_OVERLAP", timedelta(0))
    monkeypatch.setattr(polling, "_OVERLAP", timedelta(0))
    last = datetime.fromisoformat(admin.ask(list="recentchanges")["recentchanges"][0]["timestamp"])
    eventually(lambda: datetime.now(UTC) > last + timedelta(seconds=2))


def test_a_fetched_revert_is_a_repair_only_if_what_it_restores_was_in_good_standing(
    wiki, database_url, monkeypatch
):
    admin, stranger = wiki.person("Admin"), wiki.person()
    admin.edit(TITLE, PAGE), stranger.edit(TITLE, VANDALISED)
    rollback = admin.do("rollback", title=TITLE, user="127.0.0.1")["revid"]
    reinstated = stranger.edit(TITLE, undo=rollback, summary="")
    admin.edit("Insults", VANDALISED), admin.edit("Insults", PAGE)
    repair = stranger.edit("Insults", VANDALISED)
    leave_unseen(admin, monkeypatch)
    with following(database_url, wiki.url, **FAST) as client, http(client.urls.console) as web:
        client.await_source(lambda state: state.wiki)
        scores = web.get(f"/v3/scores/pellam?revids={reinstated}|{repair}").json()["pellam"]["scores"]
        blamed, spared = (each["damaging"]["score"]["probability"]["true"] for each in scores.values())
        assert (blamed > 0.5, spared, stored_diffs(database_url)) == (True, SOUND_SCORE, set())


@pytest.mark.parametrize("private", [False, True])
def test_oresapi_gets_scores_of_old_revisions_and_the_consoles_links_lead_to_the_wiki(
    wiki, database_url, monkeypatch, private
):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    admin, troll = wiki.person("Admin"), wiki.person("Gravy King")
    first, vandalism = admin.edit(TITLE, PAGE), troll.edit(TITLE, VANDALISED)
    rollback = admin.do("rollback", title=TITLE, user="Gravy King")["revid"]
    hidden, after, gone = troll.edit(TITLE, "poop"), admin.edit(TITLE, PAGE), troll.edit("Junk", "lol")
    admin.hide(hidden)
    admin.do("delete", title="Junk")
    passwords = wiki.bot_password("basic,viewdeleted") if private else ""
    wiki.configure(PRIVATE * private)
    leave_unseen(admin, monkeypatch)
    settings = {"bot_passwords": passwords, "open_scores_address": "127.0.0.1:0", **FAST}
    with following(database_url, wiki.url, **settings) as client, http(client.urls.console) as web:
        client.await_source(lambda state: state.wiki)
        session = oresapi.Session(client.urls.open_scores, user_agent="tests", batch_size=4)
        answers = session.score(
            "pellam", ["damaging", "goodfaith"], [first, vandalism, rollback, hidden, after, gone, 99]
        )
        assert [
            tuple(
                each["error"]["type"] if "error" in each else each["score"]["prediction"]
                for each in answer.values()
            )
            for answer in answers
        ] == [
            (False, True),
            (True, False),
            (False, True),
            *[("TextDeleted",) * 2] * 2,
            *[("RevisionNotFound",) * 2] * 2,
        ]
        with pytest.raises(NotFoundError):
            client.edit("pellam", vandalism)

        fresh = troll.edit(TITLE, VANDALISED)
        body = json.dumps({"rev_id": fresh, "lang": ""})
        reply = web.post("/v1/models/revertrisk-language-agnostic:predict", content=body).json()
        score = client.await_edit("pellam", fresh).verdict.edit_score
        assert reply["output"]["probabilities"]["true"] == pytest.approx(min(score, 0.97))
        wiki.configure("")
        links = page(web.get(f"/edit?wiki=pellam&rev_id={fresh}")).xpath("//a[@class='outside']/@href")
        diff, contributions = (web.get(link, follow_redirects=True).text for link in links)
        assert ("stupid" in diff, "Difference between" in diff, f"oldid={fresh}" in contributions) == (
            True,
        ) * 3
