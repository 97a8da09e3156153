"""Trains each model from nothing on invented data, through the command, and uses what comes out."""

import json

import pytest

from support.inputs import PAGE, as_line, edit, write_jsonl
from support.results import json_lines
from vandalwatch.models.bundle import load_bundles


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
    _, out, err = cli("evaluate", "edits", tmp_path / "edits.jsonl", "--json")
    assert (json.loads(out)["roc_auc"], "these figures flatter it" in err) == (1, True)


@pytest.mark.parametrize("authors", [1, 3, 60])
def test_one_page_with_few_authors_is_enough_to_train_on(cli, tmp_path, authors):
    lines = (
        as_line(
            edit(n, user=f"U{n % authors}", new_text=f"{PAGE}\n{'poop' if n % 2 else 'arch'}"),
            vandalism=n % 2,
        )
        for n in range(1, 61)
    )
    (tmp_path / "edits.jsonl").write_text("\n".join(lines))
    status, out, _ = cli("train", "edits", tmp_path / "edits.jsonl", "--out", tmp_path / "models", "--json")
    assert (status, json.loads(out)["training_edits"]) == (0, 60)


@pytest.mark.parametrize(
    ("model", "message"), [("edits", "too little data"), ("users", "not the UMD"), ("tagger", "line 1")]
)
def test_unusable_training_data_is_explained(cli, tmp_path, model, message):
    status, _, err = cli(
        "train", model, write_jsonl(tmp_path / "one.jsonl", [edit()]), "--out", tmp_path / "models"
    )
    assert status == 1
    assert message in err
