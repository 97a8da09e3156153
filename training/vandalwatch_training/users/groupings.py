"""Measures a ranked list of groups against the dataset's labels, the paper's examples and known socks."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations
from pathlib import Path

from vandalwatch.domain.errors import InvalidInputError
from vandalwatch_training.users.paper.clusters import EXAMPLES
from vandalwatch_training.users.text_files import read_columns
from vandalwatch_training.users.umd import UmdUser

BEST_PAIRS = 2000

Socks = dict[str, list[tuple[str, str]]]  # The known pairs, for development and for testing.


@dataclass(frozen=True)
class Example:
    """Of an example's `users`, so many are `together` in one group, of `group_size` users in all."""

    users: int
    together: int
    group_size: int


@dataclass(frozen=True)
class SockPairs:
    known: int
    in_best_groups: int  # In the first groups that hold no more than `BEST_PAIRS` pairs in all.
    in_any_group: int


@dataclass(frozen=True)
class Grouping:
    groups: int
    vandals_only: int
    benign_only: int
    largest: int
    pairs: int
    examples: list[Example]
    socks: dict[str, SockPairs]


def read_socks(path: Path, users: Sequence[UmdUser]) -> Socks:
    """Groups with an odd number are for development, and those with an even one for testing."""
    names, groups = {user.name for user in users}, defaultdict(set)
    for number, name in read_columns(path, "a table of sock puppets", ("group", "username")):
        if not number.isdecimal():
            raise InvalidInputError(f"{path}: the group {number[:60]!r} is not a whole number")
        if name not in names:
            raise InvalidInputError(f"{path}: the dataset has no user {name[:60]!r}")
        groups[int(number)].add(name)
    return {
        part: [pair for key, own in groups.items() if key % 2 == odd for pair in combinations(sorted(own), 2)]
        for part, odd in (("development", 1), ("test", 0))
    }


def measure_groups(groups: Sequence[Sequence[str]], users: Sequence[UmdUser], socks: Socks) -> Grouping:
    """The groups are disjoint, and the best come first."""
    vandals, names = {user.name for user in users if user.vandal}, {user.id: user.name for user in users}
    places = {name: place for place, group in enumerate(groups) for name in group}
    totals = list(accumulate(math.comb(len(group), 2) for group in groups))

    def example(ids: Sequence[int]) -> Example:
        counts = Counter(places[names[each]] for each in ids if names.get(each) in places)
        found = [Example(len(ids), count, len(groups[place])) for place, count in counts.most_common(1)]
        return found[0] if found else Example(len(ids), 0, 0)

    def sock_pairs(pairs: Sequence[tuple[str, str]]) -> SockPairs:
        found = [places[one] for one, other in pairs if one in places and places[one] == places.get(other)]
        return SockPairs(len(pairs), sum(totals[place] <= BEST_PAIRS for place in found), len(found))

    return Grouping(
        groups=len(groups),
        vandals_only=sum(map(vandals.issuperset, groups)),
        benign_only=sum(map(vandals.isdisjoint, groups)),
        largest=max(map(len, groups), default=0),
        pairs=totals[-1] if totals else 0,
        examples=[example(ids) for ids in EXAMPLES],
        socks={part: sock_pairs(pairs) for part, pairs in socks.items()},
    )
