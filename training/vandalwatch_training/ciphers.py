"""Writes a sentence in a made-up language: its form stays, and no word of it is known."""

import re
import zlib
from collections.abc import Callable

UNDETERMINED = "und"  # The language code for none in particular.

_LETTER, _WORD = re.compile(r"[^\W\d_]"), re.compile(r"[^\W\d_]+ ?")
_FIRST_HEBREW, _HEBREW_LETTERS = 0x5D0, 27
_FIRST_HAN, _HAN_CHARACTERS = 0x4E00, 3000


def _latin(match: re.Match[str]) -> str:
    letter = chr(ord("a") + 7 * ord(match[0].lower()[0]) % 26)
    return letter.upper() if match[0].isupper() else letter


def _caseless(match: re.Match[str]) -> str:
    return chr(_FIRST_HEBREW + ord(match[0].lower()[0]) % _HEBREW_LETTERS)


def _unspaced(match: re.Match[str]) -> str:
    return chr(_FIRST_HAN + zlib.crc32(match[0].encode()) % _HAN_CHARACTERS)


CIPHERS: tuple[Callable[[str], str], ...] = (
    lambda sentence: _LETTER.sub(_latin, sentence),
    lambda sentence: _LETTER.sub(_caseless, sentence),
    lambda sentence: _WORD.sub(_unspaced, sentence).replace(".", "。"),
)
