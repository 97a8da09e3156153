"""The rerun of the M-LSTM paper, and the measures of groups, on invented data."""

import gzip
from datetime import timedelta

import numpy as np
import pytest

from support.datasets import GLOVE, USERS, name_of, write_dataset
from support.inputs import INSULTS, PAGE, START, edit, history, write_export
from support.results import json_lines
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.admission import admit
from vandalwatch_training.users import groupings
from vandalwatch_training.users.paper.categories import categories_before, read_pages
from vandalwatch_training.users.paper.clusters import dbscan
from vandalwatch_training.users.paper.tables import figures
from vandalwatch_training.users.paper.vectors import mean_vectors
from vandalwatch_training.users.umd import read_users


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "umd.zip")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def glove(saved):
    return saved(GLOVE, "glove.txt")


def tables(cli, *arguments):
    status, out, err = cli("evaluate", "users", *arguments, "--seeds", 2, "--json")
    assert status == 0, err
    return [line for line in json_lines(out) if line["kind"] == "paper"]


def test_both_tables_are_printed_for_both_kinds_of_revert_beside_the_published_figures(cli, dataset, glove):
    out = cli("evaluate", "users", dataset, "--glove", glove, "--seeds", 1).out
    assert out.index("title + all reverts, known with hindsight") < out.index(
        "title + ClueBot NG's reverts only"
    )
    assert [out.count(each) for each in ("has no categories", "100.00 ± 0.00 (91.33)", "(72.32)")] == [
        2,
        2,
        2,
    ]


def test_without_hindsight_only_cluebots_reverts_are_known(cli, dataset, glove):
    hindsight, cluebot = tables(cli, dataset, "--glove", glove, "--aspect", "reverts")
    assert [each["roc_auc"]["mean"] for each in (hindsight, cluebot)] == [1, 0.5]
    assert (hindsight["training_users"], hindsight["test_users"]) == (4 * USERS, 2 * USERS)


def test_categories_are_learnt_from_the_pages_file(cli, dataset, glove, saved):
    rows = (
        f"{page} {number}\t1\tset([u'Category:{category}', u'Category:Stubs'])\n"
        for page, category in (("School", "Rock music"), ("River", "Water"))
        for number in range(400)
    )
    pages = saved("pagetitle\tpageid\tpagecategories\n" + "".join(rows))
    (only,) = tables(cli, dataset, "--glove", glove, "--pages", pages, "--aspect", "categories")
    assert (only["aspects"], only["roc_auc"]["mean"]) == (["categories"], 1)
    assert (
        "no page has a category"
        in cli("evaluate", "users", dataset, "--glove", glove, "--aspect", "categories").err
    )


def test_categories_are_learnt_from_the_wikitext_of_a_small_wiki(cli, glove, tmp_path):
    """Vandals come only to schools, and a title does not tell which page is one."""
    edits = []
    for page in range(80):
        text = f"{PAGE}\n[[Category:{'Rivers' if page % 2 else 'Schools'}]]"
        changed = f"{text}\nIt was widened in 1850." if page % 2 else f"{text}\n{INSULTS[0]}"
        kept = changed if page % 2 else text
        later = [(f"Regular {n}", f"{kept}\nIt was painted in {1900 + n}.") for n in range(6)]
        for step, (user, new) in enumerate([("Ann", text), (f"User {page}", changed), ("Ann", kept), *later]):
            time = START + timedelta(hours=page, minutes=step, days=40 * max(step - 2, 0))
            fields = {
                "title": f"Page {page}",
                "user": user,
                "new_text": new,
                "comment": "rv vandalism" * (step == 2),
            }
            edits.append(edit(len(edits) + 1, timestamp=time, **fields))
    path = write_export(tmp_path / "wiki.xml", edits)
    (learnt,) = tables(cli, path, "--glove", glove, "--aspect", "categories")
    assert learnt["roc_auc"]["mean"] > 0.9
    assert learnt["rows"]["0.5"]["accuracy"]["published"] is None


