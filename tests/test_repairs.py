"""Mining a history for vandalism, and labelling its words."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.inputs import PAGE, edit, history, write_export
from support.results import json_lines
from vandalwatch.diffing.differ import Differ
from vandalwatch.ingestion.admission import admit
from vandalwatch_training.comments import RepairComments, Said
from vandalwatch_training.repairs import Miner

COMMENTS = RepairComments()
IMP = "[[Special:Contributions/Imp|Imp]] ([[User talk:Imp|talk]])"
RUDE = PAGE.replace("a stone bridge", "a stone bridge for smelly trolls")


def commented(*steps):
    """A history from (user, new text) or (user, new text, comment)."""
    edits = history(*(step[:2] for step in steps))
    return [replace(one, comment=(*step, None)[2]) for one, step in zip(edits, steps, strict=True)]


def mined(*steps):
    """Each labelled revision's fate, and its vandal words."""
    miner = Miner.of_revisions([*map(admit, commented(*steps))], Differ({}), COMMENTS)
    return {
        case.info.rev_id: (
            case.fate,
            " ".join(
                token
                for sentence, labels in zip(case.diff.added, case.word_labels, strict=True)
                for token, label in zip(sentence.tokens(), labels, strict=True)
                if label
            ),
        )
        for case in (*miner.vandalism, *miner.standing_cases(lambda _: True))
    }


@pytest.mark.parametrize(
    ("comment", "said"),
    [
        ("rvv", Said.VANDALISM),
        ("Vandalismus entfernt", Said.VANDALISM),
        ("Revirtiendo una edición vandálica", Said.VANDALISM),
        ("annulation d'un vandalisme", Said.VANDALISM),
        ("откат вандализма", Said.VANDALISM),
        ("kita bandalismo", Said.VANDALISM),
        (f"Undid revision 2 by {IMP} vandalism", Said.VANDALISM),
        ("Rv.", Said.REVERT),
        ("Änderungen von X wurden auf die letzte Version von Y zurückgesetzt", Said.REVERT),
        ("Revertidos los cambios de X a la última edición de Y", Said.REVERT),
        ("Révocation des modifications de X", Said.REVERT),
        ("Откат правок X к версии Y", Said.REVERT),
        ("Yessuɣal ibeddlen n X", Said.REVERT),
        (f"{IMP} による編集を差し戻し", Said.REVERT),
        (f"Undid revision 2 by {IMP}", Said.REVERT),
        (f"Änderung 2 von {IMP} rückgängig gemacht.", Said.REVERT),
        (f"Undid revision 2 by {IMP} unsourced", Said.REASON),
        (f"Änderung 2 von {IMP} rückgängig gemacht. Bitte belegen", Said.REASON),
        ("Änderung 2 von [[Spezial:Beiträge/Imp|Imp]] rückgängig gemacht; bitte belegen", Said.REASON),
        (f"Reverted 1 edit by {IMP}: Unsourced, please discuss", Said.REASON),
        (f"Reverted 1 edit by {IMP} to last revision by Ben ([[WP:TW|TW]])", Said.REVERT),
        ("rv, this isn't vandalism but it is unsourced", Said.GOOD_FAITH),
        ("rv vandalism, no good faith here", Said.VANDALISM),
        ("rv, the source says otherwise", Said.OTHER),
        ("Important: see talk", Said.OTHER),
        ("/* The Vandals */ copyedit", Said.OTHER),
        (f"Reverted good faith edits by {IMP}", Said.GOOD_FAITH),
        ("Revertida una edición de buena fe", Said.GOOD_FAITH),
        ("/* History */", Said.NOTHING),
        (None, Said.NOTHING),
    ],
)
def test_what_a_comment_says(comment, said):
    assert COMMENTS.said(comment, admit(edit(2, user="Imp")).info) is said


def test_a_user_called_vandal_is_not_an_accusation():
    undo = (
        "Undid revision 2 by [[Special:Contributions/Vandal fan|Vandal fan]] ([[User talk:x|talk]]) see talk"
    )
    assert COMMENTS.said(undo, admit(edit(2, user="Vandal fan")).info) is Said.REASON


@pytest.mark.parametrize(
    ("reverter", "comment", "label"),
    [
        ("Ann", "rvv", ("reverted", "for smelly trolls")),
        ("Ann", None, ("reverted", "for smelly trolls")),
        ("Ann", f"Reverted good faith edits by {IMP}", None),
        ("Ann", "the source says otherwise", None),
        ("Imp", "rv", None),
    ],
)
def test_a_revert_labels_what_it_undoes(reverter, comment, label):
    labels = mined(("Ben", PAGE), ("Imp", RUDE), (reverter, PAGE, comment))
    assert (labels[1], labels.get(2), labels[3]) == (("survived", ""), label, ("survived", ""))


