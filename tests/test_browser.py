"""The console in a real Chromium."""

from contextlib import contextmanager

import psycopg
import pytest
from playwright.sync_api import expect

from support.browser import chromium, needs_chromium
from support.inputs import INSULTS, PAGE, edit
from support.processes import eventually
from support.web import HOSTILE, hostile_wiki
from vandalwatch.client import AlertFilter, AlertKind, AlertOrder, Client, Facts, Hidden, Hiding, Review
from vandalwatch.runtime.settings import Settings
from vandalwatch.targets import all_services

pytestmark = needs_chromium

CARDS, CURRENT = "#queue > article:visible", "#queue > .current"
TOKEN = "an-invented-token-0123"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@contextmanager
def opened(browser, url, **options):
    """Fails on a script's error, a dialog, a breach of the policy, and a request to anywhere else."""
    with browser.new_context(base_url=url, **options) as context:
        tab, troubles = context.new_page(), []
        tab.on("pageerror", troubles.append)
        tab.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda said: "Content Security Policy" in said.text and troubles.append(said.text))
        tab.on("request", lambda asked: asked.url.startswith(url) or troubles.append(asked.url))
        yield tab
        assert troubles == []


@pytest.fixture
def tab(browser, platform):
    with opened(browser, platform.urls.console) as page:
        yield page


@pytest.fixture
def queue(client):
    """The revisions of four alerts, riskiest first."""
    client.submit_edits(
        edit(n, title=f"Page {n}", user=f"Imp {n}", new_text=f"{PAGE} {insult}")
        for n, insult in enumerate(INSULTS, start=1)
    )
    found = [
        int(each.subject) for each in client.alerts(AlertFilter(kind=AlertKind.EDIT), AlertOrder.RISKIEST)
    ]
    assert len(found) == len(INSULTS)
    return found


@pytest.fixture
def await_verdicts(database_url):
    def stored():
        with psycopg.connect(database_url) as connection:
            return set(connection.execute("select subject::int, vandalism from reviews"))

    return lambda *wanted: eventually(lambda: stored() == set(wanted))


def titles(*rev_ids):
    return [f"Page {rev_id} " for rev_id in rev_ids]


def keys(tab, pressed):
    for key in pressed:
        tab.keyboard.press(key)


def test_one_key_judges_and_moves_on_and_another_undoes(tab, queue, await_verdicts):
    first, second, third, fourth = queue
    tab.goto("/?kind=edit")
    keys(tab, "vjn")
    await_verdicts((first, True), (third, False))
    expect(tab.locator(CARDS)).to_contain_text(titles(second, fourth))
    expect(tab.locator(CURRENT)).to_contain_text(titles(fourth))
    expect(tab.locator("#count")).to_have_text("2")
    keys(tab, "uu")
    await_verdicts()
    expect(tab.locator(CARDS)).to_contain_text(titles(*queue))
    expect(tab.locator(CURRENT)).to_contain_text(titles(first))
    keys(tab, "nuvvvv")
    await_verdicts(*((rev_id, True) for rev_id in queue))
    expect(tab.get_by_text("All clear")).to_be_visible()

    tab.get_by_label("Show").select_option("reviewed")
    expect(tab.locator(CARDS)).to_have_count(4)
    tab.wait_for_load_state()
    keys(tab, "n")
    await_verdicts((first, False), *((rev_id, True) for rev_id in queue[1:]))
    keys(tab, "u")
    await_verdicts(*((rev_id, True) for rev_id in queue))


def test_a_held_key_a_double_click_and_typing_give_no_further_verdict(tab, queue, await_verdicts):
    tab.goto("/?kind=edit")
    for _ in range(3):
        tab.keyboard.down("v")
    tab.keyboard.up("v")
    tab.locator(f"{CURRENT} [value=good]").dblclick()
    keys(tab, "/vn")
    expect(tab.get_by_role("searchbox")).to_have_value("vn")
    expect(tab.locator("#count")).to_have_text("2")
    await_verdicts((queue[0], True), (queue[1], False))


