import hashlib
from datetime import timedelta
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.inputs import START, export_xml, page_xml, read, revision_xml
from vandalwatch.ingestion.files import export, histories

THREE = page_xml(revision_xml(1, "one"), revision_xml(2, "two"), revision_xml(3, "three"))


def texts(revisions):
    return [(r.info.rev_id, r.change and (r.change.old_text, r.change.new_text)) for r in revisions]


def parent(rev_id):
    return f"<parentid>{rev_id}</parentid>"


@pytest.mark.parametrize("schema", [f"0.{minor}" for minor in range(3, 12)])
def test_the_first_revision_is_paired_with_empty_text_and_each_other_with_its_parent(tmp_path, schema):
    revisions, problems = read(tmp_path, export_xml(THREE, schema=schema))
    assert texts(revisions) == [(1, ("", "one")), (2, ("one", "two")), (3, ("two", "three"))]
    assert (revisions[0].info.page_id, revisions[0].info.user, problems) == (5, "Ann", [])


@pytest.mark.parametrize("extra", ["", parent(2)])
def test_an_imported_revision_with_an_old_time_and_a_high_id_is_ordered_by_time(tmp_path, extra):
    imported = revision_xml(900, "oldest", time=START - timedelta(days=9), extra=extra)
    revisions, _ = read(
        tmp_path, export_xml(page_xml(revision_xml(1, "one"), revision_xml(2, "two"), imported))
    )
    assert texts(revisions) == [(900, ("", "oldest")), (1, ("oldest", "one")), (2, ("one", "two"))]


@pytest.mark.parametrize("own_file", [False, True])
def test_among_several_files_too_a_parent_from_the_future_does_not_count(tmp_path, own_file):
    imported = revision_xml(900, "oldest", time=START - timedelta(days=9), extra=parent(2))
    usual = revision_xml(1, "one") + revision_xml(2, "two")
    other = page_xml(revision_xml(7, "x"), title="Other")
    files = [page_xml(usual), other + page_xml(imported)] if own_file else [page_xml(usual, imported), other]
    revisions, _ = read(tmp_path, *map(export_xml, files))
    assert dict(texts(revisions)) == {
        900: ("", "oldest"),
        1: ("oldest", "one"),
        2: ("one", "two"),
        7: ("", "x"),
    }


def test_a_revision_too_late_for_the_window_is_never_paired_with_a_later_text(tmp_path, monkeypatch):
    monkeypatch.setattr(histories, "WINDOW_CHARS", 1)
    late = revision_xml(900, "late", time=START + timedelta(seconds=90))
    revisions, _ = read(
        tmp_path, export_xml(page_xml(revision_xml(1, "a"), revision_xml(2, "b"), late, revision_xml(3, "c")))
    )
    assert texts(revisions) == [(1, ("", "a")), (2, ("a", "b")), (900, None), (3, ("b", "c"))]


def test_a_named_parent_counts_and_a_missing_one_leaves_no_change(tmp_path):
    page = page_xml(
        revision_xml(5, "five", extra=parent(4)),
        revision_xml(6, "six", extra=parent(5)),
        revision_xml(7, "seven", extra=parent(5)),
    )
    assert texts(read(tmp_path, export_xml(page))[0]) == [
        (5, None),
        (6, ("five", "six")),
        (7, ("five", "seven")),
    ]


def test_a_history_in_several_files_reads_as_one_whatever_their_order_and_overlap(tmp_path):
    parts = [
        export_xml(page_xml(*(revision_xml(i, f"text {i}") for i in ids)))
        for ids in ([5, 6], [1, 2, 3], [3, 4])
    ]
    whole = export_xml(page_xml(*(revision_xml(i, f"text {i}") for i in range(1, 7))))
    revisions, problems = read(tmp_path, *parts)
    assert (sorted(revisions, key=lambda r: r.info.rev_id), problems) == read(tmp_path, whole)


