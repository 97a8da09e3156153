"""The changed tokens of one side of a diff, gathered for the features."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, pairwise
from math import nan
from operator import ne, or_

from vandalwatch.domain.diffs import UNREAD_ZONES, Sentence
from vandalwatch.labeling.lexicon import Lexicon
from vandalwatch.models.word_lists import harmless_words

_ORDINARY = "de"  # Stands in for a word such as Swedish "slut". It is common and dull in many languages.


class Side:
    def __init__(self, sentences: Sequence[Sentence], lang: str) -> None:
        self.sentences = sentences
        self.sentence_tokens = [sentence.tokens() for sentence in sentences]  # The kept ones too.
        if harmless := harmless_words(lang):
            self.sentence_tokens = [
                own if harmless.isdisjoint(own) else [_ORDINARY if t in harmless else t for t in own]
                for own in self.sentence_tokens
            ]
        self.tokens: list[str] = []
        zones: list[str] = []
        for sentence, tokens in zip(sentences, self.sentence_tokens, strict=True):
            self.tokens += compress(tokens, sentence.changed)
            zones += compress(sentence.zones, sentence.changed)
        self.zones, self.counts = Counter(zones), Counter(self.tokens)
        # What a reader of the page meets, and of that, what begins with a letter.
        self.words = [
            token for token, zone in zip(self.tokens, zones, strict=True) if zone not in UNREAD_ZONES
        ]
        self.lettered = [word for word in self.words if word[0].isalpha()]
        self.numbers = [word for word in self.words if word[0].isdigit()]
        self.text = " ".join(self.words)

    def kept_words(self, sentences: int) -> list[str]:
        return [
            token
            for sentence, tokens in zip(self.sentences[:sentences], self.sentence_tokens, strict=False)
            for token, changed, zone in zip(tokens, sentence.changed, sentence.zones, strict=True)
            if not changed and zone not in UNREAD_ZONES and token[0].isalpha()
        ]

    def known_pairs(self, lexicon: Lexicon, sentences: int) -> tuple[float, float]:
        """The share of the changed pairs of words that articles use, and of those that join kept text."""
        pairs: list[tuple[str, str]] = []
        joins: list[bool] = []
        for sentence, tokens in zip(self.sentences[:sentences], self.sentence_tokens, strict=False):
            lettered = [token[0].isalpha() for token in tokens]
            changed = [*compress(sentence.changed, lettered)]
            touched = [*map(or_, changed, changed[1:])]
            pairs += compress(pairwise(map(str.lower, compress(tokens, lettered))), touched)
            joins += compress(map(ne, changed, changed[1:]), touched)
        known = lexicon.known_pairs(pairs)
        return mean(known), mean([*compress(known, joins)])


def mean(values: Sequence[float]) -> float:
    """NaN, which the trees take for "does not apply", if there are none."""
    return sum(values) / len(values) if values else nan
