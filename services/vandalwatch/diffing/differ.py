"""Turns a change into a diff of bounded size."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

from vandalwatch.diffing.alignment import changed_tokens
from vandalwatch.diffing.sentences import Span, changed_sentences
from vandalwatch.diffing.tagger import Tagger
from vandalwatch.diffing.tokens import Tokens, tokenize
from vandalwatch.domain.diffs import UNTAGGED, Diff, Sentence
from vandalwatch.domain.edits import Change
from vandalwatch.models.bundle import TAGGER_PREFIX, Bundle

# Aligning words is quadratic, so it sees this much of each side's changed sentences at most.
MAX_ALIGNED_CHARS = 24_000
# What is kept of each side: it bounds the stored diff and the time that the CRFs take.
MAX_KEPT_TOKENS = 1200

T = TypeVar("T")


class Differ:
    def __init__(self, bundles: Mapping[str, Bundle]) -> None:
        self._taggers = {
            name.removeprefix(TAGGER_PREFIX): Tagger(bundle)
            for name, bundle in bundles.items()
            if name.startswith(TAGGER_PREFIX)
        }

    def diff(self, change: Change) -> Diff:
        all_spans = changed_sentences(change.old_text, change.new_text)
        spans = [_both_ends(side, lambda span: len(span[1]), MAX_ALIGNED_CHARS) for side in all_spans]
        tokens = [[tokenize(text) for _, text in side] for side in spans]
        flags = changed_tokens(*([text for sentence in side for text in sentence.texts] for side in tokens))
        sentences = [_with_changes(*side, change.offset) for side in zip(spans, tokens, flags, strict=True)]
        removed, added = (_both_ends(side, lambda s: len(s.zones), MAX_KEPT_TOKENS) for side in sentences)
        tagger = self._taggers.get(change.lang.partition("-")[0])
        return Diff(
            added=tuple(_tagged(sentence, tagger) for sentence in added),
            removed=tuple(removed),
            old_size=change.old_size,
            size_change=change.size_change,
            truncated=spans != list(all_spans) or [removed, added] != sentences,
        )


def _both_ends(items: list[T], size: Callable[[T], int], budget: int) -> list[T]:
    """All the items if they fit, else the first and the last ones: vandals favour the ends of a page."""
    sizes = [size(item) for item in items]
    if sum(sizes) <= budget:
        return items
    head = sum(total <= budget / 2 for total in accumulate(sizes))
    tail = sum(total <= budget / 2 for total in accumulate(reversed(sizes)))
    return items[:head] + items[len(items) - tail :]


def _with_changes(spans: list[Span], tokens: list[Tokens], flags: list[bool], offset: int) -> list[Sentence]:
    sentences = []
    position = 0
    for (start, text), (texts, starts, zones) in zip(spans, tokens, strict=True):
        changed = flags[position : position + len(texts)]
        position += len(texts)
        if any(changed):
            sentences.append(
                Sentence(
                    text=text,
                    start=offset + start,
                    token_starts=tuple(starts),
                    token_ends=tuple(at + len(token) for at, token in zip(starts, texts, strict=True)),
                    zones=tuple(zones),
                    changed=tuple(changed),
                )
            )
    return sentences


def _tagged(sentence: Sentence, tagger: Tagger | None) -> Sentence:
    """Tags the words as a reader meets them, with the markup taken out."""
    tags = [UNTAGGED] * len(sentence.zones)
    if tagger is not None:
        tokens = sentence.tokens()
        positions = [i for i, zone in enumerate(sentence.zones) if zone not in ("markup", "url")]
        for position, tag in zip(positions, tagger.tag([tokens[i] for i in positions]), strict=True):
            tags[position] = tag
    return replace(sentence, tags=tuple(tags))
