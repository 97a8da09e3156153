"""Aligns two sequences of tokens, to say which of them an edit changed."""

from rapidfuzz.distance import Indel

# A match this short between two longer changes is chance ("of the"), not text that the editor kept.
_CHANCE_MATCH_TOKENS = 2


def changed_tokens(old: list[str], new: list[str]) -> tuple[list[bool], list[bool]]:
    """For each old token whether it was removed, and for each new one whether it was inserted."""
    *blocks, end = Indel.editops(old, new).as_matching_blocks()
    removed, inserted = [True] * len(old), [True] * len(new)
    old_end = new_end = 0
    for block, following in zip(blocks, [*blocks[1:], end], strict=False):
        before = block.a - old_end, block.b - new_end
        old_end, new_end = block.a + block.size, block.b + block.size
        after = following.a - old_end, following.b - new_end
        if not _is_chance(block.size, before, after):
            removed[block.a : old_end] = inserted[block.b : new_end] = [False] * block.size
    return removed, inserted


def _is_chance(size: int, before: tuple[int, int], after: tuple[int, int]) -> bool:
    """`before` and `after` count the tokens removed and inserted on that side of the match."""
    removed, inserted = before[0] + after[0], before[1] + after[1]
    if not (removed and inserted):  # The editor only added around it, or only removed.
        return False
    return size <= _CHANCE_MATCH_TOKENS and size < min(max(before), max(after))