def test_an_edit_has_the_categories_that_its_page_had_before_it():
    first = "Text\n[[Category:A|key]]\n\n[[ kategorie : B]] [[:Category:Link]] <!-- [[Category:Off]] -->"
    edits = history(
        ("Ann", first), ("Imp", ""), ("Ann", first), ("Ann", first.replace("A|", "C|")), ("Ann", "")
    )
    local = edit(9, title="Kategorie:B", namespace=14, categories=("Stated",))
    found = categories_before([admit(each) for each in (*reversed(edits), local)])
    assert [found["enwiki", number] for number in (1, 2, 3, 4, 5, 9)] == [
        "",
        "A, B",
        "",
        "A, B",
        "B, C",
        "Stated",
    ]


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        gzip.compress(GLOVE.encode()),
        "\ufeff" + GLOVE.replace("\n", " \r\n\r\n"),
        "3 3\n" + GLOVE,
        GLOVE + "School 9 9 9\nriver bank 9 9 9\n",
    ],
)
def test_a_text_is_the_mean_of_its_words_vectors(saved, content):
    known, unknown, same, empty = mean_vectors(
        ["River_(School)", "Tarnwick", "TARNWICK!", "?"], saved(content)
    )
    assert (known.tolist(), empty.tolist(), unknown.tolist()) == ([0.5, 0.5, 0], [0, 0, 0], same.tolist())
    assert unknown.all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("school 1 0 0\nriver 0 1", "line 2 is not a word and 3 numbers"),
        ("school 1 nan 0", "line 1"),
        ("school 0,5 1,5", "'0,5'"),
        (GLOVE.encode("utf-16"), "not in UTF-8"),
        (gzip.compress(GLOVE.encode())[:-9], "ended before"),
    ],
)
def test_bad_word_vectors_are_refused(saved, content, message):
    with pytest.raises(InvalidInputError, match=message):
        mean_vectors(["river"], saved(content))


@pytest.mark.parametrize(
    "content",
    [
        "pagetitle\tpageid\tpagecategories\nA, b\t1\t[u'Category:Rock music']\n",
        '\ufeff\r\nPageTitle,pageid,pagecategories\r\n"A, b",1,Rock music\r\n,,\r\n',
        "Pages, 2014\n\npagecategories;pagetitle\nCategory:Rock_music;A,\u00a0b",
    ],
)
def test_the_pages_file_is_read_however_it_was_saved(saved, glove, content):
    cell = read_pages(saved(content))["A, b"]
    assert np.array_equal(*mean_vectors([cell, "Rock music"], glove))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header names the columns group and username"),
        ("group,username\n1", "line 2 has 1 cells"),
        ("group,username\n1,Ann,Lee", "line 2 has 3 cells"),
        ("group,username\nx,Ann", "not a whole number"),
        ("group,username\n1,Ann", "no user 'Ann'"),
    ],
)
def test_a_bad_table_is_refused(saved, content, message):
    with pytest.raises(InvalidInputError, match=message):
        groupings.read_socks(saved(content), [])


def test_the_tables_figures():
    labels = [True, True, True, False, False]
    scores = [[0.9], [0.1, 0.9, 0.9, 0.9], [0.1, 0.1], [0.9, 0.1], [0.1]]
    assert figures(labels, scores, 0.5) == pytest.approx([100, 200 / 3, 80, 80, 50, 50, 50, 1, 50])


def test_dbscan_takes_equal_embeddings_for_a_group_and_counts_each():
    embeddings = {"a": [0, 0], "b": [0, 1e-8], "c": [1, 0], "d": [1, 0], "e": [1, 0.04], "f": [5, 5]}
    assert sorted(dbscan(embeddings, 0, 2)) == [["a", "b"], ["c", "d"]]
    assert dbscan(embeddings, 0.05, 3) == [["c", "d", "e"]]


def test_only_the_groups_within_the_best_pairs_count(dataset, monkeypatch):
    monkeypatch.setattr(groupings, "BEST_PAIRS", 4)
    a, b, c, d, e, f = (name_of("vandal", 1, number) for number in range(6))
    groups = [[a, b, name_of("benign", 1, 0)], [c, d], [e, f]]
    found = groupings.measure_groups(
        groups, read_users(dataset), {"test": [(a, b), (c, d), (e, f), (a, f), ("X", "Y")]}
    )
    assert (found.vandals_only, found.benign_only, found.pairs) == (2, 0, 5)
    assert found.socks["test"] == groupings.SockPairs(known=5, in_best_groups=2, in_any_group=3)


def test_evaluate_groups_finds_the_raid_beside_plain_dbscan(cli, dataset, glove, saved, tmp_path):
    raiders = [name_of("vandal", 1, number) for number in range(8)]
    socks = saved("group\tusername\n" + "".join(f"2\t{name}\n" for name in raiders[:3]))
    arguments = "evaluate", "groups", dataset, "--socks", socks, "--glove", glove
    lines = json_lines(cli(*arguments, "--json").out)
    *plain, ours = (line for line in lines if line["kind"] == "grouping")
    assert [row["published"] for row in plain] == [[211, 139], [701, 575], None, None]
    assert (ours["found"]["groups"], ours["found"]["socks"]["test"]["in_best_groups"]) == (1, 3)
    assert (
        ours["found"]["examples"][0]
        == plain[1]["found"]["examples"][0]
        == {"users": 8, "together": 8, "group_size": 8}
    )
    assert {line["user"] for line in lines if line.get("of") and line["model"] == "paper"} < set(raiders)

    assert "8 of 8, among 8" in cli(*arguments, "--plot", tmp_path / "users.png").out
    assert (tmp_path / "users.png").read_bytes().startswith(b"\x89PNG")
