"""The bundled part-of-speech tagger: a CRF over word forms."""

from collections.abc import Container, Sequence
from functools import lru_cache, partial
from operator import add

from vandalwatch.models.bundle import Bundle
from vandalwatch.models.crf import Attributes, Crf, hashed, shape

FEATURES = "tagger-2"
WEIGHTS = "tagger.crfsuite"
FAMILIAR_WORDS = "familiar-words.txt"  # The `identity` of each word that training saw often, one a line.

_SUFFIX_LETTERS = (1, 2, 3, 4)  # Inflections; a fifth letter is one more look-up for little gain.
_PREFIX_LETTERS = 4  # Enough of a stem to link a new inflection to a known one.
_CACHED_WORDS = 2**15  # Most of running text, in some 20 MB.


def identity(word: str) -> bytes:
    return hashed(word.lower().replace("’", "'"))


class TagAttributes:
    """What the CRF sees of a sentence. They are bytes, as CRFsuite would encode a string at each use."""

    def __init__(self, familiar: Container[bytes]) -> None:
        self._form = lru_cache(_CACHED_WORDS)(partial(_form, familiar))

    def __call__(self, words: Sequence[str]) -> list[Attributes]:
        own, for_next, for_previous = zip(*map(self._form, words), strict=True)
        return [*map(add, own, zip((b"first", *for_next), (*for_previous[1:], b"last"), strict=False))]


def _form(familiar: Container[bytes], word: str) -> tuple[tuple[bytes, ...], bytes, bytes]:
    """A word's own attributes, and those that it gives to the next word and to the one before."""
    whole = identity(word)
    own = [whole]
    # `l'homme` is one token, which must profit from all that is known of `l'` and of `homme`.
    head, _, stem = word.replace("’", "'").rpartition("'")
    if head:
        own += b"e" + identity(head), identity(stem)
    # Each attribute costs a look-up, and a familiar word's spelling adds nothing to its identity.
    if whole not in familiar or word != word.lower():
        own.append(b"h" + shape(stem).encode())
    if whole not in familiar:
        lower = stem.lower()
        own.append(b"p" + hashed(lower[:_PREFIX_LETTERS]))
        own += [b"s" + hashed(lower[-size:]) for size in _SUFFIX_LETTERS[: len(lower)]]
    return tuple(own), b"<" + whole, b">" + whole


class CrfTagger:
    def __init__(self, bundle: Bundle) -> None:
        bundle.require_features(FEATURES)
        self.version = bundle.version
        with bundle.loading():
            self._attributes = TagAttributes(frozenset(bundle.files[FAMILIAR_WORDS].split()))
            # Opening copies no weights, so there is nothing to gain by waiting for the first edit.
            self._crf = Crf(bundle.files[WEIGHTS])

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        return [self._crf.best_labels(self._attributes(words)) if words else [] for words in sentences]
