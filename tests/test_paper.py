"""The rerun of the experiments of Tran et al. (2015)."""

import bz2
import json
import random
import zlib
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.inputs import as_line, edit
from vandalwatch.diffing.differ import Differ
from vandalwatch.ingestion.admission import admit
from vandalwatch_training.edit_corpus import Example, Label
from vandalwatch_training.paper import experiments
from vandalwatch_training.paper.baselines import fit_baselines
from vandalwatch_training.paper.detectors import Guesses, TagCrf, tag_attributes
from vandalwatch_training.paper.languages import Language, StandInDiffer
from vandalwatch_training.paper.samples import RATIOS, Pool, usable
from vandalwatch_training.paper.spelling_features import FEATURES, features, lzw_codes


def tagged(rev_id, tags, vandal_at=None, **fields):
    """An edit whose words are all alike but for their tags, with one vandal word or none."""
    tags = tuple(tags.split())
    revision = admit(edit(rev_id, old_text="", new_text="word " * len(tags), **fields))
    diff = Differ({}).diff(revision.change)
    return Example(
        info=revision.info,
        diff=replace(diff, added=tuple(replace(sentence, tags=tags) for sentence in diff.added)),
        vandalism=vandal_at is not None,
        word_labels=tuple(tuple(n == vandal_at for n in range(len(tags))) for _ in diff.added),
        label=Label.MINED,
    )


def corpus(vandal_tags, normal_tags, vandal_at=0):
    vandal = [tagged(n, vandal_tags, vandal_at) for n in range(1, 21)]
    return vandal + [tagged(n, normal_tags) for n in range(21, 101)]


def write_wikis(path, **sizes):
    """In each language, one edit in five shouts."""
    lines = [
        as_line(edit(n, wiki=f"{lang}wiki", lang=lang, old_text="", new_text=text), vandalism=text.isupper())
        for lang, size in sizes.items()
        for n in range(1, size + 1)
        for text in [f"The bridge was widened in {1800 + n}." if n % 5 else "HAHA LOL !!!"]
    ]
    path.write_text("\n".join(lines), "utf-8")
    return path


@pytest.fixture
def _two_folds(monkeypatch):
    monkeypatch.setattr(experiments, "FOLDS", 2)


@pytest.mark.parametrize(
    ("data", "codes"), [(b"", 0), (b"a", 1), (b"abc", 3), (b"a" * 10, 4), (b"TOBEORNOTTOBEORTOBEORNOT", 16)]
)
def test_lzw(data, codes):
    assert lzw_codes(data) == codes


def test_the_forest_has_24_features_of_the_inserted_words():
    change = admit(edit(old_text="A bridge", new_text="A [[big]] aaaaaaaaaa bridge")).change
    values = dict(zip(FEATURES, features(Differ({}).diff(change)), strict=True))
    assert (len(values), values["words"], values["lowest_lzw_ratio"]) == (24, 2, 0.4)
    assert values["lowest_zlib_ratio"] == len(zlib.compress(b"a" * 10)) / 10
    assert values["lowest_bz2_ratio"] == len(bz2.compress(b"a" * 10)) / 10
    assert features(Differ({}).diff(admit(edit(new_text="")).change)) == (0,) * 24


@given(st.lists(st.sampled_from("AB"), min_size=1, max_size=7), st.integers(0, 2), st.data())
def test_a_tag_is_seen_exactly_as_far_as_the_reach(tags, reach, data):
    at = data.draw(st.integers(0, len(tags) - 1))
    before, after = tag_attributes(tags, reach), tag_attributes([*tags[:at], "C", *tags[at + 1 :]], reach)
    moved = [one != other for one, other in zip(before, after, strict=True)]
    assert moved == [abs(position - at) <= reach for position in range(len(tags))]


def test_the_crf_sees_neither_words_nor_what_changed():
    crf = TagCrf("h", corpus("INTJ NOUN", "DET NOUN"))
    example = tagged(1, "INTJ NOUN")
    sentence = replace(example.diff.added[0], text="poop crap", changed=(False, True))
    disguised = replace(example, diff=replace(example.diff, added=(sentence,)))
    (score, _, blanking), (words, disguised_words, _) = crf.guess([example, disguised, tagged(2, "")])
    assert words == disguised_words
    assert score == words[0] > 0.5 > words[1] > blanking == 0


def test_a_crf_that_saw_no_vandal_word_suspects_none():
    assert TagCrf("f", [tagged(1, "DET NOUN")]).guess([tagged(2, "INTJ")]) == ([0], [[0]])


def test_only_sentences_of_articles_with_trusted_labels_are_used():
    article, talk, blanking = tagged(1, "X"), tagged(2, "X", title="Talk:Bridge"), tagged(3, "")
    assert usable([article, talk, blanking, replace(article, label=Label.DOUBTFUL)]) == [article]


