"""The lexicon, the word lists and the spelling features."""

import json

import pytest

from support.inputs import edit, export_xml, page_xml, revision_xml, write_jsonl
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.labeling.spelling import SPELLING, spelling
from vandalwatch.models.bundle import load_bundles
from vandalwatch.models.word_lists import word_kind
from vandalwatch_training.lexicon import build_lexicon, read_pages


@pytest.fixture
def articles(tmp_path):
    def page(title, *texts):
        return page_xml(*(revision_xml(len(title) * 10 + n, t) for n, t in enumerate(texts)), title=title)

    path = tmp_path / "pages.xml"
    path.write_text(
        export_xml(
            page("A", "zork zork lol", "The Pellam bridge is old."),
            page("Bb", "zork", "A Pellam bridge fell. Frobnitz!"),
            page("Ccc", "Nothing more."),
            page("Talk:A", "frobnitz"),
            page("Trained on", "frobnitz"),
        )
    )
    return path


def test_the_lexicon_counts_the_latest_text_of_articles(articles):
    pages = read_pages([articles], {("enwiki", "Trained on")})
    assert [(page.title, page.lang) for page in pages] == [("A", "en"), ("Bb", "en"), ("Ccc", "en")]
    lexicon = build_lexicon(pages)
    # Two pages of three, and a half for smoothing, are 833,000 in a million.
    assert lexicon.frequency("pellam") == pytest.approx((0, 5.92, 0), abs=0.04)
    assert lexicon.frequency("zork") == lexicon.frequency("frobnitz") == (0, 0, 0)
    assert lexicon.frequency("the").everyday > 7 > lexicon.frequency("bridge").everyday > 4
    assert lexicon.frequency("también").everyday > 5
    assert lexicon.known_pairs([("pellam", "bridge"), ("bridge", "pellam"), ("is", "old")]) == [1, 0, 0]
    assert [*map(lexicon.covers, ("en-gb", "ru", "fi"))] == [True, True, False]
    assert b"pellam" not in lexicon.data


def test_one_article_is_no_lexicon(tmp_path):
    with pytest.raises(InvalidInputError, match="too few articles"):
        read_pages([write_jsonl(tmp_path / "one.jsonl", [edit(1), edit(2)])], set())


def test_training_takes_a_lexicon_and_invents_edits(cli, articles, tmp_path):
    sentences = [f"Die Brücke Nummer {n} wurde aus Stein gebaut ." for n in range(30)] + ["ich mag Brücken"]
    rows = (
        "".join(f"{i}\t{w}\t_\tX" + "\t_" * 6 + "\n" for i, w in enumerate(s.split(), 1)) for s in sentences
    )
    (tmp_path / "de.conllu").write_text("\n".join(rows), "utf-8")
    lines = (
        json.dumps(
            {"wiki": "w", "rev_id": n, "title": f"P{n}", "user": "U", "timestamp": "2024-05-01T00:00:00Z"}
            | texts
        )
        for n in range(1, 61)
        for texts in [{"old_text": "", "new_text": "poop" if n % 2 else "arch", "vandalism": n % 2}]
    )
    (tmp_path / "edits.jsonl").write_text("\n".join(lines))
    options = ["--pages", articles, "--treebank", f"de={tmp_path / 'de.conllu'}", "--out", tmp_path / "m"]
    status, _, err = cli("train", "edits", tmp_path / "edits.jsonl", *options)
    # Each plain sentence gives two good edits and an insult, and the personal one a post. Each of the four
    # articles is blanked and pasted, and each vandal edit is given cover.
    assert (status, f"{3 * 30 + 1 + 2 * 4 + 30} invented" in err) == (0, True)
    bundle = load_bundles(tmp_path / "m")["edits"]
    assert bundle.manifest.data == ["edits.jsonl", "pages.xml", "de.conllu"]
    assert bundle.files["lexicon.safetensors"] == build_lexicon(read_pages([articles], set())).data


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        ("FUUUUCKING", "vulgar"),
        ("pooooop", "vulgar"),
        ("Scheiße", "vulgar"),
        ("jajajaja", "slang"),
        ("I’m", "pronouns"),
        ("Scunthorpe", None),
        ("assessment", None),
        ("con", None),
        ("Vergangenheit", None),
        ("puberty", None),
        ("Lolita", None),
        ("Big_penis", "vulgar"),
    ],
)
def test_listed_words(word, kind):
    assert word_kind(word) == kind


def test_the_spelling_features():
    features = dict(zip(SPELLING, spelling(["I", "LOVE", "poop", "poop", "2", "!!!", "Bob"]), strict=True))
    assert features == {
        "pronouns": 1,
        "vulgar_words": 2,
        "slang_words": 0,
        "capitalised_words": 2,
        "upper_words": 2,
        "digit_words": 1,
        "alphabetic_words": 5,
        "alphanumeric_words": 6,
        "single_letters": 1,
        "single_digits": 1,
        "single_characters": 2,
        "upper_to_lower": 4,
        "upper_share": 1,
        "digit_share": 1,
        "symbol_share": 1,
        "longest_repeat": 3,
        "longest_word": 4,
        "lowest_diversity": 1 / 3,
        "unique_words": 6,
        "unique_length": 16,
        "words": 7,
    }
