import random
import string
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.inputs import START
from vandalwatch.clustering.groups import find_groups
from vandalwatch.domain.groups import Sighting

HOUR, DAY = 60, 24 * 60


def seen(*rows):
    """From rows of user, title, minutes and, if there are any, suspect words."""
    return [
        Sighting(START + timedelta(minutes=minutes), minutes, user, title, 2 * (":" in title), *text)
        for user, title, minutes, *text in rows
    ]


def groups_of(sightings, earlier=(), **embeddings):
    alike = {sighting.user: (1.0, 0.0) for sighting in sightings}
    return find_groups("enwiki", sightings, alike | embeddings, earlier)


def members(sightings, **embeddings):
    return ["".join(group.users) for group in groups_of(sightings, **embeddings)]


def shared(sightings):
    (group,) = groups_of(sightings)
    return [(each.kind, each.value) for each in group.evidence]


def strangers(count, title, gap, *text):
    rng = random.Random(0)
    names = ("".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(count))
    return seen(*((name, title or name, -gap * n, *text) for n, name in enumerate(names, start=1)))


LONG_AGO = seen(("z", "Old", -400 * DAY))


def test_those_who_meet_on_pages_are_a_group_with_its_evidence():
    (group,) = groups_of(seen(("a", "P", 0), ("b", "P", 2), ("b", "Q", 5), ("c", "Q", 6), ("c", "Other", 7)))
    assert (group.users, group.pages, group.alert) == (("a", "b", "c"), ("P", "Q"), True)
    assert (group.first_time, group.last_time) == (START, START + timedelta(minutes=6))
    assert [(each.value, each.users) for each in group.evidence] == [("Q", ("b", "c")), ("P", ("a", "b"))]


def test_the_same_behaviour_alone_makes_no_group():
    assert members(LONG_AGO + seen(("a", "P", 0), ("b", "Q", 0), ("c", "P", 60 * DAY), ("a", "P", 1))) == []


def test_behaviour_decides_when_the_meeting_is_not_close():
    sightings = seen(("a", "P", 0), ("b", "P", 10 * HOUR))
    assert members(sightings) == ["ab"]
    assert members(sightings, b=(-1.0, 0.0)) == []


@pytest.mark.parametrize(("count", "gap"), [(100, 2 * DAY), (20, 8 * HOUR)], ids=["always", "this week"])
def test_a_meeting_on_a_page_where_vandals_often_come_is_chance(count, gap):
    pair = seen(("a", "P", 0), ("b", "P", 2 * HOUR))
    assert members(pair + strangers(count, "Q", gap)).count("ab") == 1
    assert not any("a" in group.users for group in groups_of(pair + strangers(count, "P", gap)))


def test_a_faint_link_raises_no_alert_and_counts_only_once_the_wiki_is_known():
    pair = seen(("a", "P", 0), ("b", "P", 3 * DAY))
    assert groups_of(pair) == []
    assert [(group.users, group.alert) for group in groups_of(LONG_AGO + pair)] == [(("a", "b"), False)]


def test_faint_links_make_no_chain():
    chain = seen(*((user, f"P{n + step}", 4 * DAY * n) for n, user in enumerate("abcdef") for step in (0, 1)))
    assert sorted(members(LONG_AGO + chain)) == ["ab", "cd", "ef"]


def test_a_large_raid_is_one_group():
    assert [(len(group.users), group.alert) for group in groups_of(strangers(1000, "P", 1))] == [(1000, True)]


@pytest.mark.parametrize(
    ("one", "other", "evidence"),
    [
        ("Wheelwright 7", "WHEELWRIGHT8", ("name", "wheelwright")),
        ("Колёсник", "Колёсники", ("name", "колёсник")),
        ("नाविक राजा 1", "नाविक राजा 2", ("name", "नाविकराजा")),
        ("192.0.2.7", "192.0.2.xxx", ("network", "192.0.2.0/24")),
        ("2001:DB8:0:1:0:0:0:1", "2001:DB8:0:1:A:B:C:D", ("network", "2001:db8:0:1::/64")),
    ],
)
def test_names_and_networks_link_those_who_share_no_page(one, other, evidence):
    assert shared(seen((one, "P", 0), (other, "Q", HOUR))) == [evidence]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Peter Smithson", "Blacksmith of Ur"),
        ("192.0.2.7", "192.0.3.7"),
        ("~2025-12345-67", "~2025-12345-68"),
        ("imported>Ann", "imported>Ben"),
        ("999.0.2.1", "999.0.2.2"),
    ],
)
def test_names_that_only_look_related_link_nobody(one, other):
    assert members(seen((one, "P", 0), (other, "Q", HOUR))) == []


