"""All that the models take from one token on its own, worked out once however often it comes."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from vandalwatch.labeling.bags import address_buckets, word_buckets
from vandalwatch.labeling.lexicon import Lexicon, word_hash
from vandalwatch.models.crf import shape
from vandalwatch.models.word_lists import word_kind

_CACHED_TOKENS = 2**15  # About 25 MB.


class Form(NamedTuple):
    kind: str | None
    everyday: float
    articles: float
    informal: float
    buckets: tuple[int, ...]
    # What the CRF sees of it.
    if_inserted: tuple[bytes, ...]
    if_kept: tuple[bytes, ...]


FormReader = Callable[[str], Form]


def form_reader(lexicon: Lexicon) -> FormReader:
    return lru_cache(_CACHED_TOKENS)(partial(_form, lexicon))


def _form(lexicon: Lexicon, token: str) -> Form:
    lower, kind = token.lower(), word_kind(token)
    buckets = (
        address_buckets(lower) if lower.startswith(("http://", "https://", "www.")) else word_buckets(lower)
    )
    everyday, articles, informal = lexicon.frequency(lower.replace("’", "'"))
    identity, usage = (
        b"w%x" % word_hash(lower),
        b"f%d %d %d %d" % (everyday, articles, 2 * informal, token[0].islower()),
    )
    sort = f"h{shape(token)}{kind or ''}".encode()
    ends = b"p%x" % word_hash(lower[:4]), b"s%x" % word_hash(lower[-3:])
    if_kept = identity, b"k" + sort, b"k" + usage
    return Form(kind, everyday, articles, informal, buckets, (identity, sort, usage, *ends), if_kept)
