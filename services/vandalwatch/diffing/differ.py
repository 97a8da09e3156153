"""Turns a change into a diff of bounded size."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate, chain, islice
from typing import NamedTuple, Self, TypeVar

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
        all_old, all_new = changed_sentences(change.old_text, change.new_text)
        old_spans, new_spans = _aligned_ends(all_old), _aligned_ends(all_new)
        old, new = [tokenize(text) for _, text in old_spans], [tokenize(text) for _, text in new_spans]
        went, came = changed_tokens(_joined(old), _joined(new))
        all_removed, all_added = _with_changes(old_spans, old, went), _with_changes(new_spans, new, came)
        removed, added = _kept_ends(all_removed), _kept_ends(all_added)
        if len(added) < len(all_added):
            added = _with_rude_ones(added, all_added)
        tags = _tags(added, self.tagger_for(change.lang))
        return Diff(
            added=tuple([each.sentence(change.offset, own) for each, own in zip(added, tags, strict=True)]),
            removed=tuple([each.sentence(change.offset, ()) for each in removed]),
            old_size=change.old_size,
            size_change=change.size_change,
            truncated=(old_spans, new_spans, removed, added) != (all_old, all_new, all_removed, all_added),
        )


class _Changed(NamedTuple):
    start: int
    text: str
    tokens: Tokens
    flags: list[bool]

    def words(self) -> list[str]:
        texts = self.tokens.texts
        return [texts[i] for i in readable_positions(self.tokens.zones) if self.flags[i]]

    def sentence(self, offset: int, tags: Iterable[str]) -> Sentence:
        return Sentence(
            text=self.text,
            start=offset + self.start,
            token_starts=self.tokens.starts,
            token_ends=self.tokens.ends,
            zones=self.tokens.zones,
            changed=tuple(self.flags),
            tags=tuple(tags),
        )


def _joined(sentences: list[Tokens]) -> list[str]:
    return [*chain.from_iterable([sentence.texts for sentence in sentences])]


def _aligned_ends(spans: list[Span]) -> list[Span]:
    return _both_ends(spans, [len(text) for _, text in spans], MAX_ALIGNED_CHARS)


def _kept_ends(sentences: list[_Changed]) -> list[_Changed]:
    return _both_ends(sentences, [len(each.flags) for each in sentences], MAX_KEPT_TOKENS)


def _both_ends(items: list[T], sizes: list[int], budget: int) -> list[T]:
    """All the items if they fit, else the first and the last ones: vandals favour the ends of a page."""
    if sum(sizes) <= budget:
        return items
    head = bisect_right([*accumulate(sizes)], budget / 2)
    tail = bisect_right([*accumulate(reversed(sizes))], budget / 2)
    return items[:head] + items[len(items) - tail :]


def _with_rude_ones(kept: list[_Changed], sentences: list[_Changed]) -> list[_Changed]:
    """Else the middle of a long addition would be a safe place for abuse."""
    starts = {each.start for each in kept}
    left_out = (each for each in sentences if each.start not in starts)
    rude = (each for each in left_out if "vulgar" in map(word_kind, each.words()))
    return sorted([*kept, *islice(rude, MAX_RUDE_SENTENCES)], key=lambda each: each.start)


def _with_changes(spans: list[Span], tokens: list[Tokens], flags: list[bool]) -> list[_Changed]:
    sentences = []
    end = 0
    for (start, text), own in zip(spans, tokens, strict=True):
        changed = flags[end : (end := end + len(own.texts))]
        if True in changed:
            sentences.append(_Changed(start, text, own, changed))
    return sentences


def _tags(sentences: list[_Changed], tagger: Tagger | None) -> list[list[str]]:
    """One edit is one batch: a neural tagger's rounding, and so a tag, could depend on other edits."""
    tags = [[UNTAGGED] * len(each.flags) for each in sentences]
    if tagger is not None:
        positions = [readable_positions(each.tokens.zones) for each in sentences]
        texts = (each.tokens.texts for each in sentences)
        guesses = tagger.tag([[own[i] for i in read] for own, read in zip(texts, positions, strict=True)])
        for own_tags, read, guessed in zip(tags, positions, guesses, strict=True):
            for position, tag in zip(read, guessed, strict=True):
                own_tags[position] = tag
    return tags
