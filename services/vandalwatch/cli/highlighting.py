"""Marks the suspect words in their sentence."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from vandalwatch.cli.terminal import inert
from vandalwatch.domain.verdicts import Passage, Word

_CONTEXT_CHARS = 60
_MARKED_CHARS = 200  # Two or three lines show what kind of junk it is.


def highlighted(out: Console, sentence: Passage, words: Iterable[Word]) -> Text:
    """In colour or, where there is none, between ⟦brackets⟧. Neighbouring words are marked as one."""
    source, brackets = sentence.text, out.no_color or not out.color_system
    spans: list[tuple[int, int]] = []
    for word in words:
        start, end = word.start - sentence.start, word.end - sentence.start
        if 0 <= start < (min(spans[0][0] + _MARKED_CHARS, len(source)) if spans else len(source)):
            joins = spans and not source[spans[-1][1] : start].strip()
            spans.append((spans.pop()[0] if joins else start, end))
    position = max(spans[0][0] - _CONTEXT_CHARS, 0)
    text = Text("…" if position else "")
    for start, end in spans:
        text.append(inert(source[position:start]))
        suspect = inert(source[start:end])
        text.append(f"⟦{suspect}⟧" if brackets else suspect, "bold white on red")
        position = end
    text.append(inert(source[position : position + _CONTEXT_CHARS]))
    return text.append("…" if len(source) > position + _CONTEXT_CHARS else "")
