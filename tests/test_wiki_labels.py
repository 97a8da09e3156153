"""The labels that retraining takes from what a wiki does."""

from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.inputs import PAGE, START, busy_wiki, edit
from vandalwatch.client import Block, BlockAction
from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.errors import TooLittleDataError
from vandalwatch.ingestion.admission import admit
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.repairs import records_of
from vandalwatch_training.texts import Texts
from vandalwatch_training.wiki.edit_learner import EditLearner
from vandalwatch_training.wiki.history import WikiHistory
from vandalwatch_training.wiki.labels import Labels
from vandalwatch_training.wiki.user_learner import UserLearner

COMMENTS, DIFFER, WEEK = RepairComments(), Differ({}), timedelta(days=7)
BAD, WORSE = f"{PAGE} you all smell", f"{PAGE} poop on the bridge"


def page(*steps, first=1, title="Pellam Bridge"):
    """From a user, a text and perhaps a comment for each edit."""
    texts = [PAGE, *(step[1] for step in steps)]
    return [
        edit(
            first + n,
            title=title,
            user=user,
            old_text=texts[n],
            new_text=text,
            comment=" ".join(said) or None,
        )
        for n, (user, text, *said) in enumerate(steps)
    ]


def labelled(edits, later=2 * WEEK, trusted=(), **known):
    """From the diffs alone, as on a platform."""
    revisions = [replace(admit(one), trusted=one.user in trusted) for one in edits]
    diffs = {each.info.key: DIFFER.diff(each.change) for each in revisions}
    history = WikiHistory(
        wiki="enwiki",
        records=records_of(revisions),
        texts=Texts.of_diffs(diffs, diffs.__getitem__),
        horizon=max(one.timestamp for one in edits) + later,
        **known,
    )
    return history, Labels(history, COMMENTS, WEEK)


def labels(edits, **known):
    return {each.info.rev_id: each.vandalism for each in labelled(edits, **known)[1].edits}


def vandalism(edits, **known):
    return {rev_id for rev_id, label in labels(edits, **known).items() if label}


def blocked(name, reason, minutes=30):
    return {name: [Block(name, BlockAction.BLOCK, START + timedelta(minutes=minutes), reason=reason)]}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        pytest.param([("Imp", BAD), ("Ann", PAGE, "Reverted edits by Imp")], {1}, id="rollback"),
        pytest.param([("Imp", BAD), ("Ann", f"{PAGE} It is old.", "rm vandalism")], {1}, id="repair by hand"),
        pytest.param([("Imp", BAD), ("Imp", PAGE, "rvv")], set(), id="self-revert"),
        pytest.param([("Imp", BAD), ("Ann", PAGE, "no source for this")], set(), id="a reason is given"),
        pytest.param(
            [("Al", BAD), ("Bo", PAGE, "rvv"), ("Al", BAD, "rvv"), ("Bo", PAGE, "rvv")], set(), id="war"
        ),
        pytest.param(
            [("Imp", BAD), ("Bo", PAGE), ("Imp", BAD), ("Cy", PAGE)], {1, 3}, id="a third takes a side"
        ),
        pytest.param([("Talbot", BAD), ("Ann", PAGE)], {1}, id="no bot"),
        pytest.param([("LinkBot", BAD), ("TidyBot", PAGE)], set(), id="bots"),
        pytest.param(
            [("Imp", BAD), ("Ann", PAGE), ("Troll", BAD, "rvv"), ("Ben", PAGE)], {1, 3}, id="patroller"
        ),
        pytest.param(
            [("New", BAD), ("Troll", PAGE, "rvv"), ("Ann", BAD)], set(), id="the revert is overturned"
        ),
    ],
)
def test_what_is_vandalism(steps, expected):
    assert vandalism(page(*steps)) == expected


def test_bots_and_trusted_editors_are_known_by_their_groups_too():
    edits = page(("Linker", BAD), ("Ann", PAGE))
    assert vandalism(edits) == {1}
    assert vandalism(edits, bots={"Linker"}) == vandalism(edits, trusted={"Linker"}) == set()


def test_no_edit_has_a_label_until_it_has_had_its_time():
    edits = page(("Imp", BAD), ("Ann", PAGE), ("Ben", f"{PAGE} It is old."))
    assert labels(edits, later=WEEK - timedelta(hours=1)) == {}
    assert labels(edits, later=WEEK) == {1: True, 2: False, 3: False}


def test_a_revert_that_only_a_source_tells_of_counts():
    reverted = edit(user="Imp", reverted_at=START + timedelta(hours=1), reverted_by="Ann")
    assert (labels([reverted]), labels([replace(reverted, reverted_by="Imp")])) == ({1: True}, {})


