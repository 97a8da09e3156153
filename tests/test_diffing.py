import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.inputs import PAGE, edit
from vandalwatch.diffing import tokens
from vandalwatch.diffing.differ import MAX_KEPT_TOKENS, Differ
from vandalwatch.domain.edits import Change
from vandalwatch.ingestion.admission import prepare

PIECES = [
    "a",
    "The",
    "bridge",
    "é",
    "𝒳",
    "猫",
    " ",
    " ",
    ". ",
    "\n",
    "\r\n",
    "[[",
    "]]",
    "{{",
    "|",
    "<ref>",
    "</ref>",
    "7",
]
wikitext = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@pytest.fixture(scope="module")
def differ(bundles):
    return Differ(bundles)


@pytest.fixture
def diff(differ):
    return lambda old, new, **fields: differ.diff(prepare(edit(old_text=old, new_text=new, **fields)).change)


def changed(sentences):
    return [sentence.tokens()[i] for sentence in sentences for i in sentence.changed_positions()]


def described(sentences, field):
    return [(s.tokens()[i], getattr(s, field)[i]) for s in sentences for i in s.changed_positions()]


def test_only_the_changed_sentence_and_words_are_found(diff):
    result = diff(PAGE, PAGE.replace("a ferry", "an angry goat"))
    assert [s.text for s in result.added] == [
        "The bridge replaced an angry goat that had run since the Middle Ages."
    ]
    assert described(result.added, "tags") == [("an", "DET"), ("angry", "ADJ"), ("goat", "NOUN")]
    assert changed(result.removed) == ["a", "ferry"]
    assert (result.old_size, result.size_change, result.truncated) == (len(PAGE), 6, False)


def test_a_language_with_no_tagger_is_left_untagged(diff):
    assert described(diff("", "नमस्ते दुनिया", lang="hi").added, "tags") == [("नमस्ते", "X"), ("दुनिया", "X")]


@pytest.mark.parametrize(
    ("old", "zone"),
    [
        ("See [[Stone bridge|the WORD]] here.", "link"),
        ("{{Infobox bridge|material = WORD}}", "template"),
        ('{|\n|-\n| style="color:red" | WORD || 12\n|}', "table"),
        ("Built.<ref name=a>A WORD book</ref>", "reference"),
        ("Built<ref name=a/> of WORD.", "prose"),
        ("<!-- a WORD -->", "comment"),
        ("== The WORD ==", "heading"),
        ("'''WORD''' is [[stone]].", "prose"),
    ],
)
def test_a_word_counts_wherever_it_stands(diff, old, zone):
    assert described(diff(old, old.replace("WORD", "turnip")).added, "zones") == [("turnip", zone)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a stone bridge", "a '''[[stone]]''' bridge"),
        ("| bgcolor=#ffeeaa | 12", "| bgcolor=#BADA55 | 12"),
        ('<div style="color:#fff">x</div>', '<div style="color:#000">x</div>'),
    ],
)
def test_markup_is_not_prose(diff, old, new):
    assert {zone for _, zone in described(diff(old, new).added, "zones")} == {"markup"}


def test_moving_text_or_changing_line_ends_changes_no_word(diff):
    lines = PAGE.split("\n")
    for new in ("\n".join(reversed(lines)), "\r\n".join(lines), PAGE.replace(". ", ".\n")):
        result = diff(PAGE, new)
        assert (result.added, result.removed) == ((), ())


def test_chance_matches_do_not_split_a_replacement(diff):
    result = diff("Tolls were taken at the gate each day", "my cat is totally the best cat ever")
    assert all(result.added[0].changed)


def test_one_word_is_found_in_a_huge_line_with_no_punctuation(diff):
    words = [f"w{number}" for number in range(200_000)]
    result = diff(
        " ".join(words), " ".join([*words[:9], "first", *words[9:150_000], "second", *words[150_000:]])
    )
    assert (changed(result.added), result.removed, result.truncated) == (["first", "second"], (), False)


@pytest.mark.parametrize(
    "text",
    [
        "[[a|<b>" * 12_000,
        "{{" * 16_000,
        "a" * 2**21,
        "\n" * 2**21 + "x",
        "= " * 2**19,
        "|a" * 2**19,
        "<ref " * 2**17,
    ],
    ids=["tags in links", "unclosed", "one character", "line breaks", "signs", "parameters", "references"],
)
def test_pathological_text_gives_a_diff_of_bounded_size(diff, text):
    result = diff(PAGE, PAGE + text)
    assert 0 < sum(len(sentence.zones) for sentence in result.added) <= MAX_KEPT_TOKENS


def test_a_truncated_diff_keeps_both_ends(diff):
    result = diff("", "\n".join(f"Line number {number} is here." for number in range(5000)))
    assert result.truncated
    assert (result.added[0].text, result.added[-1].text) == (
        "Line number 0 is here.",
        "Line number 4999 is here.",
    )


@given(head=wikitext, old=wikitext, new=wikitext, tail=wikitext)
def test_positions_point_into_the_editors_text(differ, head, old, new, tail):
    old, new = head + old + tail, head + new + tail
    result = differ.diff(prepare(edit(old_text=old, new_text=new)).change)
    for text, sentences in ((old, result.removed), (new, result.added)):
        for sentence in sentences:
            assert text[sentence.start :].startswith(sentence.text)
            assert "".join(sentence.tokens()).replace(" ", "") == "".join(sentence.text.split())


@given(head=wikitext, old=wikitext, new=wikitext, tail=wikitext)
def test_trimming_drops_only_whole_lines_that_both_texts_share(head, old, new, tail):
    old, new = head + old + tail, head + new + tail
    change: Change = prepare(edit(old_text=old, new_text=new)).change
    before, after = old[: change.offset], old[change.offset + len(change.old_text) :]
    assert (before + change.old_text + after, before + change.new_text + after) == (old, new)
    assert before[-1:] in ("", "\n")
    assert after[:1] in ("", "\n")
    assert len(before) >= head.rfind("\n") + 1


@given(text=wikitext, place=st.integers(0, 30))
def test_an_inserted_word_is_always_among_the_changed(differ, text, place):
    new = f"{text[:place]} zyzzyva {text[place:]}"
    assert "zyzzyva" in changed(differ.diff(prepare(edit(old_text=text, new_text=new)).change).added)


COMMON_CHARACTERS = [each for each in map(chr, range(0x3000)) if not tokens._UNCOMMON.match(each)]


@given(st.lists(st.sampled_from([*PIECES[:4], *PIECES[11:], "=", " "]) | st.sampled_from(COMMON_CHARACTERS)))
def test_both_engines_cut_common_scripts_alike(pieces):
    assert tokens._SPLIT_COMMON("".join(pieces)) == tokens._SPLIT_ANY("".join(pieces))


def test_both_engines_agree_on_every_common_character():
    for context in ("a{}b", "1{}1", " {} "):
        text = " ".join(map(context.format, COMMON_CHARACTERS))
        assert tokens._SPLIT_COMMON(text) == tokens._SPLIT_ANY(text)