@given(
    homes=st.lists(st.integers(0, 2), min_size=15, max_size=15),
    order=st.permutations(range(3)),
    named_parents=st.booleans(),
)
def test_pages_that_go_on_in_other_files_are_paired_across_them(tmp_path, homes, order, named_parents):
    """Three pages of five revisions, each cut anywhere into up to three files."""
    files, expected = [[], [], []], []
    for first in (0, 5, 10):
        for file, ids in groupby(range(5), key=sorted(homes[first : first + 5]).__getitem__):
            revisions = []
            for rev_id in (first + 1 + i for i in ids):
                later = rev_id > first + 1
                extra = parent(rev_id - 1) if named_parents and later else ""
                revisions.append(revision_xml(rev_id, f"é{rev_id}", extra=extra))
                expected.append((rev_id, (f"é{rev_id - 1}" if later else "", f"é{rev_id}")))
            files[file].append(page_xml(*revisions, title=f"Page {first}"))
    revisions, problems = read(tmp_path, *(export_xml(*files[i]) for i in order))
    assert (sorted(texts(revisions)), problems) == (expected, [])


@pytest.mark.parametrize(
    ("element", "available"),
    [
        ("<text/>", True),
        ('<text bytes="0"/>', True),
        ('<text id="8" bytes="0"/>', True),
        ('<text bytes="120"/>', False),
        ('<text id="8"/>', False),
        ('<text deleted="deleted"/>', False),
        ('<text deleted="deleted">left in by mistake</text>', False),
    ],
)
def test_an_empty_text_is_a_blanking_only_if_it_claims_no_bytes(tmp_path, element, available):
    revisions, _ = read(
        tmp_path, export_xml(page_xml(revision_xml(1, "a"), revision_xml(2, element), revision_xml(3, "c")))
    )
    assert texts(revisions)[1:] == ([(2, ("a", "")), (3, ("", "c"))] if available else [(2, None), (3, None)])


def test_hashes_come_from_the_text_or_a_stub_and_never_from_a_hidden_text(tmp_path):
    digest = hashlib.sha1(b"a").digest()
    given = f"<sha1>{np.base_repr(int.from_bytes(digest), 36).lower().zfill(31)}</sha1>"
    page = page_xml(
        revision_xml(1, "a"),
        revision_xml(2, '<text bytes="1"/>', extra=given),
        revision_xml(3, '<text deleted="deleted"/>', extra=given),
    )
    assert [revision.sha1 for revision in read(tmp_path, export_xml(page))[0]] == [digest, digest, None]


def test_hidden_names_and_comments_are_none(tmp_path):
    page = page_xml(revision_xml(1, "a", user=None, extra='<comment deleted="deleted"/>'))
    (revision,), _ = read(tmp_path, export_xml(page))
    assert (revision.info.user, revision.info.comment) == (None, None)


def test_unknown_elements_other_slots_uploads_and_log_items_are_ignored(tmp_path):
    noise = "<content><role>data</role><text>slot</text></content><novelty><id>9</id></novelty><!-- note -->"
    page = page_xml("<upload><timestamp>x</timestamp></upload><thread/>", revision_xml(1, "one", extra=noise))
    revisions, problems = read(
        tmp_path, export_xml("<logitem><id>3</id></logitem><odd><revision/></odd>", page)
    )
    assert (texts(revisions), problems) == ([(1, ("", "one"))], [])


@pytest.mark.parametrize(
    ("siteinfo", "attributes", "option", "wiki", "lang"),
    [
        ("<dbname>dewiki</dbname><base>https://x.example/</base>", "", "other", "dewiki", "de"),
        ("<base>http://fr.wikipedia.org/wiki/Accueil</base>", "", None, "frwiki", "fr"),
        ("<base>https://zh-min-nan.wiktionary.org/</base>", "", None, "zh_min_nanwiktionary", "zh-min-nan"),
        (
            "<base>https://be-tarask.wikipedia.org/</base>",
            'xml:lang="be-tarask"',
            None,
            "be_x_oldwiki",
            "be-tarask",
        ),
        ("<base>https://wiki.example.org/w/Main</base>", 'xml:lang="es"', None, "wiki.example.org", "es"),
        ("", 'xml:lang="ru"', None, "ruwiki", "ru"),
        ("", 'xml:lang="ru"', "ours", "ours", "ru"),
        ("", "", "ours", "ours", "en"),
    ],
)
def test_the_wiki_and_its_language(tmp_path, siteinfo, attributes, option, wiki, lang):
    revisions, _ = read(tmp_path, export_xml(THREE, siteinfo=siteinfo, attributes=attributes), wiki=option)
    assert (revisions[0].info.wiki, revisions[0].info.lang) == (wiki, lang)