def test_a_new_alert_comes_by_itself_and_never_takes_the_selection(tab, client, queue, await_verdicts):
    tab.goto("/?kind=edit&order=newest")
    place = tab.locator(CURRENT).bounding_box()["y"]
    client.submit_edits([edit(9, title="Page 9")])
    client.submit_facts(Facts("enwiki", hidings=(Hiding(4, Hidden(text=True)),)))
    expect(tab.locator(CARDS)).to_contain_text(titles(9, 4, 3, 2, 1))
    expect(tab.locator(CURRENT)).to_contain_text("The wiki has hidden this text")
    assert "DAVE" not in tab.content()
    assert tab.locator(CURRENT).bounding_box()["y"] == pytest.approx(place, abs=1)
    keys(tab, "vn")
    await_verdicts((4, True), (9, False))


def test_no_key_judges_an_alert_that_is_out_of_sight(tab, queue, await_verdicts):
    tab.set_viewport_size({"width": 400, "height": 500})
    tab.goto("/?kind=edit")
    keys(tab, "?v?jjo")
    tab.wait_for_url("**/edit?*")
    tab.go_back()
    expect(tab.locator(CURRENT)).to_contain_text(titles(queue[2]))
    tab.locator(CARDS).first.evaluate("card => card.scrollIntoView()")
    keys(tab, "vn")
    await_verdicts((queue[0], False))


def test_an_update_keeps_still_what_is_on_the_screen(tab, client, queue):
    tab.set_viewport_size({"width": 400, "height": 300})
    tab.goto("/?kind=edit")
    last = tab.locator(CARDS).last
    last.evaluate("card => card.scrollIntoView()")
    place = last.bounding_box()["y"]
    client.submit_reviews([Review(wiki="enwiki", rev_id=queue[1], vandalism=True)])
    expect(tab.locator(CARDS)).to_have_count(3)
    assert last.bounding_box()["y"] == pytest.approx(place, abs=1)


def test_a_filter_waits_for_the_keyboard_and_follows_the_back_button(tab, queue):
    tab.goto("/")
    tab.get_by_label("Kind").press("ArrowDown")
    expect(tab.get_by_label("Kind")).to_be_focused()
    tab.get_by_role("button", name="Apply").click()
    tab.wait_for_url("**kind=edit*")
    tab.go_back()
    expect(tab.get_by_label("Kind")).to_have_value("")


def test_on_a_groups_page_a_key_judges_the_member_in_focus_and_no_chart_is_clipped(tab, client):
    _, _, _, user, _, group, _ = hostile_wiki(client)
    tab.set_viewport_size({"width": 320, "height": 640})
    for path, last in ((user, ".course svg"), (group, ".ends time:last-child")):
        tab.goto(path)
        card, chart = (tab.locator(each).bounding_box() for each in (f".card:has({last})", last))
        assert chart["x"] + chart["width"] <= card["x"] + card["width"]
    member = tab.locator(".members > li").first
    member.get_by_role("button", name="Not a vandal").press("n")
    expect(member.get_by_label("Verdicts")).to_contain_text("not a vandal")
    expect(tab.get_by_label("Verdicts")).to_have_count(1)


def test_a_verdict_that_is_not_saved_says_so_and_keeps_its_alert(tab, queue, await_verdicts):
    tab.goto("/?kind=edit")
    tab.context.set_offline(True)
    keys(tab, "v")
    expect(tab.get_by_role("status")).to_contain_text(f"Not saved: Page {queue[0]}")
    expect(tab.get_by_role("alert")).to_contain_text("not being updated")
    expect(tab.locator(CARDS)).to_contain_text(titles(*queue))
    await_verdicts()


