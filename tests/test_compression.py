import bz2
import gzip
import io
import lzma
import os
import random
import threading

import py7zr
import pytest

from support.inputs import as_line, edit, export_xml, page_xml, read, revision_xml
from vandalwatch.ingestion.files.compression import zstd
from vandalwatch.ingestion.files.source import FileSource


def seven_zip(*members):
    buffer = io.BytesIO()
    with py7zr.SevenZipFile(buffer, "w") as archive:
        for number, member in enumerate(members):
            archive.writestr(member, f"member{number}")
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lzma.compress,
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "zst": zstd.compress,
    "7z": seven_zip,
}
TEXTS = [random.Random(number).randbytes(2000).hex() for number in range(200)]
CONTENTS = {
    "xml": export_xml(page_xml(*(revision_xml(i, text) for i, text in enumerate(TEXTS, start=1)))).encode(),
    "jsonl": "\n".join(as_line(edit(i, new_text=text)) for i, text in enumerate(TEXTS, start=1)).encode(),
}


@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_file_reads_like_the_plain_one_whatever_its_name(tmp_path, packer, content):
    revisions, problems = read(tmp_path, PACKERS[packer](CONTENTS[content]))
    assert (len(revisions), problems) == (200, [])
    assert revisions == read(tmp_path, CONTENTS[content])[0]


@pytest.mark.parametrize("packer", ["gz", "bz2", "xz", "zst"])
def test_a_file_of_several_streams_is_read_to_its_end(tmp_path, packer):
    data = CONTENTS["xml"]
    assert len(read(tmp_path, PACKERS[packer](data[:5000]) + PACKERS[packer](data[5000:]))[0]) == 200


@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("packer", ["gz", "bz2", "xz", "lzma", "zst"])
def test_a_broken_download_keeps_what_came_before_the_cut(tmp_path, packer, content):
    packed = PACKERS[packer](CONTENTS[content])
    revisions, (problem,) = read(tmp_path, packed[: len(packed) * 3 // 4])
    assert 100 < len(revisions) < 200
    assert revisions == read(tmp_path, CONTENTS[content])[0][: len(revisions)]
    assert "after line" in problem
    assert problem.endswith("the compressed file is cut off")


@pytest.mark.parametrize("packer", PACKERS)
def test_damage_is_reported(tmp_path, packer):
    packed = PACKERS[packer](CONTENTS["xml"])
    revisions, problems = read(tmp_path, packed[:20] + bytes(200) + packed[220:])
    assert (revisions, len(problems)) == ([], 1)


def test_a_7z_of_several_files_is_refused(tmp_path):
    assert "holds 2 files" in read(tmp_path, seven_zip(b"a", b"b"))[1][0]


def test_a_7z_that_is_left_half_read_leaves_no_thread(tmp_path):
    before = threading.active_count()
    revisions, _ = read(tmp_path, seven_zip(CONTENTS["xml"]), seven_zip(CONTENTS["jsonl"]))
    assert (len(revisions), threading.active_count()) == (400, before)


def test_a_pipe_is_read(tmp_path):
    pipe, problems = tmp_path / "pipe", []
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(CONTENTS["jsonl"])], daemon=True).start()
    source = FileSource([pipe], problems.append)
    assert source.fingerprint() != source.fingerprint()
    assert (len(list(source.revisions())), problems) == (200, [])