def test_a_repair_by_hand_labels_only_the_words_that_it_removes():
    mixed = PAGE.replace("a stone bridge", "a stone bridge for carts and smelly stupid trolls")
    later = mixed.replace("1902", "1903")
    repaired = later.replace(" and smelly stupid trolls", "")
    labels = mined(("Ben", PAGE), ("Imp", mixed), ("Cas", later), ("Ann", repaired, "removed vandalism"))
    assert (labels[2], labels[3]) == (("repaired", "and smelly stupid trolls"), ("survived", ""))


def test_a_vandals_earlier_words_in_the_sentence_are_labelled_too():
    worse = RUDE.replace("over the", "lol over the")
    labels = mined(("Ben", PAGE), ("Imp", RUDE), ("Imp", worse), ("Ann", PAGE, "rvv"))
    assert labels[3] == ("reverted", "for smelly trolls lol")


def test_those_who_edit_after_a_vandal_are_blamed_only_if_named():
    steps = [("Ben", PAGE), ("Imp", RUDE), ("Cas", RUDE.replace("1902", "1903"))]
    assert mined(*steps, ("Ann", PAGE, "rvv")).keys() == {1, 2, 4}
    assert mined(*steps, ("Ann", PAGE, "rvv by Cas")).keys() == {1, 3, 4}


def test_a_regular_who_is_reverted_once_is_no_vandal():
    own = [("Imp", f"{PAGE}\n{n}") for n in range(3)]
    assert 4 not in mined(*own, ("Imp", RUDE), ("Ann", own[-1][1], "rvv"))


def test_an_edit_that_soon_goes_without_a_word_is_doubtful():
    assert mined(("Ben", PAGE), ("Imp", RUDE), ("Ann", f"{PAGE}\nMore."))[2] == ("doubtful", "")
    assert mined(("Ben", "A"), ("Imp", ""), ("Ann", "A, retyped"))[2] == ("doubtful", "")


def test_a_passing_blanking_casts_no_doubt_on_the_edits_before_it():
    good = PAGE.replace("stone", "grey sandstone")
    assert mined(("Ben", PAGE), ("Cas", good), ("Imp", ""), ("Ann", good, "rvv"))[2] == ("survived", "")


@given(st.lists(st.sampled_from(["zork", "the", "bridge", "lol", "1784"]), min_size=1), st.integers(0, 30))
def test_any_words_that_a_revert_removes_are_labelled_and_no_others(words, position):
    parts = PAGE.split(" ")
    text = " ".join([*parts[:position], *words, *parts[position:]])
    _, labelled = mined(("Ben", PAGE), ("Imp", text), ("Ann", PAGE, "rvv"))[2]
    assert sorted(labelled.split()) == sorted(words)


@pytest.fixture
def esperanto(tmp_path):
    repair = ("Ann", f"{PAGE}\nPli.", "Forigis FUŜAĴON")
    return write_export(tmp_path / "eo.xml", commented(("Ben", PAGE), ("Imp", RUDE), repair))


def test_an_operator_adds_a_language_in_a_file(cli, esperanto, tmp_path):
    assert cli("mine", esperanto, "--json").out == ""
    (tmp_path / "eo.toml").write_text("[eo]\nvandalism = ['fuŝaĵ']\n", "utf-8-sig", newline="\r\n")
    (case,) = json_lines(cli("mine", esperanto, "--patterns", tmp_path / "eo.toml", "--json").out)
    (sentence,) = case["sentences"]
    labelled = zip(sentence["tokens"], sentence["tags"], sentence["labels"], strict=True)
    assert case["called_vandalism"]
    assert (case["rev_id"], case["found_by"], case["repair"]["user"]) == (2, "comment", "Ann")
    assert [(token, tag) for token, tag, label in labelled if label == "v"] == [
        ("for", "ADP"),
        ("smelly", "ADJ"),
        ("trolls", "NOUN"),
    ]
    out = cli("mine", esperanto, "--patterns", tmp_path / "eo.toml").out
    assert "⟦for smelly trolls⟧" in out
    assert "3 revisions: 1 case of vandalism, 0 found by revert and 1 by comment alone." in out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[eo]\nvandalism = ['(']", "eo.vandalism.0: Input should be a valid regular expression"),
        ("[eo]\nvandalism = ['a|']", "eo.vandalism.0: matches every comment"),
        ('[eo]\nvandalism = ["\\bx"]', "put it in single quotes"),
        ("[eo]\nvandalsim = ['x']", "eo.vandalsim: Extra inputs"),
        ("[eo]\nvandalism = 'x'", "valid list"),
        ("[eo", "cannot be read as TOML"),
        ("", "holds no pattern"),
    ],
)
def test_a_wrong_pattern_file_is_explained(cli, esperanto, tmp_path, text, message):
    (tmp_path / "eo.toml").write_text(text)
    status, out, err = cli("mine", esperanto, "--patterns", tmp_path / "eo.toml")
    assert (status, out) == (1, "")
    assert message in err