def test_a_block_for_vandalism_labels_what_was_undone_and_the_last_edit():
    edits = [
        *page(("Imp", BAD), ("Ann", PAGE, "not helpful")),
        *page(("Imp", f"{PAGE} It is old."), first=3, title="Ferry"),
        *page(("Imp", WORSE), first=4, title="Mill"),
    ]
    assert labels(edits, blocks=blocked("Imp", "[[WP:VOA|Vandalism-only account]]")) == {
        1: True,
        2: False,
        4: True,
    }
    assert vandalism(edits, blocks=blocked("Imp", "Inserting false information")) == {1, 4}
    assert vandalism(edits, blocks=blocked("Imp", "Open proxy")) == set()
    lifted = blocked("Imp", "Vandalism")
    lifted["Imp"].append(Block("Imp", BlockAction.UNBLOCK, START + timedelta(hours=1)))
    assert labels(edits, blocks=lifted) == labels(edits)
    assert vandalism(edits, blocks=blocked("Imp", "Vandalism", minutes=3000)) == set()


def test_reviewers_outrank_the_wiki_at_once():
    edits = page(("Imp", BAD), ("Ann", PAGE), ("Ben", WORSE))
    verdicts = {1: False, 2: None, 3: True}
    assert labels(edits, reviewed_edits=verdicts) == {1: False, 3: True}
    assert labels(edits, later=timedelta(), reviewed_edits=verdicts) == {1: False, 3: True}
    assert vandalism(edits, reviewed_users={"Imp": False}, blocks=blocked("Imp", "vandalism")) == set()
    assert vandalism(edits, reviewed_users={"Ann": True}) == set()
    assert labels(edits, reviewed_users={"Imp": None, "Ann": None}) == labels(edits)


def test_a_block_says_nothing_of_what_an_address_does_afterwards():
    assert labels([edit(60)], blocks=blocked("192.0.2.1", "vandalism")) == {60: False}


def test_a_revert_elsewhere_does_not_settle_a_war():
    war = page(("Al", BAD), ("Bo", PAGE), ("Al", BAD), ("Bo", PAGE))
    assert vandalism(war + page(("Al", BAD), ("Cy", PAGE, "no source"), first=9, title="Mill")) == set()


def spree(author, reverter, count=60):
    return [
        one
        for n in range(count)
        for one in page((author(n), BAD), (reverter(n), PAGE, "rvv"), first=2 * n + 1, title=f"Page {n}")
    ]


def test_one_account_cannot_poison_the_set():
    assert len(vandalism(spree(lambda n: f"Imp {n}", lambda n: f"Ann {n}"))) == 60
    assert len(vandalism(spree(lambda n: "Imp", lambda n: f"Ann {n}"))) == 10
    framed = spree(lambda n: f"Newcomer {n}", lambda n: "Troll")
    sandbox = [edit(1000 + n, title=f"User:Troll/{n}", user="Troll") for n in range(100)]
    assert len(vandalism(framed)) == len(vandalism(framed + sandbox)) == 10
    assert vandalism(framed, blocks=blocked("Troll", "vandalism", minutes=10**4)) == set()


def test_a_patroller_earns_more_labels_by_lasting_work_or_by_the_wikis_trust():
    patrolled = spree(lambda n: f"Imp {n}", lambda n: "Ann")
    work = [edit(1000 + n, title=f"Work {n}", user="Ann", new_text=f"{PAGE} It is old.") for n in range(200)]
    assert (len(vandalism(patrolled + work)), len(vandalism(patrolled, trusted={"Ann"}))) == (30, 60)


def test_a_vandal_cannot_silence_a_patroller_by_reverting_them():
    revenge = page(("Ann", f"{PAGE} It is old."), ("Troll", PAGE, "lol"), first=500)
    assert len(vandalism(spree(lambda n: f"Imp {n}", lambda n: "Ann") + revenge)) == 10


def test_a_vandal_whose_label_was_capped_is_not_a_good_account():
    learner = UserLearner(*labelled(spree(lambda n: f"Imp {n}", lambda n: "Ann")))
    with pytest.raises(TooLittleDataError, match="by 10 vandals and 1 other"):
        learner.trials([], START)


def test_verdicts_on_fresh_alerts_do_not_skew_the_comparison_unless_they_are_all_there_is():
    fresh = [edit(900 + n, title=f"New {n}", user=f"New {n}", timestamp=START + 3 * WEEK) for n in range(45)]
    known = {"later": timedelta(), "reviewed_edits": {one.rev_id: True for one in fresh}}
    old = spree(lambda n: f"Imp {n}", lambda n: f"Ann {n}")
    counts = [len(EditLearner(*labelled(edits, **known)).vandal_times) for edits in (old + fresh, fresh)]
    assert counts == [60, 45]


@settings(max_examples=15)
@given(seed=st.integers(0, 999), order=st.randoms(use_true_random=False))
def test_order_changes_nothing_and_no_reverted_edit_is_good(seed, order):
    edits = busy_wiki(seed, 80)
    found = labels(edits)
    assert labels(order.sample(edits, len(edits))) == found
    for record in records_of([*map(admit, edits)]):
        assert not (record.revert and found.get(record.info.rev_id) is False)
        assert not (record.repair and found.get(record.info.rev_id))
