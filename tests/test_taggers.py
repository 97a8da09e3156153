"""The bundled part-of-speech taggers, their training, and stanza in their place."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import grpc
import pytest

from support.inputs import SAMPLE, edit, write_jsonl
from support.processes import COMMAND
from support.results import json_lines
from vandalwatch.diffing.crf_tagger import WEIGHTS
from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.diffs import Diff
from vandalwatch.ingestion.admission import prepare
from vandalwatch.models.bundle import Bundle, load_bundles
from vandalwatch.runtime.settings import Settings, load_settings
from vandalwatch.runtime.wire import decode_all, encode_all
from vandalwatch.targets import one_service
from vandalwatch.v1 import diffing_pb2, diffing_pb2_grpc, edits_pb2
from vandalwatch_training.treebanks import read_treebanks


def row(number, word, tag="_", misc="_"):
    return "\t".join([str(number), word, "_", tag, *"_____", misc]) + "\n"


def change(text, lang):
    return prepare(edit(old_text="", new_text=text, lang=lang)).change


def tags_of(diff):
    return " ".join(tag for sentence in diff.added for tag in sentence.tags)


@pytest.fixture
def esperanto(tmp_path):
    treebank = tmp_path / "eo.conllu"
    pairs = [(noun, verb) for noun in ("kato", "hundo", "birdo") for verb in ("kuras", "dormas")]
    treebank.write_text(
        "".join(f"# text\n{row(1, 'la', 'DET')}{row(2, n, 'NOUN')}{row(3, v, 'VERB')}\n" for n, v in pairs)
    )
    return treebank


def test_a_tagger_for_a_new_language(cli, esperanto, tmp_path, monkeypatch):
    assert cli("train", "tagger", esperanto, "--lang", "eo", "--out", tmp_path / "models").status == 0
    monkeypatch.setenv("VANDALWATCH_MODEL_DIR", str(tmp_path / "models"))
    esperanto.write_text(
        row(1, "la", "DET") + row(2, "ponto", "NOUN") + row(3, "staras", "VERB") + row(4, "!", "PUNCT")
    )
    assert json.loads(cli("evaluate", "tagger", esperanto, "--lang", "eo", "--json").out)["accuracy"] == 0.75


def test_training_is_repeatable_and_keeps_words_only_as_hashes(esperanto, tmp_path):
    esperanto.write_text(esperanto.read_text() * 10)  # So that its words count as familiar.
    for hash_seed in "12":
        command = [*COMMAND, "train", "tagger", esperanto, "--lang", "eo", "--out", tmp_path / hash_seed]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True)
    first, second = (load_bundles(tmp_path / out)["tagger-eo"] for out in "12")
    assert first.archive == second.archive
    pieces = (b"kato", b"hund", b"undo", b"kura", b"rmas")
    assert [piece for piece in pieces for file in first.files.values() if piece in file] == []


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


@pytest.mark.parametrize(
    ("rows", "tokens"),
    [
        ([(1, "l'", "DET", "SpaceAfter=No"), (2, "homme", "NOUN")], [("l'homme", "NOUN")]),
        ([(1, "Ann", "PROPN", "SpaceAfter=No"), (2, "’s", "PART")], [("Ann’s", "PROPN")]),
        ([("1-2", "del"), (1, "de", "ADP"), (2, "el", "DET")], [("del", "ADP")]),
        ([(1, "nord-est", "NOUN")], [("nord", "NOUN"), ("-", "PUNCT"), ("est", "NOUN")]),
        ([(1, "5 000", "NUM"), (2, "%", "SYM")], [("5", "NUM"), ("000", "NUM"), ("%", "SYM")]),
        ([(1, "''", "PUNCT"), (2, "see", "VERB"), (3, "www.example.org", "X")], [("see", "VERB")]),
    ],
)
def test_a_treebank_is_cut_as_an_edit_would_be(tmp_path, rows, tokens):
    (tmp_path / "t").write_text("".join(row(*columns) for columns in rows), "utf-8")
    assert read_treebanks([tmp_path / "t"]) == [tokens]


@pytest.mark.parametrize(
    ("lang", "text", "tags"),
    [
        ("en", "She didn't see the [[old]] bridge.", "PRON AUX VERB DET X ADJ X NOUN PUNCT"),
        ("de-ch", "Die alte Brücke steht im Tal.", "DET ADJ NOUN VERB ADP NOUN PUNCT"),
        ("es", "El puente del pueblo es antiguo.", "DET NOUN ADP NOUN AUX ADJ PUNCT"),
        ("fr", "L'homme a construit l’église du village.", "NOUN AUX VERB NOUN ADP NOUN PUNCT"),
        ("ru", "Старый мост стоит на реке.", "ADJ NOUN VERB ADP NOUN PUNCT"),
    ],
)
def test_each_language_gets_its_own_tagger(bundles, lang, text, tags):
    assert tags_of(Differ(bundles).diff(change(text, lang))) == tags


def test_a_language_with_no_tagger_still_gets_words_and_a_score(cli, tmp_path):
    scored = json_lines(cli("score", write_jsonl(tmp_path / "e", [edit(lang="hi")]), "--json").out)[0]
    assert 0 < scored["edit_score"] < 1
    assert "stupid" in [word["text"] for word in scored["words"]]


@pytest.mark.parametrize(
    ("manifest", "files", "message"),
    [
        ({"features": "tagger-0"}, {}, "was fitted to the features tagger-0"),
        ({}, {WEIGHTS: b"not weights" * 20}, "is damaged"),
        ({}, None, "is damaged"),
    ],
)
def test_a_bad_bundle_is_refused_even_if_no_edit_needs_it(
    cli, bundles, tmp_path, monkeypatch, manifest, files, message
):
    german = bundles["tagger-de"]
    kept = {} if files is None else {**german.files, **files}
    (tmp_path / "de.zip").write_bytes(Bundle.pack(german.manifest.model_copy(update=manifest), kept).archive)
    monkeypatch.setenv("VANDALWATCH_MODEL_DIR", str(tmp_path))
    status, out, err = cli("score", SAMPLE)
    assert (status, out) == (1, "")
    assert message in err


@pytest.mark.parametrize(("lang", "goal"), [("en", 0.94), ("de", 0.9), ("es", 0.9), ("fr", 0.9), ("ru", 0.9)])
def test_accuracy_on_the_real_treebanks(cli, data, lang, goal):
    treebank = data / "treebanks" / f"{lang}-test.conllu.gz"
    assert json.loads(cli("evaluate", "tagger", treebank, "--lang", lang, "--json").out)["accuracy"] >= goal


# No sound tagger of English gives these tags, so they show that stanza's model was the one asked.
ODD_WORDS = {"INTJ": ("the", "a"), "SYM": ("goat", "bridge", "ferry"), "NUM": ("sings", "falls", "waits")}


@pytest.fixture(scope="module")
def odd_treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "odd.conllu"
    with path.open("w") as file:
        for words in product(*ODD_WORDS.values()):
            for number, (word, tag) in enumerate(zip(words, ODD_WORDS, strict=True), start=1):
                # stanza's training also wants a tag of the language's own, features and a tree.
                tree = (str(number - 1), "dep" if number > 1 else "root")
                print(number, word, word, tag, tag, "Foreign=Yes", *tree, "_", "_", sep="\t", file=file)
            print(file=file)
    return path


@pytest.fixture(scope="module")
def stanza_dir(odd_treebank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stanza")
    sizes = ("hidden", "char_hidden", "char_emb", "word_emb", "transformed", "deep_biaff_hidden")
    options = {
        "mode": "train",
        "lang": "en",
        "shorthand": "en_odd",
        "train_file": odd_treebank,
        "eval_file": odd_treebank,
        "save_dir": folder / "en/pos",
        "save_name": "odd.pt",
        "max_steps": 60,
        "eval_interval": 60,
        "lr": 0.02,
        "dropout": 0,
        "word_dropout": 0,
        **{f"{size}_dim": 16 for size in sizes},
    }
    command = [sys.executable, "-m", "stanza.models.tagger", "--no_pretrain"]
    command += [f"--{name}={value}" for name, value in options.items()]
    subprocess.run(command, cwd=folder, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True)
    (folder / "resources.json").write_text('{"sco": {"alias": "en"}}')
    return folder


@pytest.fixture
def with_stanza(stanza_dir, tmp_path, monkeypatch):
    """Selects a copy of the folder, which the test may damage. Any attempt to download fails."""
    folder = shutil.copytree(stanza_dir, tmp_path / "stanza")
    monkeypatch.setenv("VANDALWATCH_TAGGER", "stanza")
    monkeypatch.setenv("VANDALWATCH_STANZA_DIR", str(folder))
    monkeypatch.setattr("requests.Session.send", lambda *_, **__: pytest.fail("stanza tried to download"))
    return folder


def test_evaluate_measures_stanza_when_it_is_selected(cli, with_stanza, odd_treebank, monkeypatch):
    status, out, err = cli("evaluate", "tagger", odd_treebank, "--json")
    assert (status, json.loads(out), err) == (0, {"model": "stanza-en-odd", "words": 54, "accuracy": 1}, "")
    monkeypatch.delenv("VANDALWATCH_TAGGER")
    assert json.loads(cli("evaluate", "tagger", odd_treebank, "--json").out)["accuracy"] < 0.2


def test_score_uses_stanza_for_the_languages_that_it_has(cli, with_stanza, tmp_path, monkeypatch):
    edits = [edit(number, lang=lang) for number, lang in enumerate(("en", "de", "hi"), start=1)]
    path = write_jsonl(tmp_path / "edits.jsonl", edits)

    def judged():
        lines = json_lines(cli("score", path, "--json").out)
        return [(line["edit_score"], line["words"]) for line in lines if line["kind"] == "edit"]

    by_stanza = judged()
    monkeypatch.delenv("VANDALWATCH_TAGGER")
    assert [one == other for one, other in zip(by_stanza, judged(), strict=True)] == [False, True, True]


def test_the_diffing_service_tags_with_stanza_on_many_threads(with_stanza, database_url):
    expected = {
        ("the goat sings", "en"): "INTJ SYM NUM",
        ("a '''ferry''' waits\n[[]]\nthe bridge falls", "en"): "INTJ X SYM X NUM X X INTJ SYM NUM",
        ("{{}}", "en"): "X X",
        ("a goat falls", "sco"): "INTJ SYM NUM",
        ("Die Brücke steht", "de"): "DET NOUN VERB",
        ("the goat sings", "hi"): "X X X",
    }
    changes = encode_all((change(*case) for case in expected), edits_pb2.Change)
    request = diffing_pb2.DiffChangesRequest(changes=changes)
    with (
        one_service("diffing", Settings(database_url=database_url), "127.0.0.1:0") as running,
        grpc.insecure_channel(running.address) as channel,
        ThreadPoolExecutor(4) as threads,
    ):
        call = diffing_pb2_grpc.DiffingServiceStub(channel).DiffChanges
        answers = list(threads.map(lambda _: call(request, timeout=60), range(8)))
    for answer in answers:
        assert list(map(tags_of, decode_all(answer.diffs, Diff))) == list(expected.values())


def test_stanza_gives_one_tag_a_token_whatever_the_text(with_stanza, bundles):
    differ = Differ.from_settings(load_settings(), bundles)
    (sentence,) = differ.diff(change(f"_ \x00 \u200b 猫 😀 # {'a' * 190}", "en")).added
    assert len(sentence.tags) == len(sentence.zones) == 7


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "holds no stanza model"),
        (lambda folder: (folder / "en/pos/odd.pt").write_text("not a model"), "stanza cannot load"),
        (lambda folder: (folder / "en/pos/other.pt").touch(), "holds several stanza models"),
        (lambda folder: (folder / "resources.json").unlink(), "resources.json is missing or damaged"),
        (lambda folder: (folder / "resources.json").write_text("[]"), "resources.json is missing or damaged"),
    ],
    ids=["no folder", "bad model", "two models", "no resources", "bad resources"],
)
def test_an_unusable_stanza_folder_is_explained(cli, with_stanza, damage, message):
    damage(with_stanza)
    status, out, err = cli("score", SAMPLE)
    assert (status, out) == (1, "")
    assert message in err


def test_stanza_needs_its_folder_and_its_package(cli, monkeypatch):
    monkeypatch.setenv("VANDALWATCH_TAGGER", "stanza")
    assert "VANDALWATCH_STANZA_DIR must name" in cli("score", SAMPLE).err
    monkeypatch.setitem(sys.modules, "stanza", None)  # Python's mark for a module that cannot be imported.
    assert "not installed" in cli("score", SAMPLE).err
    monkeypatch.setenv("VANDALWATCH_TAGGER", "other")
    assert "VANDALWATCH_TAGGER: Input should be 'crf' or 'stanza'" in cli("score", SAMPLE).err
