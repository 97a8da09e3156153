"""The numbers that describe an edit by itself, before any fitted model has read it."""

import re
from itertools import chain, compress
from math import log10, nan

from rapidfuzz.distance import Indel, Postfix, Prefix

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch.labeling.forms import Forms
from vandalwatch.labeling.sides import Side, mean
from vandalwatch.labeling.spelling import SPELLING, spelling

Features = dict[str, float]

_COMPARED_CHARS = 200  # Enough to tell a corrected spelling from a replacement.
_WORD = re.compile(r"\w+")
_CHATTY_NAMESPACES = (2, 4)  # Besides talk pages: users' own pages, and the wiki's notice boards.
_REPEATED_LETTER = re.compile(r"([^\d\s])\1{3}")
_YEAR = re.compile(r"1\d{3}|20\d\d")
_BRACKETS = (("[[", "]]"), ("{{", "}}"), ("(", ")"), ("<!--", "-->"))
_SHARES = ("pronouns", "vulgar_words", "slang_words", "capitalised_words", "upper_words")


def context(info: EditInfo, diff: Diff) -> Features:
    return {
        "logged_out": info.logged_out,
        "discussion": info.namespace % 2 == 1 or info.namespace in _CHATTY_NAMESPACES,
        "new_page": diff.old_size == 0,
        "size_change": diff.size_change,
        "emptied": diff.size_change < 0 and diff.old_size == -diff.size_change,
        "share_removed": min(max(0, -diff.size_change) / diff.old_size, 1) if diff.old_size else 0.0,
    }


def comment_style(typed: str, inserted: Side, forms: Forms) -> Features:
    words = _WORD.findall(typed)
    return {
        "comment_chars": len(typed),
        "comment_unknown": mean([not forms.of(word).everyday for word in words if word.isalpha()]),
        "comment_link": "[[" in typed,
        "comment_upper_share": sum(map(str.isupper, typed)) / len(typed) if typed else nan,
        "comment_echo": mean([word in inserted.counts for word in words]),
    }


def amounts(side: Side, prefix: str) -> Features:
    """How much of each kind of text came, or went."""
    zones = side.zones.get
    return {
        f"{prefix}_chars": len(side.text),
        f"{prefix}_sentences": len(side.sentences),
        f"{prefix}_whole_sentences": sum([False not in sentence.changed for sentence in side.sentences]),
        f"{prefix}_numbers": len(side.numbers),
        f"{prefix}_name_share": sum(map(str.istitle, side.words)) / len(side.words) if side.words else nan,
        f"{prefix}_markup": zones("markup", 0),
        f"{prefix}_urls": zones("url", 0),
        f"{prefix}_in_links": zones("link", 0),
        f"{prefix}_in_headings": zones("heading", 0),
        f"{prefix}_in_templates": zones("template", 0) + zones("table", 0),
        f"{prefix}_in_references": zones("reference", 0),
        f"{prefix}_prose_share": zones("prose", 0) / max(len(side.tokens), 1),
    }


def style(inserted: Side) -> Features:
    """How the inserted text is written."""
    features = dict(zip(SPELLING, spelling(inserted.words), strict=True))
    text, words, counts = inserted.text, max(len(inserted.words), 1), inserted.counts
    tags = [*chain.from_iterable([compress(s.tags, s.changed) for s in inserted.sentences])]
    last = inserted.sentences[-1] if inserted.sentences else None
    return features | {
        **{f"{name}_share": features[name] / words for name in _SHARES},
        **{f"{tag.lower()}_share": tags.count(tag) / words for tag in ("PRON", "PROPN", "AUX")},
        "distinct_share": features["unique_words"] / words,
        "repeated_sentences": 1 - len({s.text for s in inserted.sentences}) / max(len(inserted.sentences), 1)
        if last
        else 0,
        "repeated_letter": _REPEATED_LETTER.search(text) is not None,
        "lower_share": sum(map(str.islower, inserted.words)) / words,
        "lettered_share": len(inserted.lettered) / words,
        "exclamations": text.count("!") + text.count("?"),
        "commas": counts.get(",", 0),
        "ends_sentence": bool(last and last.changed[-1] and not all(last.changed)),
        "left_open": bool(last and last.changed[-1] and last.text[-1].isalnum()),
    }


def exchange(info: EditInfo, inserted: Side, removed: Side) -> Features:
    """How what came compares with what went."""
    new, old = inserted.text[:_COMPARED_CHARS], removed.text[:_COMPARED_CHARS]
    title = set(_WORD.findall(info.title.lower()))

    def gained(token: str) -> int:
        return inserted.counts.get(token, 0) - removed.counts.get(token, 0)

    return {
        "similarity": Indel.normalized_similarity(new.lower(), old.lower()),
        "distance": Indel.distance(new, old),
        "growth": (len(inserted.text) + 5) / (len(removed.text) + 5),
        # Letters typed into the middle of a word, or onto one of its ends.
        "glued_chars": len(new) - len(old)
        if old and Prefix.similarity(new, old) + Postfix.similarity(new, old) >= len(old)
        else nan,
        "reused_share": mean([word in removed.counts for word in inserted.lettered]),
        "number_shift": _shift(removed.numbers[0], inserted.numbers[0])
        if inserted.numbers and removed.numbers
        else nan,
        "longest_number": max(map(len, inserted.numbers), default=0),
        "links_gained": gained("[["),
        "templates_gained": gained("{{"),
        "references_gained": gained("<ref"),
        "unbalanced": sum(abs(gained(opener) - gained(closer)) for opener, closer in _BRACKETS),
        "inserted_title_share": mean([word.lower() in title for word in inserted.lettered]),
        "removed_title_share": mean([word.lower() in title for word in removed.lettered]),
    }


def _shift(old: str, new: str) -> float:
    """How far a number moved, in powers of ten. Fifty years count as one."""
    if _YEAR.fullmatch(old) and _YEAR.fullmatch(new):
        return abs(int(new) - int(old)) / 50
    before, after = (re.sub(r"\D", "", number.partition(".")[0])[:30] for number in (old, new))
    return abs(log10(float(after or 0) + 1) - log10(float(before or 0) + 1))
