"""Cuts one sentence of wikitext into tokens, and says where in the markup each stands.

It looks at no other sentence and builds no tree, so broken or deeply nested markup costs nothing
extra, and an excerpt gives the same tokens as the whole page.
"""

import re
from functools import lru_cache
from itertools import accumulate
from operator import add, sub
from typing import NamedTuple

import regex

from vandalwatch.domain.diffs import Zone

_TOKEN = r"""(
      (?<!\|)(?<!\|\ )[a-zA-Z]++(?=[\ ,|\]])                   # most words, which need no other test
    | (?P<markup>
        <!-- | --> | </?[a-zA-Z]\w* | /?> | \[\[ | \]\] | \{\{ | \}\} | \{\| | \|\}(?!\}) | \|-+ | [|\[\]]
      | ''+ | =+ | ^[*\#:;!]+ | &\#?\w+; | \#[0-9a-fA-F]{3,8}\b
      | (?:style|class|(?:bg)?color|v?align|width|(?:col|row)span|border|cell\w+|scope)="[^"]*"
      | (?<=<ref\ )name=(?:"[^"]*"|[^\s/>]+)
      | (?:(?<=\|)|(?<=\|\ ))[\w-]+\s*=                        # the name of a parameter
      )
    | (?P<url> (?:https?://|www\.)[^\s|<>\[\]{}]+ )
    | %s                                                       # scripts that put no space between words
      \d+(?:[.,]\d+)+ | \w+(?:['’]\w+)*
    | (?P<mark>\S)(?P=mark)*
)"""
_PARTS = 5  # That splitting gives for each token: the space before it, and the groups.
# The standard library is twice as fast, but knows no scripts, and ends a word at a combining mark.
_SPLIT_ANY = regex.compile(_TOKEN % r"[\p{Han}\p{Hiragana}\p{Katakana}] |", regex.VERBOSE).split
_SPLIT_COMMON = re.compile(_TOKEN % "", re.VERBOSE).split
_UNCOMMON = re.compile(r"[^\t\r -\xb1\xb4-\xb8\xba\xbb\xbf-\u02af\u0388-\u0481\u048a-\u052f\u2010-\u2027]")

_OPENERS: dict[str, Zone] = {
    "[[": "link",
    "[": "link",
    "{{": "template",
    "{|": "table",
    "<ref": "reference",
    "<!--": "comment",
}
_CLOSERS = frozenset({"]]", "]", "}}", "|}", "</ref", "-->"})
# Rows of tables and parameters of templates look alike without the lines above them.
_LINE_ZONES: dict[str, Zone] = {"=": "heading", "|": "table", "!": "table"}


class Tokens(NamedTuple):
    texts: tuple[str, ...]
    starts: tuple[int, ...]
    ends: tuple[int, ...]
    zones: tuple[Zone, ...]


@lru_cache(maxsize=2**11)  # What an edit removes, an earlier one has often just added.
def tokenize(sentence: str) -> Tokens:
    # By default `regex` gives up the interpreter lock for every token, and must then queue for it.
    parts = _SPLIT_ANY(sentence, concurrent=False) if _UNCOMMON.search(sentence) else _SPLIT_COMMON(sentence)
    texts = parts[1::_PARTS]
    sizes = [*map(len, texts)]
    ends = tuple(accumulate(map(add, map(len, parts[::_PARTS]), sizes)))
    zones = _zones(_LINE_ZONES.get(sentence[:1], "prose"), parts[2::_PARTS], parts[3::_PARTS])
    return Tokens(tuple(texts), tuple(map(sub, ends, sizes)), ends, zones)


def _zones(zone: Zone, markups: list[str], urls: list[str]) -> tuple[Zone, ...]:
    """Each list has the tokens of its kind, and nothing in the places of the others."""
    zones: list[Zone] = []
    outer: list[Zone] = []
    for markup, url in zip(markups, urls, strict=True):
        if not markup:
            zones.append("url" if url else zone)
            continue
        zones.append("markup")
        if markup in _OPENERS:
            outer.append(zone)
            zone = _OPENERS[markup]
        elif outer and (markup in _CLOSERS or (markup == "/>" and zone == "reference")):
            zone = outer.pop()
    return tuple(zones)
