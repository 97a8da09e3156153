"""The form in which a diff is stored."""

import zlib

from vandalwatch.domain.diffs import Diff
from vandalwatch.store.codecs import codec

DIFF_FORMAT = 1  # The fields of `Diff`, as JSON.


def pack_diff(diff: Diff) -> bytes:
    return zlib.compress(codec(Diff).dump_json(diff), 1)


def unpack_diff(packed: bytes) -> Diff:
    return codec(Diff).validate_json(zlib.decompress(packed))
