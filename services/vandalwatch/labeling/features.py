"""The numbers from which the trees score an edit."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from vandalwatch.domain.diffs import Diff, Sentence
from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.users import is_logged_out
from vandalwatch.labeling.bags import bag_score, comment_bag, text_bag, typed_comment
from vandalwatch.labeling.words import word_scores
from vandalwatch.models.crf import Crf

FEATURES = "edits-1"

_REPEAT = re.compile(r"(\S)\1+")
_COMPARED_CHARS = 200  # Enough to tell a corrected spelling from a replacement.


@dataclass(frozen=True)
class TextModels:
    """The models that read the words. The trees see only what these conclude."""

    crf: Crf
    text_weights: NDArray[np.float32]
    comment_weights: NDArray[np.float32]

    def describe(self, info: EditInfo, diff: Diff) -> tuple[dict[str, float], list[float]]:
        """The edit's features, and the CRF's probability for each inserted token."""
        scores = word_scores(self.crf, diff)
        inserted, removed = _Side(diff.added), _Side(diff.removed)
        features = {
            "crf_max": max(scores, default=-1.0),
            "crf_min": min(scores, default=-1.0),
            "crf_mean": sum(scores) / len(scores) if scores else -1.0,
            "inserted_bag": bag_score(self.text_weights, text_bag(diff.added)),
            "removed_bag": bag_score(self.text_weights, text_bag(diff.removed)),
            # A vandal can type "fixed typo" too, so a comment's words only ever count against an edit.
            "comment_bag": max(bag_score(self.comment_weights, comment_bag(info.comment)), 0.0),
            **_context(info, diff),
            **inserted.counts("inserted"),
            **removed.counts("removed"),
            **inserted.spelling(),
            "similarity": Indel.normalized_similarity(
                inserted.text[:_COMPARED_CHARS].lower(), removed.text[:_COMPARED_CHARS].lower()
            ),
        }
        return features, scores


def _context(info: EditInfo, diff: Diff) -> dict[str, float]:
    return {
        "logged_out": info.user is not None and is_logged_out(info.user),
        "article": info.namespace == 0,
        "comment_chars": len(typed_comment(info.comment)),
        "has_comment": info.comment is not None,
        "new_page": diff.old_size == 0,
        "size_change": diff.size_change,
        "share_removed": max(0, -diff.size_change) / diff.old_size if diff.old_size else 0.0,
    }


class _Side:
    """The changed tokens of one side of a diff."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.zones: Counter[str] = Counter()
        self.tags: Counter[str] = Counter()
        self.words: list[str] = []
        for sentence in sentences:
            for position, token in zip(sentence.changed_positions(), sentence.changed_tokens(), strict=True):
                zone = sentence.zones[position]
                self.zones[zone] += 1
                if zone not in ("markup", "url"):
                    self.words.append(token)
                    self.tags.update(sentence.tags[position : position + 1])
        self.text = " ".join(self.words)

    def counts(self, prefix: str) -> dict[str, float]:
        zones = self.zones
        counts = {
            "sentences": len(self.sentences),
            "whole_sentences": sum(all(sentence.changed) for sentence in self.sentences),
            "words": len(self.words),
            "numbers": sum(word[0].isdigit() for word in self.words),
            "capitalised": sum(word[0].isupper() for word in self.words),
            "markup": zones["markup"],
            "urls": zones["url"],
            "in_links": zones["link"],
            "in_headings": zones["heading"],
            "in_templates": zones["template"] + zones["table"] + zones["reference"],
            "prose_share": zones["prose"] / max(zones.total(), 1),
        }
        return {f"{prefix}_{name}": count for name, count in counts.items()}

    def spelling(self) -> dict[str, float]:
        text, words = self.text, max(len(self.words), 1)
        letters = max(sum(map(str.isalpha, text)), 1)
        return {
            "upper_share": sum(map(str.isupper, text)) / letters,
            "letter_share": letters / max(len(text), 1),
            "longest_repeat": max((len(run.group()) for run in _REPEAT.finditer(text)), default=1),
            "longest_word": max(map(len, self.words), default=0),
            "distinct_share": len(set(self.words)) / words,
            "compression": len(zlib.compress(text.encode(), 1)) / (len(text.encode()) + 8),
            **{f"{tag.lower()}_share": self.tags[tag] / words for tag in ("PRON", "PROPN", "AUX", "INTJ")},
        }
