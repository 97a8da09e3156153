"""What the word CRF sees of an edit: the words of its added sentences, as one sequence."""

from typing import NamedTuple

from vandalwatch.labeling.forms import FormReader
from vandalwatch.labeling.sides import Side

VANDAL, NORMAL = "v", "n"

_BETWEEN_SENTENCES = (b"gap",)


class WordSequence(NamedTuple):
    items: list[tuple[bytes, ...]]
    places: list[tuple[int, int, int]]  # For each word: its item, its sentence, and its token there.
    inserted: list[bool]  # For each word.


def word_sequence(inserted: Side, removed: Side, form: FormReader) -> WordSequence:
    """A kept word is vandalism only if an earlier edit left it, so it is described by its form alone."""
    words = WordSequence([], [], [])
    for number, (sentence, tokens) in enumerate(
        zip(inserted.sentences, inserted.sentence_tokens, strict=True)
    ):
        tags = ["^", *sentence.tags, "$"]
        for i, (token, zone, changed) in enumerate(
            zip(tokens, sentence.zones, sentence.changed, strict=True)
        ):
            if zone == "markup":
                continue
            words.places.append((len(words.items), number, i))
            words.inserted.append(changed)
            words.items.append(
                (
                    *form(token).if_inserted,
                    f"z{zone} {token in removed.counts}".encode(),
                    f"<{tags[i]} {tags[i + 1]}".encode(),
                    f">{tags[i + 1]} {tags[i + 2]}".encode(),
                )
                if changed
                else form(token).if_kept
            )
        words.items.append(_BETWEEN_SENTENCES)
    return words
