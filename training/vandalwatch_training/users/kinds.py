"""Measures user alerts on page histories, by kind of account."""

from collections.abc import Sequence
from dataclasses import dataclass

from vandalwatch.scoring.model import UserModel
from vandalwatch_training.users.histories import KINDS, MinedAccount
from vandalwatch_training.users.live import scores_of

ESTABLISHED_EDITS = 50


@dataclass(frozen=True)
class Flagged:
    accounts: int
    ever_flagged: int
    at_first_edit: int


@dataclass(frozen=True)
class KindFigures:
    """An unclear account is neither of the first two. An established one has many surviving edits."""

    vandals: Flagged
    good: Flagged
    unclear: Flagged
    established: Flagged


def evaluate_kinds(accounts: Sequence[MinedAccount], model: UserModel) -> dict[str, KindFigures]:
    """The figures of all accounts, and of each kind that occurs."""
    flags = [own >= model.threshold for own in scores_of(model, accounts)]

    def flagged(wanted: list[int]) -> Flagged:
        return Flagged(
            len(wanted), sum(bool(flags[i].any()) for i in wanted), sum(bool(flags[i][0]) for i in wanted)
        )

    def figures(wanted: list[int]) -> KindFigures:
        return KindFigures(
            vandals=flagged([i for i in wanted if accounts[i].vandal]),
            good=flagged([i for i in wanted if accounts[i].good]),
            unclear=flagged([i for i in wanted if not (accounts[i].vandal or accounts[i].good)]),
            established=flagged([i for i in wanted if accounts[i].surviving_edits >= ESTABLISHED_EDITS]),
        )

    kinds = [account.kind for account in accounts]
    return {
        name: figures([i for i, kind in enumerate(kinds) if name in (kind, "all")])
        for name in ("all", *KINDS)
        if name == "all" or name in kinds
    }
