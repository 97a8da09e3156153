"""The texts of a history's edits: whole changes from a file, or the diffs that a platform has stored."""

from collections.abc import Callable, Container, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditKey, Revision
from vandalwatch.ingestion.reverts import REACH


class Sides(NamedTuple):
    """What an edit found and what it left. Text that it did not touch may be in both, or in neither."""

    old_text: str
    new_text: str


class Texts(NamedTuple):
    keys: Container[EditKey]  # The edits that have a text.
    diff: Callable[[EditKey], Diff]
    sides: Callable[[EditKey], Sides]

    @classmethod
    def of_revisions(cls, revisions: Sequence[Revision], differ: Differ) -> Self:
        changes = {revision.info.key: revision.change for revision in revisions if revision.change}
        return cls(
            changes,
            lru_cache(REACH)(lambda key: differ.diff(changes[key])),
            lambda key: Sides(changes[key].old_text, changes[key].new_text),
        )

    @classmethod
    def of_diffs(cls, keys: Container[EditKey], read: Callable[[EditKey], Diff]) -> Self:
        diff = lru_cache(REACH)(read)

        def sides(key: EditKey) -> Sides:
            both = diff(key).removed, diff(key).added
            return Sides(*("\n".join(sentence.text for sentence in side) for side in both))

        return cls(keys, diff, lru_cache(REACH)(sides))
