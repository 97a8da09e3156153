"""What the word CRF sees of each token, and the probabilities that it gives."""

from collections.abc import Iterator
from functools import lru_cache

from vandalwatch.domain.diffs import Diff, Sentence
from vandalwatch.models.crf import Attributes, Crf, hashed, shape

VANDAL, NORMAL = "v", "n"

_KEPT = ("kept",)  # A word that the edit did not touch is context only.
_GRAM_CHARS = 14  # Letters further into a word add little, and gibberish has no end of them.


@lru_cache(maxsize=2**15)
def _form(token: str) -> tuple[str, ...]:
    lower = token.lower()
    padded = f"^{lower[:_GRAM_CHARS]}$"
    grams = (f"g{hashed(padded[i : i + 3])}" for i in range(len(padded) - 2))
    return (f"w{hashed(lower)}", f"h{shape(token)}", f"l{min(len(token), 20) // 2}", *grams)


def word_attributes(diff: Diff) -> Iterator[list[Attributes]]:
    """One sequence for each added sentence."""
    removed = {token.lower() for sentence in diff.removed for token in sentence.changed_tokens()}
    return (_sentence_attributes(sentence, removed) for sentence in diff.added)


def _sentence_attributes(sentence: Sentence, removed: set[str]) -> list[Attributes]:
    tokens = sentence.tokens()
    tags = ["^", "^", *sentence.tags, "$", "$"]
    changed = [None, *sentence.changed, None]
    items: list[Attributes] = []
    for i, token in enumerate(tokens):
        if not sentence.changed[i]:
            items.append(_KEPT)
            continue
        form = _form(token)
        far_left, left, tag, right, far_right = tags[i : i + 5]
        items.append(
            (
                *form,
                f"z{sentence.zones[i]}",
                f"t{tag}",
                f"<{left} {tag}",
                f">{tag} {right}",
                f"<<{far_left} {left}",
                f">>{right} {far_right}",
                f"b{_form(tokens[i - 1])[0] if i else '^'}{form[0]}",
                f"e{changed[i]} {changed[i + 2]} {form[1][:2]}",
                "rewritten" if token.lower() in removed else "new",
            )
        )
    return items


def word_scores(crf: Crf, diff: Diff) -> list[float]:
    """P(vandalism) of each inserted token, in the order of the diff."""
    scores = []
    for sentence, items in zip(diff.added, word_attributes(diff), strict=True):
        scores += crf.marginals(items, VANDAL, sentence.changed_positions())
    return scores
