"""Gives each group the id that it had before, so that people and programs can follow it as it changes."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from vandalwatch.domain.groups import Group


def with_ids(groups: Sequence[Group], earlier: Iterable[Group]) -> list[Group]:
    """An id passes to the group that holds most of its members.

    Of two that merge, one with an alert keeps its id, and else the larger.
    """
    before = {
        user: (not group.alert, group.first_time, group.id) for group in earlier for user in group.users
    }
    shared = Counter(
        (before[user], place) for place, group in enumerate(groups) for user in group.users if user in before
    )
    ids: dict[int, str] = {}
    inherited = set()
    for (*_, old_id), place in sorted(shared, key=lambda pair: (pair[0][0], -shared[pair], pair)):
        if place not in ids and old_id not in inherited:
            ids[place] = old_id
            inherited.add(old_id)
    return [
        replace(group, id=ids.get(place) or _new_id(group, inherited)) for place, group in enumerate(groups)
    ]


def _new_id(group: Group, taken: set[str]) -> str:
    """A group's founders may leave it, and their id with it."""
    new_id = "\0".join((group.wiki, *group.users))
    while (new_id := hashlib.sha256(new_id.encode()).hexdigest()[:16]) in taken:
        pass
    return new_id
