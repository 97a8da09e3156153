"""What the word CRF sees of an edit: the words of its added sentences, as one sequence."""

from functools import lru_cache
from itertools import count, repeat
from typing import NamedTuple

from vandalwatch.labeling.forms import Forms
from vandalwatch.labeling.sides import Side

VANDAL, NORMAL = "v", "n"

_BETWEEN_SENTENCES = (b"gap",)


class WordSequence(NamedTuple):
    items: list[tuple[bytes, ...]]
    places: list[tuple[int, int, int]]  # For each word: its item, its sentence, and its token there.
    inserted: list[bool]  # For each word.


def word_sequence(inserted: Side, removed: Side, forms: Forms) -> WordSequence:
    """A kept word is vandalism only if an earlier edit left it, so it is described by its form alone."""
    words = items, places, are_inserted = WordSequence([], [], [])
    form, if_inserted, went = forms.of, forms.if_inserted, removed.counts
    for number, (sentence, tokens) in enumerate(
        zip(inserted.sentences, inserted.sentence_tokens, strict=True)
    ):
        zones, changed, tags = sentence.zones, sentence.changed, ("^", *sentence.tags, "$")
        read = [i for i, zone in enumerate(zones) if zone != "markup"]
        places += zip(count(len(items)), repeat(number), read)
        are_inserted += map(changed.__getitem__, read)
        items += [
            if_inserted(tokens[i]) + _setting(zones[i], tokens[i] in went, tags[i : i + 3])
            if changed[i]
            else form(tokens[i]).if_kept
            for i in read
        ]
        items.append(_BETWEEN_SENTENCES)
    return words


@lru_cache(maxsize=2**13)
def _setting(zone: str, also_removed: bool, tags: tuple[str, ...]) -> tuple[bytes, ...]:
    before, own, after = tags
    return f"z{zone} {also_removed}".encode(), f"<{before} {own}".encode(), f">{own} {after}".encode()
