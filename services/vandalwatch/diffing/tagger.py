"""The part-of-speech tagger: a CRF over word forms, giving Universal POS tags."""

from collections.abc import Sequence
from functools import lru_cache

from vandalwatch.models.bundle import Bundle
from vandalwatch.models.crf import Attributes, Crf, hashed, shape

FEATURES = "tagger-1"
WEIGHTS = "tagger.crfsuite"


@lru_cache(maxsize=2**15)
def _forms(word: str) -> tuple[tuple[str, ...], str, str]:
    """A word's own attributes, and those that it gives to the next word and to the one before."""
    lower = word.lower()
    identity = hashed(lower)
    own = (
        f"w{identity}",
        f"h{shape(word)}",
        f"p{hashed(lower[:3])}",
        *(f"s{length}{hashed(lower[-length:])}" for length in (1, 2, 3)),
    )
    return own, f"<{identity}", f">{identity}"


def tag_attributes(words: Sequence[str]) -> list[Attributes]:
    forms = [_forms(word) for word in words]
    before = ["first", *(form[1] for form in forms)]
    after = [*(form[2] for form in forms[1:]), "last"]
    return [[*form[0], left, right] for form, left, right in zip(forms, before, after, strict=False)]


class Tagger:
    def __init__(self, bundle: Bundle) -> None:
        bundle.require_features(FEATURES)
        self._crf = Crf(bundle.files[WEIGHTS])

    def tag(self, words: Sequence[str]) -> list[str]:
        return self._crf.best_labels(tag_attributes(words)) if words else []
