"""Cuts one sentence of wikitext into tokens, and says where in the markup each stands.

It looks at no other sentence and builds no tree, so broken or deeply nested markup costs nothing
extra, and an excerpt gives the same tokens as the whole page.
"""

from typing import NamedTuple

import regex

from vandalwatch.domain.diffs import Zone

_TOKEN = regex.compile(
    r"""
      (?P<markup>
        <!-- | --> | </?[a-zA-Z]\w* | /?> | \[\[ | \]\] | \{\{ | \}\} | \{\| | \|\}(?!\}) | \|-+ | [|\[\]]
      | ''+ | =+ | ^[*\#:;!]+ | &\#?\w+; | \#[0-9a-fA-F]{3,8}\b
      | (?:style|class|(?:bg)?color|v?align|width|(?:col|row)span|border|cell\w+|scope)="[^"]*"
      | (?<=<ref\ )name=(?:"[^"]*"|[^\s/>]+)
      | (?<=\|\ ?)[\w-]+\s*=                                   # the name of a parameter
      )
    | (?P<url> (?:https?://|www\.)[^\s|<>\[\]{}]+ )
    | [\p{Han}\p{Hiragana}\p{Katakana}]                        # scripts that put no space between words
    | \d+(?:[.,]\d+)+ | \w+(?:['’]\w+)*
    | (?P<mark>\S)(?P=mark)*
    """,
    regex.VERBOSE,
)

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
    texts: list[str]
    starts: list[int]
    zones: list[Zone]


def tokenize(sentence: str) -> Tokens:
    tokens = Tokens([], [], [])
    enclosing: list[Zone] = [_LINE_ZONES.get(sentence[:1], "prose")]
    # By default the library gives up the interpreter lock for every token, and must then queue for it.
    for match in _TOKEN.finditer(sentence, concurrent=False):
        text = match.group()
        tokens.texts.append(text)
        tokens.starts.append(match.start())
        if match.lastgroup != "markup":
            tokens.zones.append("url" if match.lastgroup == "url" else enclosing[-1])
            continue
        tokens.zones.append("markup")
        if text in _OPENERS:
            enclosing.append(_OPENERS[text])
        elif len(enclosing) > 1 and (text in _CLOSERS or (text == "/>" and enclosing[-1] == "reference")):
            enclosing.pop()
    return tokens