def test_old_schemas_get_the_namespace_from_the_title(tmp_path):
    siteinfo = '<dbname>dewiki</dbname><namespaces><namespace key="2">Benutzer</namespace></namespaces>'
    titles = ["Benutzer:Ann", "User talk:Ann", "Alien: The Film"]
    pages = [page_xml(revision_xml(i, "a"), title=title) for i, title in enumerate(titles, start=1)]
    revisions, _ = read(tmp_path, export_xml(*pages, siteinfo=siteinfo))
    assert [revision.info.namespace for revision in revisions] == [2, 3, 0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_and_crlf_change_nothing(tmp_path, encoding):
    xml = export_xml(page_xml(revision_xml(1, "Çà\net là")))
    declared = f'<?xml version="1.0" encoding="{encoding[:6].rstrip("-")}"?>\n{xml}'
    assert read(tmp_path, declared.replace("\n", "\r\n").encode(encoding)) == read(tmp_path, xml)


@pytest.mark.parametrize(
    ("xml", "kept", "message"),
    [
        (export_xml(THREE).partition("three")[0], [1, 2], "line 5: the export is cut off"),
        (export_xml(THREE).replace("three", "a & b"), [1, 2], "line 5: the XML is malformed"),
        (export_xml(THREE).replace("three", "a&nbsp;b"), [1, 2], "line 5: the XML is malformed"),
        (export_xml(THREE).replace("two", "a <b>bold</b> word"), [1, 3], "line 4: <text> holds the element"),
        (
            export_xml(THREE).replace("<revision><id>3", "<page><revision><id>3"),
            [1, 2],
            "line 5: a <page> opens",
        ),
        (
            export_xml(THREE).replace("<id>2<", "<id>two<"),
            [1, 3],
            "line 4: <id> is 'two', not a whole number",
        ),
        (export_xml(THREE).replace("2024-05-01T00:02:00Z", "noon"), [1, 3], "line 4: 'noon' is not a date"),
        (export_xml(THREE, siteinfo=""), [], "does not say which wiki it is from; pass --wiki"),
        ("<html><body>Not found</body></html>", [], "line 1: not a MediaWiki export"),
        ("rev_id,title\n1,Bridge\n", [], "line 1: neither a MediaWiki export (XML) nor edit JSONL"),
        (
            f'<!DOCTYPE x [<!ENTITY e SYSTEM "file0">]>{export_xml(THREE).replace("one", "&e;")}',
            [],
            "DOCTYPE",
        ),
    ],
)
def test_a_problem_names_its_cause_and_place_and_the_rest_is_kept(tmp_path, xml, kept, message):
    revisions, problems = read(tmp_path, xml)
    assert [revision.info.rev_id for revision in revisions] == kept
    assert len(problems) == 1
    assert problems[0].startswith(f"{tmp_path}/file0: ")
    assert message in problems[0]


def test_a_revision_after_a_bad_one_is_not_blamed_for_its_text(tmp_path):
    revisions, _ = read(tmp_path, export_xml(THREE).replace("<id>2<", "<id>two<"))
    assert texts(revisions) == [(1, ("", "one")), (3, None)]


def test_wherever_an_export_is_cut_off_only_whole_revisions_are_kept(tmp_path):
    xml = export_xml(THREE).rstrip()
    whole, _ = read(tmp_path, xml)
    for end in range(1, len(xml)):
        revisions, (problem,) = read(tmp_path, xml[:end])
        assert revisions == whole[: xml[:end].count("</revision>")]
        assert "cut off" in problem or "not a MediaWiki export" in problem


def test_a_bad_file_does_not_stop_the_next(tmp_path):
    revisions, problems = read(tmp_path, "<mediawiki><page>", export_xml(THREE))
    assert (len(revisions), len(problems)) == (3, 1)


def test_an_endless_element_is_refused_before_it_fills_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MAX_ELEMENT_BYTES", 2**20)
    revisions, problems = read(
        tmp_path, export_xml(page_xml(revision_xml(1, "a"), revision_xml(2, "b" * 2**21)))
    )
    assert len(revisions) == 1
    assert "larger than the limit of 1 MiB" in problems[0]