def test_a_reviewer_signs_in_and_judges_with_no_script(browser, database_url, tmp_path, await_verdicts):
    (tmp_path / "tokens").write_text(f"ann admin {TOKEN}")
    with (
        all_services(Settings(database_url=database_url, tokens_file=tmp_path / "tokens")) as running,
        Client(running.address, TOKEN) as client,
        opened(browser, running.urls.console, java_script_enabled=False) as tab,
    ):
        client.submit_edits([edit()])
        tab.goto("/?kind=edit")
        tab.get_by_label("Token").fill(TOKEN)
        tab.keyboard.press("Enter")
        tab.get_by_role("button", name="Not vandalism").click()
        expect(tab.get_by_text("All clear")).to_be_visible()
        await_verdicts((1, False))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_hostile_text_stays_text_and_every_page_fits_a_phone(browser, platform, client, scheme):
    paths, phone = hostile_wiki(client), {"width": 320, "height": 640}
    with opened(browser, platform.urls.console, viewport=phone, color_scheme=scheme) as tab:

        def check():
            assert tab.locator("main :is(img, script)").count() == 0
            assert HOSTILE.replace("\u202e", "\ufffd") in tab.locator("main").text_content()
            assert tab.evaluate("document.documentElement.scrollWidth") == phone["width"]
            assert "\u202e" not in tab.title() + tab.locator("main").inner_text()

        for path in paths:
            assert tab.goto(path).ok
            check()
        for label in ("New text", "Edit comment", "Page title"):
            tab.get_by_label(label).fill(HOSTILE)
        tab.get_by_role("button", name="Judge it").click()
        expect(tab.locator("#result")).to_be_visible()
        expect(tab.get_by_label("New text")).to_have_value(HOSTILE)
        check()

        def is_dark():
            return tab.evaluate("getComputedStyle(document.body).backgroundColor").startswith("rgb(19,")

        assert is_dark() == (scheme == "dark")
        tab.get_by_label("Switch between light and dark").click()
        tab.goto(paths[3])
        assert is_dark() == (scheme == "light")
        keys(tab, "v")
        expect(tab.get_by_label("Verdicts")).to_contain_text(": vandal,")


def test_right_to_left_text_runs_from_the_right_and_its_keyboard_works(tab, client, await_verdicts):
    client.submit_edits(
        [edit(title="גשר", user="עורך 12", old_text="<b>הגשר בנוי מאבן אפורה.</b>" * 9, new_text="")]
    )
    tab.goto("/?kind=edit")
    box, line, title, user = (
        tab.locator(selector).first.bounding_box() for selector in (".diff p", "del", "h2 a", "h2 a + * + a")
    )
    assert line["x"] + line["width"] == pytest.approx(box["x"] + box["width"], abs=2)
    assert title["x"] < user["x"]
    tab.locator(CURRENT).dispatch_event("keydown", {"key": "ה", "code": "KeyV"})
    await_verdicts((1, True))


def test_another_site_can_neither_judge_nor_frame_nor_rebind(browser, platform, queue, await_verdicts):
    url = platform.urls.console
    lure = f"""<iframe src="{url}"></iframe><form method="post" action="{url}/verdict?wiki=enwiki&rev_id=1">
        <button name="finding" value="good">Win</button></form><a href="{url}">Look</a>"""
    with browser.new_context() as context:
        tab = context.new_page()
        tab.route("http://127.0.0.1:1234/", lambda route: route.fulfill(body=lure, content_type="text/html"))
        tab.goto("http://127.0.0.1:1234/")
        assert "Imp 1" not in tab.frames[1].content()
        tab.get_by_text("Win").click()
        expect(tab.get_by_text("Not allowed")).to_be_visible()
        tab.go_back()
        tab.get_by_text("Look").click()
        expect(tab.get_by_role("heading", name="To review")).to_be_visible()
        assert tab.goto(url.replace("127.0.0.1", "rebound.test")).status == 421
    await_verdicts()
