"""The figures of `vandalwatch evaluate edits`, as a person reads them."""

from collections.abc import Iterable, Sequence

from rich.console import Console

from vandalwatch.cli.tables import print_table, shown
from vandalwatch.cli.terminal import inert
from vandalwatch_training.evaluation.report import Report
from vandalwatch_training.evaluation.scored import STRICT_FALSE_RATE, Figures
from vandalwatch_training.evaluation.slices import Rows
from vandalwatch_training.evaluation.words import WORDS_PER_EDIT
from vandalwatch_training.paper.detectors import FOREST, METHODS, REACH
from vandalwatch_training.paper.experiments import EDIT, FOLDS, WORD, Result
from vandalwatch_training.paper.languages import Language
from vandalwatch_training.paper.samples import RATIOS

_NAMES = {
    "all": "All",
    "logged_out": "Logged out",
    "ip_address": "IP address",
    "model": "The model",
    "model_on_inserted": "The model, on inserted words",
    "edit_score": "Its edit score on each inserted word",
    "crf": "The paper's CRF",
}
_FIGURES = ("Edits", "Vandalism", "ROC-AUC", "PR-AUC", "Caught", "False alerts")
_STRICT = f"Caught at {STRICT_FALSE_RATE:.2%}"


def print_report(out: Console, report: Report) -> None:
    error = shown(report.calibration_error, ".4f")
    out.print(f"Model {inert(report.model)}, threshold {report.threshold:.3f}, calibration error {error}")
    _print_rows(out, "Edits", report.rows)
    if baselines := report.baselines:
        _print_rows(out, f"The paper's CRF ({baselines.crf_variant}, {baselines.crf_ratio}:1)", baselines.crf)
        _print_rows(out, "The paper's forest", baselines.forest)
    _print_winner(out, report)
    _print_words(out, report)
    fairness = report.fairness
    _print_figures(out, "Accounts", fairness.accounts)
    out.print(
        f"Logged-out editors over others: flagged {shown(fairness.flagged_ratio, '.1f')} times as often, "
        f"vandalism {shown(fairness.vandalism_ratio, '.1f')} times as often"
    )


def print_paper(out: Console, languages: Sequence[Language], results: Sequence[Result]) -> None:
    cells = {
        (r.train, r.test, r.ratio, r.method, r.level): f"{shown(r.roc_auc)} / {shown(r.pr_auc)}"
        for r in results
    }
    guessing = {(r.test, r.ratio, r.level): shown(r.vandal_cases / r.cases) for r in results}
    names = {each.lang: each.lang + "*" * bool(each.stand_ins) for each in languages}
    notes = [f"{each.title}: {len(each.pool.vandal):,}" for each in languages]
    out.print(inert(f"Vandal edits sampled. {'; '.join(notes)}"))
    out.print("Each cell is AUC-ROC / AUC-PR.")
    for level, methods in ((WORD, tuple(REACH)), (EDIT, METHODS)):
        rows: Iterable[Sequence[str]] = (
            (
                name,
                f"{ratio}:1",
                *(cells[lang, lang, ratio, method, level] for method in methods),
                guessing[lang, ratio, level],
            )
            for lang, name in names.items()
            for ratio in RATIOS
        )
        headers = ("", "Ratio", *methods, "AUC-PR of guessing")
        print_table(out, f"{level.title()}s, {FOLDS}-fold cross-validation", headers, rows)
    widest, ratio = max(REACH, key=REACH.__getitem__), RATIOS[0]
    for level, method in ((WORD, widest), (EDIT, widest), (EDIT, FOREST)) if len(names) > 1 else ():
        rows = (
            (name, *(cells[train, test, ratio, method, level] for test in names))
            for train, name in names.items()
        )
        heading = f"{level.title()}s, {method} at {ratio}:1, trained on the row and tested on the column"
        print_table(out, heading, ("", *names.values()), rows)
    if stand_ins := [each.title for each in languages if each.stand_ins]:
        out.print(inert(f"\n* Stand-ins, read by that language's tagger: {'; '.join(stand_ins)}"))


def _print_rows(out: Console, heading: str, rows: Rows) -> None:
    named = {"all": rows.all, "logged_out": rows.logged_out, "sneaky": rows.sneaky}
    if rows.called_vandalism.vandalism:
        named["called vandalism"] = rows.called_vandalism
    if rows.with_doubtful.edits > rows.all.edits:
        named["doubtful as good"] = rows.with_doubtful
    _print_figures(out, heading, named)


def _print_figures(out: Console, heading: str, named: dict[str, Figures]) -> None:
    rows = (
        (
            _NAMES.get(name, name.capitalize()),
            *(f"{count:,}" for count in (own.edits, own.vandalism)),
            *map(shown, (own.roc_auc, own.pr_auc)),
            shown(own.recall, ".1%"),
            shown(own.false_alert_rate, ".2%"),
            shown(own.strict_recall, ".1%"),
        )
        for name, own in named.items()
    )
    print_table(out, heading, ("", *_FIGURES, _STRICT), rows)


def _print_winner(out: Console, report: Report) -> None:
    rows = [
        (
            f"{_NAMES[name]}, {measure}",
            f"{comparison.edits:,}",
            *map(shown, (gap.ours, gap.winner)),
            f"{gap.difference:+.3f}",
            f"{gap.low:+.3f} to {gap.high:+.3f}",
        )
        for name, comparison in report.winner.items()
        if comparison
        for measure, gap in (("ROC-AUC", comparison.roc_auc), ("PR-AUC", comparison.pr_auc))
    ]
    if rows:
        headers = ("", "Edits", "Ours", "Winner", "Difference", "95% interval")
        print_table(out, "Against winner_score", headers, rows)


def _print_words(out: Console, report: Report) -> None:
    rows = (
        (_NAMES[name], *map(shown, (own.roc_auc, own.pr_auc, own.pooled_roc_auc, own.pooled_pr_auc)))
        for name, own in report.words.items()
    )
    print_table(out, "Words", ("", "ROC-AUC", "PR-AUC", "Pooled ROC-AUC", "Pooled PR-AUC"), rows)
    ours = report.words["model"]
    out.print(
        f"Words: {ours.words:,}, vandalism: {ours.vandal_words:,}. "
        f"Unless pooled, an edit counts as {WORDS_PER_EDIT} words at most."
    )
