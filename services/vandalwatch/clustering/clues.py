"""What two suspects could be found to share: a page, inserted words, part of a name, a network."""

import ipaddress
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

import regex

from vandalwatch.domain.groups import EvidenceKind, Sighting
from vandalwatch.domain.users import is_address, page_owner

Clue = tuple[EvidenceKind, str]

_NAME_LETTERS = 5
_NAME_CHARS = 40  # Of a longer name the rest is not read.
_PHRASE_WORDS = 3
_PHRASES = 4  # Those with the lowest hashes, so that two copies of a long text are likely to pick the same.
_SHORTEST_PHRASE_CHARS = 6
_SHOWN_CHARS = 100
_NETWORK_BITS = {4: 24, 6: 64}
# Unlike those of `re`, these words hold their accents and vowel signs.
_NOT_A_LETTER = regex.compile(r"[\W\d_]+")
_WORD = regex.compile(r"\w+")


def clues(sightings: Sequence[Sighting]) -> Iterator[tuple[int, Clue]]:
    """Each clue with the position of the sighting that it comes from. The sightings are in order of time."""
    hosts = {_host(sighting) for sighting in sightings}
    named = set()
    for position, sighting in enumerate(sightings):
        yield position, (EvidenceKind.PAGE, sighting.title)
        for phrase in _phrases(sighting.text):
            yield position, (EvidenceKind.TEXT, phrase)
        # A visitor meets a suspect on that suspect's own pages, even if they never edited them.
        if host := _host(sighting):
            yield position, (EvidenceKind.USER_PAGE, host)
        if sighting.user in hosts:
            yield position, (EvidenceKind.USER_PAGE, sighting.user)
        if sighting.user not in named:
            named.add(sighting.user)
            for clue in _of_name(sighting.user):
                yield position, clue


def shown(clue: Clue, sharers: Iterable[Sighting]) -> str:
    """All that the sightings have in common around the clue, which may be only a piece of that."""
    kind, value = clue
    if kind is EvidenceKind.NAME:
        return "".join(_widened(value, {letters(each.user) for each in sharers}))
    if kind is EvidenceKind.TEXT:
        return " ".join(_widened(value.split(), map(_words, {each.text for each in sharers})))[:_SHOWN_CHARS]
    return value


def _widened(piece: Sequence[str], wholes: Iterable[Sequence[str]]) -> list[str]:
    befores, afters = [], []
    for whole in wholes:
        start = next(at for at in range(len(whole)) if whole[at : at + len(piece)] == piece)
        befores.append(whole[:start][::-1])
        afters.append(whole[start:])
    return [*reversed(_shared_start(befores)), *_shared_start(afters)]


def _shared_start(parts: Sequence[Sequence[str]]) -> list[str]:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*parts, strict=False))
    return [column[0] for column in columns]


def _host(sighting: Sighting) -> str | None:
    """Whose user page or talk page it is, unless it is the editor's own."""
    owner = page_owner(sighting.title, sighting.namespace)
    return None if owner == sighting.user else owner


def _phrases(text: str) -> list[str]:
    if not text:
        return []
    words = _words(text)
    starts = range(max(len(words) - _PHRASE_WORDS, 0) + 1)
    phrases = dict.fromkeys([" ".join(words[start : start + _PHRASE_WORDS]) for start in starts])
    telling = [phrase for phrase in phrases if len(phrase) >= _SHORTEST_PHRASE_CHARS]
    return sorted(telling, key=lambda phrase: zlib.crc32(phrase.encode()))[:_PHRASES]


def _of_name(name: str) -> list[Clue]:
    if is_address(name):
        try:
            address = ipaddress.ip_address(name.replace("xxx", "0"))
        except ValueError:
            return []
        network = ipaddress.ip_network((address, _NETWORK_BITS[address.version]), strict=False)
        return [(EvidenceKind.NETWORK, str(network))]
    own = letters(name)
    pieces = {own[start : start + _NAME_LETTERS] for start in range(len(own) - _NAME_LETTERS + 1)}
    return [(EvidenceKind.NAME, piece) for piece in sorted(pieces)]


def letters(name: str) -> str:
    # The part before ">" names the wiki that an imported edit came from.
    return _NOT_A_LETTER.sub("", name.rpartition(">")[2].casefold())[:_NAME_CHARS]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