def test_the_same_text_links_and_a_common_insult_does_not():
    slogan = "the ferryman rules this town for ever"
    assert shared(seen(("a", "P", 0, f"Ha ! {slogan}"), ("b", "Q", 30, slogan.upper()))) == [("text", slogan)]
    insult = seen(("a", "P", 0, "you all suck"), ("b", "Q", 30, "you all suck"))
    assert members(insult + strangers(20, None, DAY, "you all suck")) == []


def test_editing_a_suspects_user_page_links_the_two():
    assert shared(seen(("a", "P", 0), ("b", "User:a/Plans", 9))) == [("user_page", "a")]


@pytest.mark.parametrize("host", ["Pat", "z"], ids=["a patroller", "a suspect long ago"])
def test_two_guests_on_a_user_page_have_met_only_once(host):
    guests = seen(("a", f"User talk:{host}", 0), ("b", f"User talk:{host}", 9))
    assert shared(LONG_AGO + guests) == [("page", f"User talk:{host}")]


def test_a_group_with_an_alert_keeps_its_id_when_it_merges_with_a_larger_one_without():
    faint = seen(("a", "P", 0), ("b", "P", DAY), ("b", "Q", 0), ("c", "Q", DAY))
    strong = seen(("d", "R", 0), ("e", "R", 1))
    before = groups_of(LONG_AGO + faint + strong)
    assert [(len(group.users), group.alert) for group in before] == [(2, True), (3, False)]
    raid = seen(*((user, "S", 9) for user in "abcde"))
    assert [group.id for group in groups_of(LONG_AGO + faint + strong + raid, before)] == [before[0].id]


def test_more_evidence_ranks_higher_and_a_chain_lower():
    pair = seen(("g", "P", 0), ("h", "P", 1))
    ring = seen(("a", "Q", 0), ("b", "Q", 1), ("a", "R", 5), ("b", "R", 6))
    chain = seen(("c", "S", 0), ("d", "S", 1), ("d", "T", 2), ("e", "T", 3))
    assert members(pair + ring + chain) == ["ab", "gh", "cde"]


def test_a_group_keeps_its_id_as_it_grows_merges_and_splits():
    three, two = seen(("a", "P", 0), ("b", "P", 1), ("c", "P", 2)), seen(("d", "Q", 0), ("e", "Q", 1))
    ids = {group.users[0]: group.id for group in groups_of(three + two)}
    grown = groups_of(seen(("A", "P", -5)) + three + two, groups_of(three + two))
    assert {group.users[0]: group.id for group in grown} == {"A": ids["a"], "d": ids["d"]}
    merged = groups_of(three + two + seen(("d", "P", 3)), grown)
    assert [group.id for group in merged] == [ids["a"]]
    assert {group.users[0]: group.id for group in groups_of(three + two, merged)} == ids


def test_founders_who_leave_their_group_get_another_id():
    two, three = seen(("a", "P", 0), ("b", "P", 1)), seen(("c", "Q", 0), ("d", "Q", 1), ("e", "Q", 2))
    (founded,) = groups_of(two)
    apart = groups_of(two + three, groups_of(two + three + seen(("a", "Q", 3)), [founded]))
    assert {group.users[0]: group.id == founded.id for group in apart} == {"a": False, "c": True}


@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["a", "b", "Trollface", "Trollface2", "Rollface", "192.0.2.1", "192.0.2.2"]),
            st.sampled_from(["P", "Q", "R", "User:a"]),
            st.integers(0, 300) | st.integers(0, 200 * DAY),
            st.sampled_from(["", "!", "ab abc abcd", "b abc abcd abcde", "ß İ ǅ ẞẞẞẞ"])
            | st.text(max_size=30),
        )
    ),
    rng=st.randoms(),
)
def test_groups_are_disjoint_show_evidence_for_each_member_and_do_not_depend_on_order(rows, rng):
    groups = groups_of(seen(*rows))
    assert groups == groups_of(seen(*rng.sample(rows, len(rows)))) == groups_of(seen(*rows), groups)
    users = [user for group in groups for user in group.users]
    assert len(users) == len(set(users))
    for group in groups:
        assert 0 < group.score < 1
        assert {user for each in group.evidence for user in each.users} == set(group.users)
        assert all(len(each.users) > 1 and each.value for each in group.evidence)
