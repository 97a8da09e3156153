import json
from datetime import UTC, datetime

import pytest

from support.inputs import as_line, edit, read
from vandalwatch.domain.edits import MAX_TEXT_BYTES
from vandalwatch.ingestion.admission import admit

EDITS = [edit(1, comment="déjà\u2028vu"), edit(2)]
CLEAN = "".join(f"{as_line(one)}\n" for one in EDITS)
TIME = datetime(2024, 1, 13, 9, 5, tzinfo=UTC)


def read_one(tmp_path, **changes):
    (revision,), problems = read(tmp_path, as_line(edit(), **changes))
    assert problems == []
    return revision


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\n  \n"),
        "\n\n" + CLEAN.rstrip(),
        CLEAN.replace("{", "\ufeff{"),
        CLEAN + "\x1a",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    assert read(tmp_path, saved) == ([admit(one) for one in EDITS], [])


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-13T09:05:00Z",
        "2024-01-13T09:05:00.000+00:00",
        "2024-01-13T10:05:00+01:00",
        "2024-01-13 09:05",
        "2024-01-13 09:05:00 UTC",
        "2024/01/13 09:05:00",
        "13.01.2024 09:05",
        "1/13/2024 9:05 AM",
        "Sat, 13 Jan 2024 09:05:00 GMT",
        "Sat Jan 13 2024 10:05:00 GMT+0100",
        "09:05, 13 January 2024 (UTC)",
        "20240113090500",
        20240113090500,
        20240113090500.0,
        "2024-01-13 10:05:00 UTC +01:00",
        "2024-01-13 10:05:00 GMT +1",
        "2024-01-13T09-05-00",
        "2024-01-13 10:05:00 +0100 CET",
        "2024-01-13T10:05:00+01:00[Europe/Paris]",
        "Sat, 13 Jan 2024 04:05:00 -0500 (EST)",
        "Sat Jan 13 2024 10:05:00 GMT+0100 (Central European Standard Time)",
        1705136700,
        "1705136700.0",
        1705136700000,
    ],
)
def test_spellings_of_a_time(tmp_path, spelling):
    assert read_one(tmp_path, timestamp=spelling).info.timestamp == TIME


@pytest.mark.parametrize(
    "spelling", [1234567, 1234567.0, "1234567", " 1234567 ", "1,234,567", "1 234 567", "1.234.567"]
)
def test_spellings_of_a_number(tmp_path, spelling):
    assert read_one(tmp_path, rev_id=spelling).info.rev_id == 1234567


@pytest.mark.parametrize("missing", [None, "", float("nan")])
def test_spellings_of_a_missing_value(tmp_path, missing):
    keys = ("user", "parent_id", "reverted_at", "categories", "excerpt", "namespace", "lang")
    assert read_one(tmp_path, **dict.fromkeys(keys, missing)) == admit(edit(user=None))


def test_a_date_with_dots_has_its_day_first(tmp_path):
    assert read_one(tmp_path, timestamp="02.01.2024 09:05").info.timestamp == TIME.replace(day=2)


def test_defaults_and_unknown_keys(tmp_path):
    assert read(tmp_path, as_line(edit(), note="x").replace('"x"', r'"\ud83d"')) == ([admit(edit())], [])
    assert read_one(tmp_path, user=1984.0, parent_id="NaN", reverted_at="NaT") == admit(edit(user="1984"))
    info = read_one(tmp_path, wiki="dewiki", title="User talk:Ann", colour="blue").info
    assert (info.lang, info.namespace) == ("de", 3)
    assert read_one(tmp_path, title=1984).info.title == "1984"


def test_stray_spaces_make_no_new_name(tmp_path):
    names = {"wiki": " dewiki ", "title": "Pellam\u00a0Bridge", "user": "192.0.2.1\t"}
    assert read_one(tmp_path, **names) == admit(edit(wiki="dewiki"))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list_gets_one_message_that_says_what_to_do(tmp_path, indent):
    revisions, (problem,) = read(tmp_path, json.dumps([json.loads(as_line(edit()))], indent=indent))
    assert revisions == []
    assert "a JSON list, not one edit a line" in problem


def test_null_text_is_not_available_and_empty_text_is_a_blank_page(tmp_path):
    assert read_one(tmp_path, old_text=None).change is None
    assert read_one(tmp_path, old_text="").change.old_size == 0


def without(key):
    return json.dumps({name: value for name, value in json.loads(as_line(edit())).items() if name != key})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            as_line(edit(), timestamp="01/02/2024 10:00"),
            "'01/02/2024 10:00' can be read as more than one date",
        ),
        (as_line(edit(), timestamp="13/01/14 10:00"), "can be read as more than one date"),
        (as_line(edit(), timestamp="202401130905"), "a Unix time or as a date"),
        (as_line(edit(), timestamp=2024011309), "a Unix time or as a date"),
        (as_line(edit(), timestamp="March 2024"), "can be read as more than one date"),
        (as_line(edit(), timestamp="2024-01-13 09:05 CST"), "time zone"),
        (as_line(edit(), timestamp=45304.37), "timestamp '45304.37' is not a date"),
        (as_line(edit(), reverted_at="2001-01-01"), "reverted_at is before the edit's timestamp"),
        (as_line(edit(), rev_id="1.234"), "rev_id is '1.234'"),
        (as_line(edit(), rev_id="1.000"), "rev_id is '1.000'"),
        (as_line(edit(), rev_id=True), "rev_id is true or false"),
        (as_line(edit(), rev_id=2**70), "must be from 1 to"),
        (as_line(edit(), title="x" * 2000), "title is longer than the limit"),
        (as_line(edit(), user="a\0b"), "user holds a NUL"),
        (as_line(edit(), new_text=["a"]), "new_text is"),
        pytest.param(
            as_line(edit(), new_text="x" * (MAX_TEXT_BYTES + 1)), "the limit is 16 MiB", id="too large"
        ),
        (without("user"), "user is missing"),
        (without("wiki"), "wiki is missing"),
        (as_line(edit())[:50], "not one JSON object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ("[1, 2]", "one JSON object a line"),
        (as_line(edit(), comment="café").encode("cp1252"), "not valid UTF-8"),
        (as_line(edit(), new_text="café").encode("cp1252"), "not valid UTF-8"),
    ],
)
def test_a_bad_line_is_named_and_the_others_are_kept(tmp_path, line, message):
    bad = line if isinstance(line, bytes) else line.encode()
    revisions, (problem,) = read(
        tmp_path, b"\n".join([as_line(edit(7)).encode(), b"", bad, as_line(edit(8)).encode()])
    )
    assert [revision.info.rev_id for revision in revisions] == [7, 8]
    assert "file0: line 3: " in problem
    assert message in problem


def test_the_wiki_option_fills_in_only_what_is_missing(tmp_path):
    revisions, _ = read(
        tmp_path, "\n".join([without("wiki"), as_line(edit(2), wiki=None), as_line(edit(3))]), wiki="ours"
    )
    assert [revision.info.wiki for revision in revisions] == ["ours", "ours", "enwiki"]