@given(st.integers(0, 12), st.integers(0, 40), st.integers(1, 12), st.integers(0, 3))
def test_samples_keep_their_ratio_whatever_the_order_of_the_files(vandal, normal, cap, seed):
    examples = [tagged(n + 1, "X", 0 if n < vandal else None) for n in range(vandal + normal)]
    pool, expected = Pool.draw(examples, cap, seed), min(vandal, cap, normal // 4)
    assert pool == Pool.draw(examples[::-1], cap, seed)
    for ratio in RATIOS:
        labels = list({example.info.rev_id: example.vandalism for example in pool.at(ratio)}.values())
        assert (labels.count(True), labels.count(False)) == (expected, ratio * expected)


def test_each_edit_is_scored_once_by_a_detector_that_never_saw_it(monkeypatch):
    folds = []

    class Spy:
        def __init__(self, method, examples, seed):
            self.seen = {example.info.rev_id for example in examples}

        def guess(self, examples):
            folds.append((self.seen, {example.info.rev_id for example in examples}))
            return Guesses([float(example.vandalism) for example in examples], [])

    monkeypatch.setattr(experiments, "fit", Spy)
    first = next(experiments.run_experiments([Language("en", (), Pool.draw(corpus("X", "X"), 20, 0))], 0))
    assert (first.cases, first.vandal_cases, first.roc_auc) == (40, 20, 1)
    assert [(len(seen), len(asked), len(seen | asked)) for seen, asked in folds] == [(36, 4, 40)] * 10
    assert len(set().union(*(asked for _, asked in folds))) == 40


@pytest.mark.usefixtures("_two_folds")
def test_what_holds_in_one_language_may_be_wrong_in_another():
    languages = [
        Language("en", (), Pool.draw(corpus("INTJ", "NOUN"), 20, 0)),
        Language("de", ("ksh",), Pool.draw(corpus("NOUN", "INTJ"), 20, 0)),
    ]
    results = list(experiments.run_experiments(languages, 0))
    assert len(results) == 2 * 2 * 3 * (3 + 4)
    for result in results:
        # The words are all spelt alike, so only the CRFs can tell them apart.
        if result.method != "forest":
            wrong = (0, 1 / (1 + result.ratio))
            expected = (1, 1) if result.train == result.test else wrong
            assert (result.roc_auc, result.pr_auc) == pytest.approx(expected)
        elif result.train != result.test:
            assert result.roc_auc == 0.5
        assert result.stand_ins == (("ksh",) if "de" in (result.train, result.test) else ())


def test_the_best_crf_is_the_one_that_sees_far_enough():
    """The vandal word is the one two before an interjection, among tags drawn at random."""
    rng, examples = random.Random(0), []
    for n in range(1, 201):
        tags, at = rng.choices(["NOUN", "VERB", "ADJ"], k=9), rng.randrange(7) if n <= 40 else None
        if at is not None:
            tags[at + 2] = "INTJ"
        examples.append(tagged(n, " ".join(tags), at))
    assert fit_baselines(examples).crf.variant == "h"


def test_a_stand_in_is_read_by_the_other_languages_tagger(bundles):
    def tags(differ, lang):
        return (
            differ.diff(admit(edit(lang=lang, old_text="", new_text="Das Haus ist alt")).change).added[0].tags
        )

    differ = StandInDiffer(Differ(bundles), {"ksh": "de"})
    assert tags(differ, "ksh") == tags(Differ(bundles), "de") != tags(differ, "pfl") == ("X",) * 4


@pytest.mark.usefixtures("_two_folds")
def test_the_command_names_stand_ins_and_notes_what_it_leaves_out(cli, tmp_path):
    wikis = write_wikis(tmp_path / "wikis.jsonl", en=100, ksh=50, pfl=50, fr=10, kab=100)
    stand_ins, plot = ["--tag-as", "ksh=de", "--tag-as", "pfl=de"], tmp_path / "plot.png"
    status, out, err = cli("evaluate", "edits", wikis, "--paper", *stand_ins, "--plot", plot)
    assert status == 0
    assert "fr is left out: too few cases: 2 vandal and 8 normal" in err
    assert "kab is left out: it has no tagger" in err
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert "de* 4:1" + " 1.000 / 1.000" * 4 + " 0.200" in rows
    assert max(map(len, out.splitlines())) <= 100
    assert "en" + " 1.000 / 1.000" * 2 in rows
    assert rows[-1].endswith("ksh, pfl for de")
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("_two_folds")
def test_names_stay_text_and_runs_repeat(cli, tmp_path):
    lang = "en-$\\nonsense{$[bold]"
    wikis = write_wikis(tmp_path / "wikis.jsonl", **{lang: 150})
    arguments = ["evaluate", "edits", wikis, "--paper", "--max-vandal-edits", 20, "--json", "--plot"]
    first, second = (cli(*arguments, tmp_path / f"{n}.png").out for n in range(2))
    assert first == second
    assert (tmp_path / "0.png").read_bytes() == (tmp_path / "1.png").read_bytes()
    lines = [json.loads(line) for line in first.splitlines()]
    samples = {(line["test"], line["ratio"], line["cases"]) for line in lines if line["level"] == "edit"}
    assert samples == {(lang, 1, 40), (lang, 2, 60), (lang, 4, 100)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--paper"], "no language has both a tagger and enough cases"),
        (["--paper", "--tag-as", "ksh"], "two language codes"),
        (["--paper", "--tag-as", "ksh=xx"], "no tagger for 'xx'"),
        (["--paper", "--plot", "no/such/folder.png"], "a folder that exists"),
        (["--paper", "--baselines", "training.jsonl"], "fits its own"),
        (["--plot", "plot.png"], "needs --paper"),
        (["--tag-as", "ksh=de"], "needs --paper"),
    ],
)
def test_what_cannot_be_done_is_explained(cli, tmp_path, arguments, message):
    status, out, err = cli("evaluate", "edits", write_wikis(tmp_path / "few.jsonl", en=10), *arguments)
    assert status != 0
    assert out == ""
    assert message in err
