"""Turns a change into a diff of bounded size."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import accumulate, islice
from typing import Self, TypeVar

from vandalwatch.diffing.alignment import changed_tokens
from vandalwatch.diffing.crf_tagger import CrfTagger
from vandalwatch.diffing.sentences import Span, changed_sentences
from vandalwatch.diffing.stanza_tagger import load_stanza_taggers
from vandalwatch.diffing.tagger import Tagger, readable_positions
from vandalwatch.diffing.tokens import Tokens, tokenize
from vandalwatch.domain.diffs import UNTAGGED, Diff, Sentence
from vandalwatch.domain.edits import Change
from vandalwatch.models.bundle import TAGGER_PREFIX, Bundle
from vandalwatch.models.word_lists import word_kind
from vandalwatch.runtime.settings import Settings

# Aligning words is quadratic, so it sees this much of each side's changed sentences at most.
MAX_ALIGNED_CHARS = 24_000
# What is kept of each side: it bounds the stored diff and the time that the CRFs take.
MAX_KEPT_TOKENS = 1200
MAX_RUDE_SENTENCES = 3  # Kept from between the ends as well.

T = TypeVar("T")


class Differ:
    def __init__(self, bundles: Mapping[str, Bundle], preferred: Mapping[str, Tagger] | None = None) -> None:
        """Tags with the bundles, but for the languages that have a `preferred` tagger."""
        self._taggers: dict[str, Tagger] = {
            name.removeprefix(TAGGER_PREFIX): CrfTagger(bundle)
            for name, bundle in bundles.items()
            # One that has learnt from nothing turns its language's tags off.
            if name.startswith(TAGGER_PREFIX) and (bundle.files or bundle.manifest.data)
        }
        self._taggers.update(preferred or {})

    @classmethod
    def from_settings(cls, settings: Settings, bundles: Mapping[str, Bundle]) -> Self:
        return cls(bundles, load_stanza_taggers(settings.stanza_dir) if settings.tagger == "stanza" else None)

    def tagger_for(self, lang: str) -> Tagger | None:
        """A variant such as `de-ch` that has no tagger of its own gets that of its language."""
        return self._taggers.get(lang) or self._taggers.get(lang.partition("-")[0])

    def diff(self, change: Change) -> Diff:
        all_spans = changed_sentences(change.old_text, change.new_text)
        spans = [_both_ends(side, lambda span: len(span[1]), MAX_ALIGNED_CHARS) for side in all_spans]
        tokens = [[tokenize(text) for _, text in side] for side in spans]
        flags = changed_tokens(*([text for sentence in side for text in sentence.texts] for side in tokens))
        sentences = [_with_changes(*side, change.offset) for side in zip(spans, tokens, flags, strict=True)]
        removed, added = (_both_ends(side, lambda s: len(s.zones), MAX_KEPT_TOKENS) for side in sentences)
        if len(added) < len(sentences[1]):
            added = _with_rude_ones(added, sentences[1])
        return Diff(
            added=_tagged(added, self.tagger_for(change.lang)),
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


def _with_rude_ones(kept: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    """Else the middle of a long addition would be a safe place for abuse."""
    starts = {sentence.start for sentence in kept}
    rude = (s for s in sentences if s.start not in starts and "vulgar" in map(word_kind, s.changed_words()))
    return sorted([*kept, *islice(rude, MAX_RUDE_SENTENCES)], key=lambda sentence: sentence.start)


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


def _tagged(sentences: list[Sentence], tagger: Tagger | None) -> tuple[Sentence, ...]:
    """One edit is one batch: a neural tagger's rounding, and so a tag, could depend on other edits."""
    tags = [[UNTAGGED] * len(sentence.zones) for sentence in sentences]
    if tagger is not None:
        positions = [readable_positions(sentence.zones) for sentence in sentences]
        tokens = [sentence.tokens() for sentence in sentences]
        guesses = tagger.tag([[own[i] for i in read] for own, read in zip(tokens, positions, strict=True)])
        for own_tags, read, guessed in zip(tags, positions, guesses, strict=True):
            for position, tag in zip(read, guessed, strict=True):
                own_tags[position] = tag
    return tuple(replace(sentence, tags=tuple(own)) for sentence, own in zip(sentences, tags, strict=True))
