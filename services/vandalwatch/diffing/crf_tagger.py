"""The bundled part-of-speech tagger: a CRF over word forms."""

from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

from vandalwatch.models.bundle import Bundle
from vandalwatch.models.crf import Attributes, Crf, hashed, shape

FEATURES = "tagger-2"
WEIGHTS = "tagger.crfsuite"
FAMILIAR_WORDS = "familiar-words.txt"  # The `identity` of each word that training saw often, one a line.

_SUFFIX_LETTERS = (1, 2, 3, 4)  # Inflections; a fifth letter is one more look-up for little gain.
_PREFIX_LETTERS = 4  # Enough of a stem to link a new inflection to a known one.
_CACHED_WORDS = 2**15  # Most of running text, in some 25 MB.


class _Form(NamedTuple):
    """A word's attributes, as bytes: CRFsuite would encode a string anew each time that it met it."""

    identity: bytes
    # Each attribute costs a look-up, and a familiar word's spelling adds nothing to its identity.
    if_familiar: tuple[bytes, ...]
    if_rare: tuple[bytes, ...]
    for_next: bytes
    for_previous: bytes


def identity(word: str) -> bytes:
    return hashed(word.lower().replace("’", "'")).encode()


@lru_cache(maxsize=_CACHED_WORDS)
def _form(word: str) -> _Form:
    whole = identity(word)
    known: tuple[bytes, ...] = (whole,)
    # `l'homme` is one token, which must profit from all that is known of `l'` and of `homme`.
    head, _, stem = word.replace("’", "'").rpartition("'")
    if head:
        known += (b"e" + identity(head), identity(stem))
    lower = stem.lower()
    shaped = (*known, f"h{shape(stem)}".encode())
    suffixes = [f"s{hashed(lower[-size:])}".encode() for size in _SUFFIX_LETTERS if size <= len(lower)]
    spelt = (*shaped, f"p{hashed(lower[:_PREFIX_LETTERS])}".encode(), *suffixes)
    return _Form(whole, known if word == word.lower() else shaped, spelt, b"<" + whole, b">" + whole)


def tag_attributes(words: Sequence[str], familiar: Container[bytes]) -> list[Attributes]:
    forms = list(map(_form, words))
    before = [b"first", *[form.for_next for form in forms]]
    after = [*[form.for_previous for form in forms[1:]], b"last"]
    return [
        (*(form.if_familiar if form.identity in familiar else form.if_rare), left, right)
        for form, left, right in zip(forms, before, after, strict=False)
    ]


class CrfTagger:
    def __init__(self, bundle: Bundle) -> None:
        bundle.require_features(FEATURES)
        self.version = bundle.version
        with bundle.loading():
            self._familiar = frozenset(bundle.files[FAMILIAR_WORDS].split())
            # Opening copies no weights, so there is nothing to gain by waiting for the first edit.
            self._crf = Crf(bundle.files[WEIGHTS])

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        return [
            self._crf.best_labels(tag_attributes(words, self._familiar)) if words else []
            for words in sentences
        ]
