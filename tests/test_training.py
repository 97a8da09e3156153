"""Trains each model from nothing on invented data, through the command, and uses what comes out."""

import json
import random
import zipfile
from datetime import timedelta

import pytest

from support.inputs import PAGE, START, as_line, edit, history, write_jsonl
from support.results import json_lines
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import NO_TEXT
from vandalwatch.ingestion.admission import admit
from vandalwatch.models.bundle import load_bundles
from vandalwatch_training.repairs import mine_labels
from vandalwatch_training.tagger import read_treebanks
from vandalwatch_training.user_corpus import TEST, read_accounts


def row(number, word, tag="_"):
    return "\t".join([str(number), word, "_", tag, *"______"]) + "\n"


def test_a_tagger_for_a_new_language(cli, tmp_path, monkeypatch):
    treebank = tmp_path / "eo.conllu"
    pairs = [(noun, verb) for noun in ("kato", "hundo", "birdo") for verb in ("kuras", "dormas")]
    treebank.write_text(
        "".join(f"# text\n{row(1, 'la', 'DET')}{row(2, n, 'NOUN')}{row(3, v, 'VERB')}\n" for n, v in pairs)
    )
    assert cli("train", "tagger", treebank, "--lang", "eo", "--out", tmp_path / "models").status == 0
    monkeypatch.setenv("VANDALWATCH_MODEL_DIR", str(tmp_path / "models"))
    treebank.write_text(
        row(1, "la", "DET") + row(2, "ponto", "NOUN") + row(3, "staras", "VERB") + row(4, "!", "PUNCT")
    )
    assert json.loads(cli("evaluate", "tagger", treebank, "--lang", "eo", "--json").out)["accuracy"] == 0.75


def test_a_contraction_stays_one_word(tmp_path):
    rows = [
        row("1-2", "don't"),
        row(1, "do", "AUX"),
        row(2, "n't", "PART"),
        row("2.1", "x", "X"),
        row(3, "go", "VERB"),
    ]
    (tmp_path / "t").write_text("\ufeff" + "".join(rows), "utf-8", newline="\r\n")
    assert read_treebanks([tmp_path / "t"]) == [[("don't", "AUX"), ("go", "VERB")]]


def test_the_edit_model_learns_its_words_from_the_labels_and_holds_them_only_as_hashes(
    cli, tmp_path, monkeypatch
):
    """Here a harmless word is the vandalism and a rude one is fine, which no word list would know."""
    lines = [
        as_line(
            edit(n, title=f"Page {n}", new_text=f"{PAGE}\n{'granite' if n % 3 else 'poop'} {n}"),
            vandalism=n % 3 > 0,
        )
        for n in range(1, 241)
    ]
    (tmp_path / "edits.jsonl").write_text("\n".join(lines))
    versions = {
        json.loads(cli("train", "edits", tmp_path / "edits.jsonl", "--out", tmp_path / out, "--json").out)[
            "model"
        ]
        for out in ("models", "again")
    }
    assert len(versions) == 1
    assert not any(b"granite" in file for file in load_bundles(tmp_path / "models")["edits"].files.values())

    monkeypatch.setenv("VANDALWATCH_MODEL_DIR", str(tmp_path / "models"))
    unseen = write_jsonl(
        tmp_path / "unseen.jsonl",
        [edit(n, new_text=f"{PAGE}\n{w} 999") for n, w in ((1, "granite"), (2, "poop"))],
    )
    granite, poop, _ = json_lines(cli("score", unseen, "--json").out)
    assert (granite["alert"], granite["words"][0]["text"], poop["alert"], {poop["model"]}) == (
        True,
        "granite",
        False,
        versions,
    )
    assert json.loads(cli("evaluate", "edits", tmp_path / "edits.jsonl", "--json").out)["roc_auc"] == 1


@pytest.mark.parametrize(
    ("reverter", "comment", "label"),
    [
        ("Ann", "rvv", True),
        ("Ann", "Änderungen von Imp rückgängig gemacht", True),
        ("Ann", "Reverted good faith edits by Imp", None),
        ("Ann", "the source says otherwise", None),
        ("Imp", "rv", None),
    ],
)
def test_labels_are_mined_from_repairs(reverter, comment, label):
    edits = history(("Ben", "A"), ("Imp", "B"), (reverter, "A"), comment=comment)
    labels = dict(mine_labels([EditRecord.of(admit(one), NO_TEXT) for one in edits]))
    assert (labels.get(("enwiki", 1)), labels.get(("enwiki", 2))) == (False, label)


def test_a_blanking_that_no_revert_undid_gets_no_label():
    edits = history(("Ben", "A"), ("Imp", ""), ("Ann", "A, retyped"))
    labels = dict(mine_labels([EditRecord.of(admit(one), NO_TEXT) for one in edits]))
    assert labels == {("enwiki", 1): False, ("enwiki", 3): False}


@pytest.fixture
def dataset(tmp_path):
    """In the layout of UMDWikipedia. Vandals get reverted, and make a fifth edit after their block."""
    rng, users = random.Random(0), []
    with zipfile.ZipFile(tmp_path / "umd.zip", "w") as archive:
        for month in (1, 8, 10):
            for kind in ("benign", "vandal"):
                rows = ["username,revid,revtime,pagetitle,isReverted,revertTime"]
                for number in range(100):
                    name, start = f"{kind}{month}-{number}", START.replace(year=2013, month=month)
                    block = (start + timedelta(minutes=35)).isoformat() if kind == "vandal" else "-"
                    users.append(f"{name}\t1\t{block}\t-\t{kind}\n")
                    for step in range(5):
                        time = start + timedelta(minutes=10 * step)
                        revert = (
                            (time + timedelta(seconds=rng.randint(5, 200))).isoformat()
                            if kind == "vandal"
                            else "-"
                        )
                        page = f"Page {rng.randint(1, 4)}"
                        rows.append(f"{name},{len(rows)},{time.isoformat()},{page},{revert != '-'},{revert}")
                archive.writestr(f"v/{kind}_2013_{month}.csv", "\n".join(rows))
        archive.writestr("v/users.tsv", "".join(users))
    return tmp_path / "umd.zip"


def test_the_user_model_learns_and_meets_its_goal(cli, dataset, tmp_path, monkeypatch):
    assert cli("train", "users", dataset, "--out", tmp_path / "models", "--terms", "ours").status == 0
    assert load_bundles(tmp_path / "models")["users"].manifest.terms == "ours"
    monkeypatch.setenv("VANDALWATCH_MODEL_DIR", str(tmp_path / "models"))
    figures = json.loads(cli("evaluate", "users", dataset, "--json").out)
    assert (figures["users"], figures["vandals_flagged_before_block"]) == (200, 1)
    assert figures["benign_ever_flagged"] <= 0.02


def test_no_edit_after_a_block_is_used(dataset):
    edits = {
        (a.vandal, sum(event.kind == "edit" for event in a.events)) for a in read_accounts(dataset, TEST)
    }
    assert edits == {(False, 5), (True, 4)}


@pytest.mark.parametrize(
    ("model", "message"), [("edits", "too little data"), ("users", "not the UMD"), ("tagger", "line 1")]
)
def test_unusable_training_data_is_explained(cli, tmp_path, model, message):
    status, _, err = cli(
        "train", model, write_jsonl(tmp_path / "one.jsonl", [edit()]), "--out", tmp_path / "models"
    )
    assert status == 1
    assert message in err
