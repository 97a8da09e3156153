"""The shipped edit model, on invented edits that any patroller would judge the same way."""

import pytest

from support.inputs import PAGE, edit, history
from vandalwatch.ingestion.admission import admit
from vandalwatch.offline import score_revisions

TABLE = (
    f'{PAGE}\n{{| class="wikitable"\n|-\n| bgcolor=#ffeeaa | Span || style="background:#cccccc" | 12 m\n|}}'
)
INFOBOX = f"{{{{Infobox bridge\n| material = Sandstone\n| opened = 1784\n}}}}\n{PAGE}"
EVERYONE = ["192.0.2.1", "2001:db8::1", "~2025-12345-67", "Newcomer"]


@pytest.fixture
def reports(bundles):
    return lambda *edits: score_revisions(map(admit, edits), bundles).edits


@pytest.mark.parametrize("user", EVERYONE)
@pytest.mark.parametrize(
    ("old", "gone", "words"),
    [
        (PAGE, "a stone bridge", "shit and you suck"),
        (PAGE, "Middle Ages", "poop hahaha lol"),
        (INFOBOX, "Sandstone", "your mom is gay"),
        (TABLE, "Span", "fuck you"),
        (PAGE, "River Ansel", "big fat penis"),
    ],
)
def test_vandalism_is_flagged_with_its_words(reports, user, old, gone, words):
    new = old.replace(gone, words)
    (report,) = reports(edit(user=user, old_text=old, new_text=new))
    assert report.alert
    assert " ".join(new[word.start : word.end] for word in report.verdict.words) == words
    assert all(0.25 < word.score < 1 for word in report.verdict.words)
    assert words in report.verdict.sentences[0].text


@pytest.mark.parametrize("user", EVERYONE)
@pytest.mark.parametrize("comment", ["fixed typo", "copyedit per talk page", "revert vandalism"])
def test_a_harmless_comment_does_not_excuse_blatant_vandalism(reports, user, comment):
    (report,) = reports(edit(user=user, comment=comment, old_text=PAGE * 8, new_text="you all suck lol"))
    assert report.alert


@pytest.mark.parametrize("user", EVERYONE)
def test_blanking_is_flagged_and_shows_what_went(reports, user):
    (report,) = reports(edit(user=user, old_text=PAGE * 8, new_text=""))
    assert report.alert
    assert report.verdict.removed_text.startswith("'''Pellam Bridge''' is a stone bridge")


@pytest.mark.parametrize("user", EVERYONE)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", PAGE),
        (PAGE, PAGE),
        (PAGE.replace("collected", "colected"), PAGE),
        (PAGE, PAGE.replace("ferry", "[[ferry]]")),
        (PAGE, PAGE.replace("1784.", "1784.<ref>{{cite book |title=County Bridges |year=1990}}</ref>")),
        (TABLE, TABLE.replace("#ffeeaa", "#FFFFFF").replace("#cccccc", "#000000")),
    ],
    ids=["new page", "null edit", "typo", "link", "reference", "colours"],
)
def test_ordinary_edits_raise_no_alert_and_mark_no_word(reports, user, old, new):
    (report,) = reports(edit(user=user, old_text=old, new_text=new))
    assert (report.alert, report.verdict.words) == (False, ())


def test_a_revert_is_not_alerted_for_the_rude_word_that_it_restores(reports):
    quoted = PAGE.replace("1784.", "1784. you suck you stupid fucking idiot")
    steps = [("Ann", quoted), ("192.0.2.7", PAGE), ("192.0.2.8", quoted)]
    *_, revert = reports(*history(*steps))
    assert revert.verdict.flagged
    assert (revert.alert, revert.verdict.words, revert.verdict.reasons) == (False, (), ())


def test_a_vandal_who_restores_their_vandalism_is_alerted_again(reports):
    rude = f"{PAGE} you suck you stupid idiot"
    steps = [("Ann", PAGE), ("192.0.2.8", rude), ("Ann", PAGE), ("192.0.2.8", rude)]
    assert [report.alert for report in reports(*history(*steps))] == [False, True, False, True]


def test_an_excerpt_scores_like_the_whole_page(reports):
    line = PAGE.partition("\n")[0]
    whole, excerpt = reports(
        edit(1, new_text=PAGE.replace("stone", "smelly")),
        edit(2, old_text=line, new_text=line.replace("stone", "smelly"), excerpt=True, old_size=len(PAGE)),
    )
    assert excerpt.verdict.edit_score == whole.verdict.edit_score


def test_an_edit_without_text_has_no_score_and_still_advances_its_user(reports):
    (report,) = reports(edit(old_text=None))
    assert (report.verdict.edit_score, report.alert) == (None, False)
    assert 0 < report.user_score < 1
