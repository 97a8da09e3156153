"""Builds the lexicon from the text of articles and from wordfreq's lists of everyday words."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import islice, pairwise
from math import log10
from pathlib import Path
from statistics import median, mode

import numpy as np
import safetensors.numpy

from vandalwatch.domain.errors import InvalidInputError, SetupError
from vandalwatch.ingestion.files.source import FileSource, Page
from vandalwatch.labeling.lexicon import PAIR_BITS, STEPS, Frequency, Lexicon, pair_hashes, word_hash
from vandalwatch_training.edit_corpus import refuse

MAX_PAGES = 5000  # More would set so many bits that every pair looks known.
_MIN_PAGES = 2  # What only one page says may be its typo, or its vandalism.
_OWN_WORDS, _FOREIGN_WORDS = 50_000, 20_000
_LANGUAGES = ("en", "de", "es", "fr", "ru")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


def read_pages(paths: Sequence[Path], left_out: Container[tuple[str, str]]) -> list[Page]:
    """`left_out` holds the wikis and titles of the training edits, whose later text gives their fate away."""
    found = (page for page in FileSource(paths, refuse).pages() if (page.wiki, page.title) not in left_out)
    pages = list(islice(found, MAX_PAGES))
    if len(pages) < _MIN_PAGES:
        raise InvalidInputError("too few articles for a lexicon; those with a training edit do not count")
    return pages


def _main_language(pages: Sequence[Page]) -> str:
    return mode(page.lang.partition("-")[0] for page in pages)


def build_lexicon(pages: Sequence[Page], alone: str | None = None) -> Lexicon:
    """For the language `alone`, the pages stand for everyday speech too, and wordfreq is not used."""
    words, pairs = Counter[str](), Counter[tuple[str, str]]()
    for page in pages:
        found = _WORD.findall(page.text.lower())
        words.update({word.replace("’", "'") for word in found})
        pairs.update(set(pairwise(found)))
    everyday: tuple[dict[str, float], dict[str, float]]
    if alone:
        total, languages = words.total(), [alone.partition("-")[0]]
        everyday = {w: log10(1e9 * count / total) for w, count in words.items() if count >= _MIN_PAGES}, {}
    else:
        everyday, languages = _everyday_words(_main_language(pages)), [*_LANGUAGES, _main_language(pages)]
    entries = {word_hash(word): each for word, each in sorted(_frequencies(words, pages, *everyday).items())}
    hashes = sorted(entries)
    steps = np.rint(np.array([entries[each] for each in hashes]) * STEPS).clip(-128, 127).astype(np.int8)
    bits = np.zeros(PAIR_BITS, dtype=bool)
    bits[pair_hashes(pair for pair, count in pairs.items() if count >= _MIN_PAGES)] = True
    arrays = {
        "hashes": np.array(hashes, dtype=np.uint32),
        "frequencies": steps.ravel(),
        "languages": np.frombuffer(" ".join(languages).encode(), dtype=np.uint8),
        "pairs": np.packbits(bits, bitorder="little"),
    }
    return Lexicon(safetensors.numpy.save(arrays))


def _frequencies(
    counts: Counter[str], pages: Sequence[Page], own: dict[str, float], foreign: dict[str, float]
) -> dict[str, Frequency]:
    def in_articles(word: str) -> float:
        return log10(1e6 * (counts[word] + 0.5) / len(pages))

    # How common in articles a word usually is, for each tenth of a power of ten in everyday language.
    alike = defaultdict(list)
    for word, everyday in own.items():
        alike[round(everyday, 1)].append(in_articles(word))
    usual = {level: median(values) for level, values in alike.items()}

    entries = {w: Frequency(0.0, in_articles(w), 0.0) for w, count in counts.items() if count >= _MIN_PAGES}
    for word, everyday in own.items():
        entries[word] = Frequency(everyday, in_articles(word), usual[round(everyday, 1)] - in_articles(word))
    # The articles say nothing of another language, so its words count as usual ones.
    for word, everyday in foreign.items():
        if everyday > own.get(word, 0.0) + 1:
            entries[word] = Frequency(everyday, usual.get(round(everyday, 1), in_articles(word)), 0.0)
    return entries


def _everyday_words(own: str) -> tuple[dict[str, float], dict[str, float]]:
    """The common words of this language, and those of the others."""
    try:
        import wordfreq
    except ImportError as error:
        raise SetupError(
            "building a lexicon needs wordfreq: install Vandalwatch's extra `lexicon`"
        ) from error

    def commonest(lang: str, count: int) -> list[tuple[str, float]]:
        frequencies = wordfreq.get_frequency_dict(lang)
        return [(word, log10(1e9 * frequencies[word])) for word in wordfreq.top_n_list(lang, count)]

    others = [pair for lang in _LANGUAGES if lang != own for pair in commonest(lang, _FOREIGN_WORDS)]
    listed = commonest(own, _OWN_WORDS) if own in wordfreq.available_languages() else []
    return dict(listed), dict(sorted(others, key=lambda pair: pair[1]))
