"""All that the models take from one token on its own, worked out once however often it comes."""

from functools import lru_cache
from typing import NamedTuple

from vandalwatch.labeling.bags import address_buckets, word_buckets
from vandalwatch.labeling.lexicon import Lexicon
from vandalwatch.models.crf import hashed, shape
from vandalwatch.models.word_lists import word_kind

_CACHED_TOKENS = 2**15  # About 15 MB in each cache.


class Form(NamedTuple):
    kind: str | None
    everyday: float
    articles: float
    informal: float
    if_kept: tuple[bytes, ...]  # What the CRF sees of it.


class Forms:
    """Most tokens are only context, so what an inserted one needs besides is worked out apart."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.of = lru_cache(_CACHED_TOKENS)(self._form)
        self.if_inserted = lru_cache(_CACHED_TOKENS)(self._if_inserted)
        self.buckets = lru_cache(_CACHED_TOKENS)(_buckets)

    def _form(self, token: str) -> Form:
        lower, kind = token.lower(), word_kind(token)
        everyday, articles, informal = self._lexicon.frequency(lower.replace("’", "'"))
        sort = f"kh{shape(token)}{kind or ''}".encode()
        usage = b"kf%d %d %d %d" % (everyday, articles, 2 * informal, token[0].islower())
        return Form(kind, everyday, articles, informal, (b"w" + hashed(lower), sort, usage))

    def _if_inserted(self, token: str) -> tuple[bytes, ...]:
        (identity, sort, usage), lower = self.of(token).if_kept, token.lower()
        return identity, sort[1:], usage[1:], b"p" + hashed(lower[:4]), b"s" + hashed(lower[-3:])


def _buckets(token: str) -> list[int]:
    lower = token.lower()
    return (
        address_buckets(lower) if lower.startswith(("http://", "https://", "www.")) else word_buckets(lower)
    )
