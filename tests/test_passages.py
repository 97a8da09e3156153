"""The console's marked-up text, and its links."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.inputs import PAGE, edit
from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.links import is_main_page, page_url, wikimedia_main_page
from vandalwatch.gateway.console.passages import BRIEF_CHARS, Piece, scored_lines, sides_of
from vandalwatch.gateway.console.rendering import direction
from vandalwatch.ingestion.admission import prepare
from vandalwatch.ingestion.wikis import language_of_wiki
from vandalwatch.labeling.highlights import word_at

WIKITEXT = st.lists(st.sampled_from(["a", "Bc", " ", "  ", ". ", "\n", "[[", "]]", "<b>", "של", "😀"])).map(
    "".join
)


def diffed(old, new):
    return Differ({}).diff(prepare(edit(old_text=old, new_text=new)).change)


def squeezed(texts):
    return "".join("".join(texts).split())


@given(WIKITEXT, WIKITEXT, st.randoms())
def test_the_marks_lose_no_text_and_cover_just_the_changed_and_the_suspect_words(old, new, rng):
    diff = diffed(old, new)
    words = [
        word_at(sentence, token, rng.uniform(0.1, 1))
        for sentence in diff.added
        for token in sentence.changed_positions()
        if rng.random() < 0.7
    ]
    sides = sides_of(diff, words, math.inf)
    for lines, sentences in ((sides.before, diff.removed), (sides.after, diff.added)):
        for line, sentence in zip(lines, sentences, strict=True):
            assert "".join(piece.text for run in line.runs for piece in run.pieces) == sentence.text.strip()
            changed = (piece.text for run in line.runs if run.changed for piece in run.pieces)
            assert squeezed(changed) == squeezed(sentence.tokens()[n] for n in sentence.changed_positions())
    shades = [(char, Piece("", word.score).shade) for word in words for char in word.text]
    pieces = [piece for line in sides.after for run in line.runs for piece in run.pieces if piece.shade]
    assert [(char, piece.shade) for piece in pieces for char in squeezed(piece.text)] == shades
    assert all(line.text in new for line in scored_lines(new, words))


def test_a_list_shows_the_suspect_sentence_of_a_long_addition():
    diff = diffed(PAGE, PAGE + "".join(f"\nSpan {number} is of stone." for number in range(40)))
    sides = sides_of(diff, [word_at(diff.added[30], 1, 0.9)], BRIEF_CHARS)
    assert (sides.after[-1].text, len(sides.after) + sides.left_out) == ("Span 30 is of stone.", 40)
    assert sides.left_out > 30


def test_a_sentence_runs_as_most_of_its_letters_do():
    assert direction("<ref>ספר על גשרים ישנים</ref>") == direction("{{cite}} الجسر مبني من الحجر") == "rtl"
    assert direction("שלום is a Hebrew word") == direction("1784") == "ltr"


@pytest.mark.parametrize(
    ("main_page", "prefix"),
    [
        ("https://w.example.org/wiki/Portal:Start/New", "https://w.example.org/wiki/"),
        ("https://w.example.org/", "https://w.example.org/wiki/"),
        ("https://w.example.org/Main_Page", "https://w.example.org/"),
        ("https://w.example.org/view/Main_Page", "https://w.example.org/view/"),
        ("http://[::1]:81/wiki/index.php/Main_Page", "http://[::1]:81/wiki/index.php/"),
        ("http://w/wiki/index.php?title=Main_Page", "http://w/wiki/index.php?title="),
        (wikimedia_main_page("zh_min_nanwiki"), "https://zh-min-nan.wikipedia.org/wiki/"),
        (wikimedia_main_page("simplewiki"), "https://simple.wikipedia.org/wiki/"),
        (wikimedia_main_page("dewiktionary"), "https://de.wiktionary.org/wiki/"),
    ],
)
def test_a_link_has_the_form_of_the_wikis_own(main_page, prefix):
    assert page_url(main_page, "Talk:A & B?/#é") == f"{prefix}Talk:A_%26_B%3F/%23%C3%A9"


@pytest.mark.parametrize("url", ["javascript:alert(1)", "//w/wiki/A", "https://a:b@w/", "https://w/\nA", ""])
def test_no_other_address_becomes_a_link(url):
    assert (is_main_page(url), page_url(url, "A")) == (False, None)


def test_a_subdomain_is_a_language_but_for_simple():
    assert [*map(language_of_wiki, ["zh_min_nanwiki", "simplewiki"])] == ["zh-min-nan", "en"]
