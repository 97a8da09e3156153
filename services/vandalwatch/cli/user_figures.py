"""The figures of `vandalwatch evaluate users` and `evaluate groups`, as a person reads them."""

from collections.abc import Mapping, Sequence

from rich.console import Console

from vandalwatch.cli.tables import print_table, shown
from vandalwatch.cli.terminal import inert
from vandalwatch.cli.views import print_heading
from vandalwatch.domain.wording import counted
from vandalwatch_training.users.group_report import Neighbour, Row
from vandalwatch_training.users.groupings import BEST_PAIRS
from vandalwatch_training.users.kinds import ESTABLISHED_EDITS, KindFigures
from vandalwatch_training.users.live import LiveReport
from vandalwatch_training.users.paper.experiment import CATEGORIES, CLUEBOT, HINDSIGHT, REVERTS
from vandalwatch_training.users.paper.tables import EARLY, LAST_EDIT, Cell, Tables
from vandalwatch_training.users.umd import FIRST_EDITS

_SOURCES = {HINDSIGHT: "all reverts, known with hindsight", CLUEBOT: "ClueBot NG's reverts only"}


def print_live(out: Console, report: LiveReport) -> None:
    out.print(
        f"Model {inert(report.model)} on {report.users:,} test users, {report.vandals:,} of them vandals"
    )
    out.print(f"Accuracy at the last edit: {report.accuracy_at_last_edit:.2%}")
    out.print(f"Calibration error at the real base rate: {shown(report.calibration_error, '.4f')}")
    named = {"Default": report.default} | {f"Set for {float(k):.1%}": v for k, v in report.goals.items()}
    rows = (
        (
            name,
            shown(own.threshold),
            shown(own.vandals_flagged_before_block, ".1%"),
            shown(own.benign_ever_flagged, ".2%"),
            shown(own.mean_edits_at_alert, ".1f"),
            *(shown(minutes, ",.0f") for minutes in (own.median_minutes_gained, own.mean_minutes_gained)),
        )
        for name, own in named.items()
    )
    headers = ("", "Threshold", "Vandals before block", "Benign ever", "Edits at alert")
    heading = f"Flagged within the first {FIRST_EDITS} edits, knowing only what a live wiki would"
    print_table(out, heading, (*headers, "Median minutes gained", "Mean"), rows)
    out.print(
        f"Benign users ever flagged over their whole history: {report.benign_ever_flagged_uncapped:.2%}"
    )


def print_kinds(out: Console, model: str, kinds: Mapping[str, KindFigures]) -> None:
    out.print(f"Model {inert(model)}")
    rows = (
        (
            kind.replace("_", " "),
            *(
                f"{each.ever_flagged:,} of {each.accounts:,}"
                for each in (own.vandals, own.unclear, own.good, own.established)
            ),
            f"{own.vandals.at_first_edit:,}",
        )
        for kind, own in kinds.items()
    )
    headers = ("", "Vandals", "Unclear", "Good", f"{ESTABLISHED_EDITS}+ surviving edits")
    print_table(out, "Accounts ever flagged", (*headers, "Vandals at first edit"), rows)


def print_paper(out: Console, tables: Tables) -> None:
    aspects = (_SOURCES[tables.reverts] if each == REVERTS else each for each in tables.aspects)
    print_heading(out, f"The paper's M-LSTM on {' + '.join(aspects)}")
    if not tables.has_categories:
        out.print(f"The data has no {CATEGORIES}, which the paper's figures had.")
    out.print(f"{tables.training_users:,} training users. ROC-AUC {_cell(tables.roc_auc, '.3f')}.")
    out.print(f"Each cell is the mean ± the standard deviation over {counted(tables.seeds, 'seed')}.")
    if any(cell.published for row in tables.rows.values() for cell in row.values()):
        out.print("The published figure follows in brackets.")
    for heading, names in (
        (f"At the last edit of {tables.test_users:,} test users", LAST_EDIT),
        (f"Early, for the {tables.early_users:,} of them with two or more edits", EARLY),
    ):
        rows = ((str(tau), *(_cell(row[name]) for name in names)) for tau, row in tables.rows.items())
        headers = (name.removeprefix("early_").replace("_", " ").capitalize() for name in names)
        print_table(out, heading, ("τ", *headers), rows)


def print_groups(out: Console, rows: Sequence[Row], neighbours: Sequence[Neighbour]) -> None:
    named = [(f"{row.model}, {row.method}", row.found, row.published) for row in rows]
    counts = (
        (
            name,
            f"{found.groups:,}" + (f" ({published[0]})" if published else ""),
            f"{found.vandals_only:,}" + (f" ({published[1]})" if published else ""),
            *(f"{count:,}" for count in (found.benign_only, found.largest, found.pairs)),
        )
        for name, found, published in named
    )
    headers = ("Model, method", "Groups", "Vandals only", "Benign only", "Largest", "Pairs")
    print_table(out, "Groups (published)", headers, counts)
    examples = (
        (name, *(f"{each.together} of {each.users}, among {each.group_size:,}" for each in found.examples))
        for name, found, _ in named
    )
    print_table(out, "The paper's examples: how many are in one group", ("", "1", "2", "3"), examples)
    if parts := rows[0].found.socks:
        socks = (
            (name, *(f"{each.in_best_groups} ({each.in_any_group})" for each in found.socks.values()))
            for name, found, _ in named
        )
        heading = f"Known sock pairs among the best groups' {BEST_PAIRS:,} pairs (in any group)"
        print_table(out, heading, ("", *(f"Of {own.known} {part}" for part, own in parts.items())), socks)
    if neighbours:
        nearest = (
            (n.of, n.model, n.user, f"{n.cosine:.4f}", "yes" if n.vandal else "no") for n in neighbours
        )
        print_table(out, "Nearest users", ("Of", "Model", "User", "Cosine", "Vandal"), nearest)


def _cell(cell: Cell, form: str = ".2f") -> str:
    published = "" if cell.published is None else f" ({cell.published:{form}})"
    return f"{cell.mean:{form}} ± {cell.spread:{form}}{published}"
