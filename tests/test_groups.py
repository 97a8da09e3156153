from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from support.inputs import START
from vandalwatch.clustering.groups import find_groups
from vandalwatch.domain.groups import Sighting

ALIKE = dict.fromkeys("abcdefgh", (1.0, 0.0))


def seen(*rows):
    return [Sighting(title, START + timedelta(minutes=minutes), user) for user, title, minutes in rows]


def members(sightings, embeddings=ALIKE):
    return ["".join(group.users) for group in find_groups("enwiki", sightings, embeddings)]


def test_those_who_meet_on_pages_are_a_group_with_its_evidence():
    sightings = seen(("a", "P", 0), ("b", "P", 2), ("b", "Q", 5), ("c", "Q", 6), ("c", "Elsewhere", 7))
    (group,) = find_groups("enwiki", sightings, ALIKE)
    assert (group.users, group.pages) == (("a", "b", "c"), ("P", "Q"))
    assert (group.first_time, group.last_time) == (START, START + timedelta(minutes=6))


def test_the_same_behaviour_alone_makes_no_group():
    assert members(seen(("a", "P", 0), ("b", "Q", 0), ("c", "P", 600), ("a", "P", 1))) == []


def test_behaviour_decides_when_the_meeting_is_not_close():
    sightings = seen(("a", "P", 0), ("b", "P", 20))
    assert members(sightings) == ["ab"]
    assert members(sightings, {"a": (1.0, 0.0), "b": (-1.0, 0.0)}) == []


def test_accounts_that_strike_in_the_same_second_with_the_same_embedding_are_a_group():
    assert members(seen(("a", "P", 0), ("b", "P", 0))) == ["ab"]


def test_more_evidence_ranks_higher_and_a_growing_group_keeps_its_id():
    pair = seen(("g", "P", 0), ("h", "P", 1))
    ring = seen(("a", "Q", 0), ("b", "Q", 1), ("a", "R", 5), ("b", "R", 6))
    assert members(pair + ring) == ["ab", "gh"]
    grown = pair + seen(("c", "P", 3))
    assert find_groups("enwiki", grown, ALIKE)[0].id == find_groups("enwiki", pair, ALIKE)[0].id


@given(
    rows=st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("PQR"), st.integers(0, 300))),
    rng=st.randoms(),
)
def test_groups_are_disjoint_and_do_not_depend_on_order(rows, rng):
    groups = find_groups("enwiki", seen(*rows), ALIKE)
    assert groups == find_groups("enwiki", seen(*rng.sample(rows, len(rows))), ALIKE)
    users = [user for group in groups for user in group.users]
    assert len(users) == len(set(users))
    assert all(len(group.users) >= 2 and 0 < group.score < 1 for group in groups)
