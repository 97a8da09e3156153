"""Naming sources, polling them, and sharing them among replicas."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.following import following
from support.inputs import edit, linked
from support.processes import eventually
from support.wikimedia import Answer, wikimedia
from vandalwatch.domain.errors import SetupError
from vandalwatch.domain.following import Source
from vandalwatch.ingestion.live import feed, polling
from vandalwatch.ingestion.live.roster import shares
from vandalwatch.runtime.settings import load_settings

URL = "https://wiki.example.org/w/api.php"
FAST = {"requests_per_minute": 600_000}


@pytest.fixture
def outside(monkeypatch):
    monkeypatch.setattr(polling, "PAUSE_S", 0.05)
    with wikimedia() as started:
        yield started


def new_page(rev_id, age_s=0):
    when = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=age_s)
    return replace(linked([edit(rev_id, title=f"Page {rev_id}", timestamp=when)])[0], page_id=rev_id)


def test_sources_are_read_as_operators_write_them(monkeypatch):
    monkeypatch.setenv(
        "VANDALWATCH_SOURCES", f"enwiki, be_x_oldwiki\n{URL}?action=help enwiki ours=http://Wiki:8080/api.php"
    )
    monkeypatch.setenv("VANDALWATCH_BOT_PASSWORDS", f"\r\n{URL}  Ann Lee@watch hunter2\r\n")
    settings = load_settings()
    assert settings.sources == (
        Source("enwiki", "enwiki"),
        Source("be_x_oldwiki", "be_x_oldwiki"),
        Source(URL, None),
        Source("http://wiki:8080/api.php", "ours"),
    )
    assert settings.bot_passwords[URL].user == "Ann Lee@watch"
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("sources", "wiki.example.org", "a Wikimedia wiki's id, such as enwiki, or the URL"),
        ("sources", "file:///etc/secret", "must be of the form https://"),
        ("sources", "https://wiki.example.org:secret/api.php", "must be of the form https://"),
        ("sources", "https://ann:secret@wiki.example.org/api.php", "must hold no login"),
        ("sources", f"enwiki enwiki={URL}", "two sources have enwiki"),
        ("bot_passwords", "Ann@watch secret", "each line must be `URL USER@BOT PASSWORD`"),
        ("bot_passwords", f"{URL} A@b secret {URL}2 C@d secret", "for one wiki"),
        ("stream_url", "https://ann:secret@stream.example.org", "with no login"),
        ("contact", "me", "e-mail address or a URL"),
        ("contact", "me@example.org\nX-Other: 1", "e-mail address or a URL"),
    ],
)
def test_a_wrong_setting_is_explained_and_not_quoted(name, value, message):
    with pytest.raises(SetupError, match=message) as refusal:
        load_settings(**{name: value})
    assert "secret" not in str(refusal.value)


def test_only_wikimedia_needs_a_contact():
    load_settings(sources=URL).require_contact()
    with pytest.raises(SetupError, match="VANDALWATCH_CONTACT"):
        load_settings(sources="https://de.wikipedia.org/w/api.php").require_contact()


def test_polling_pages_through_a_backlog_and_finds_rows_that_come_late(outside, database_url, monkeypatch):
    monkeypatch.setattr(polling, "_ROWS", 7)
    monkeypatch.setattr(polling, "_FAR_PAUSE_S", 0.5)
    wiki = outside.wiki("pellam-mw_")
    for rev_id in range(10, 40):
        wiki.save(new_page(rev_id, 100 - rev_id))
    wiki.changes[5]["title"] = None
    with following(database_url, outside.api(wiki), **FAST) as client:
        client.await_edit("pellam", 39)
        wiki.script += [Answer(200, "<html>"), Answer(200, "{}"), Answer(502)]
        for rev_id, age_s in ((2, 10), (1, 400)):
            wiki.save(new_page(rev_id, age_s))
            wiki.changes.sort(key=lambda row: row["timestamp"])
            client.await_edit("pellam", rev_id)
        assert client.metric("edits_stored_total", wiki="pellam", origin="live") == 31
        assert client.metric("source_items_skipped_total") == 1
    asked = [
        request.fields["revids"]
        for request in outside.requests
        if "content" in request.fields.get("rvprop", "")
    ]
    assert "|".join(asked).split("|").count("39") == 1


def test_a_wiki_that_keeps_its_list_of_users_from_us_is_followed_all_the_same(outside, database_url):
    wiki = outside.wiki("pellam")
    answer, denied = wiki.answer, Answer(200, '{"error": {"code": "permissiondenied"}}')
    wiki.answer = lambda fields: denied if "ususers" in fields else answer(fields)
    wiki.save(replace(new_page(1), user="Troll", new_text="you all suck lol"))
    with following(database_url, outside.api(wiki), **FAST) as client:
        assert client.await_edit("pellam", 1).alert
        assert client.user("Troll").editor is None


@pytest.mark.parametrize("hours", [2, -2])
def test_no_edit_is_lost_to_a_clock_that_is_wrong_for_a_while(outside, database_url, hours):
    wiki = outside.wiki("pellam")
    with following(database_url, outside.api(wiki), **FAST) as client:
        client.await_source(lambda state: state.position)
        for rev_id, offset in enumerate((hours, 0), start=1):
            wiki.clock = lambda offset=offset: datetime.now(UTC) + timedelta(hours=offset)
            asked = len(outside.requests)
            eventually(lambda asked=asked: len(outside.requests) > asked + 3)
            wiki.save(new_page(rev_id, -3600 * offset))
            wiki.changes.sort(key=lambda row: row["timestamp"])
            assert client.await_edit("pellam", rev_id)


def test_a_wiki_that_is_too_slow_for_a_full_batch_is_asked_for_less(outside, database_url, monkeypatch):
    monkeypatch.setattr(feed, "SILENCE_S", 0.5)
    wiki = outside.wiki("pellam")
    answer = wiki.answer

    def slowly(fields):
        if fields.get("revids", "").count("|") > 2:
            outside.closed.wait()
        return answer(fields)

    wiki.answer = slowly
    for rev_id in range(1, 9):
        wiki.save(new_page(rev_id))
    with following(database_url, outside.api(wiki), **FAST) as client:
        assert all(client.await_edit("pellam", rev_id) for rev_id in range(1, 9))


def test_being_asked_to_wait_is_no_problem_but_edits_with_the_ids_of_others_are(outside, database_url):
    wiki = outside.wiki("pellam")
    wiki.script += [Answer(200, '{"error": {"code": "maxlag"}}', [("Retry-After", "0.5")])] * 2
    with following(database_url, outside.api(wiki), **FAST) as client:
        assert client.await_source(lambda state: state.position or state.problem).problem == ""
        client.submit_edits([edit(1, wiki="pellam")])
        wiki.save(new_page(1))
        assert "NEW_ID=URL" in client.await_source(lambda state: state.problem).problem


def test_two_wikis_with_one_id_are_kept_apart_and_a_wiki_that_moves_keeps_its_place(outside, database_url):
    first, second = outside.wiki("my_wiki", "a"), outside.wiki("my_wiki", "b")
    with following(database_url, outside.api(first), **FAST) as client:
        client.await_source(lambda state: state.position)
    second.save(new_page(1))
    with following(database_url, outside.api(second), **FAST) as client:
        assert (
            f"write the source as my_wiki={outside.api(second)}"
            in client.await_source(lambda it: it.problem, 1).problem
        )
        assert not client.sources()[0].active
    with following(
        database_url, f"my_wiki={outside.api(second)}", f"other={outside.api(first)}", **FAST
    ) as client:
        client.await_edit("my_wiki", 1)
        assert eventually(lambda: [state.wiki for state in client.sources()] == ["other", "my_wiki"])


def test_replicas_share_the_sources_and_take_over_from_one_that_leaves(outside, database_url):
    wikis = [outside.wiki(f"wiki{n}") for n in range(4)]
    urls = [outside.api(wiki) for wiki in wikis]
    with following(database_url, *urls, **FAST) as staying:
        with following(database_url, *urls, **FAST) as leaving:
            eventually(lambda: [each.metric("sources_held") for each in (staying, leaving)] == [2, 2])
        for wiki in wikis:
            wiki.save(new_page(1))
        assert all(staying.await_edit(wiki.name, 1) for wiki in wikis)
        assert staying.metric("sources_held") == 4


@given(st.dictionaries(st.text("abc", min_size=1), st.frozensets(st.tuples(st.sampled_from("uvwxyz")))))
def test_each_feed_has_one_able_holder_and_like_replicas_have_like_shares(replicas):
    holders, feeds = shares(replicas), frozenset().union(*replicas.values())
    assert holders == shares(dict(reversed(replicas.items())))
    assert holders.keys() == feeds
    assert all(feed in replicas[holder] for feed, holder in holders.items())
    loads = [list(shares(dict.fromkeys(replicas, feeds)).values()).count(name) for name in replicas]
    assert max(loads, default=0) - min(loads, default=0) <= 1
