"""Jobs, models and goals, for a person."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from vandalwatch.cli.tables import print_table, shown
from vandalwatch.cli.terminal import inert
from vandalwatch.domain.goals import SCORE_CAP, Goal, GoalKind, GoalState
from vandalwatch.domain.jobs import Job, JobKind, JobState
from vandalwatch.domain.registry import Comparison, Decision, ModelEntry, Outcome
from vandalwatch.domain.wording import counted, when

_DECISIONS = {
    Decision.PROMOTED: ("promoted {candidate}", "green"),
    Decision.REJECTED: ("kept {current}, rejected {candidate}", "yellow"),
    Decision.HELD: ("kept {current}, held {candidate} back", "yellow"),
    Decision.TOO_LITTLE_DATA: ("kept {current}", "yellow"),
    Decision.MEASURED: ("kept {current}", ""),
}


def print_job(out: Console, job: Job) -> None:
    state = f"{job.progress:.0%}, {job.step}" if job.state is JobState.RUNNING and job.step else job.state
    subject = " ".join(filter(None, (job.kind, job.wiki, job.version)))
    facts = [f"asked for by {job.requested_by} at {when(job.queued_at)}"]
    if job.started_at and job.finished_at:
        facts.append(f"took {(job.finished_at - job.started_at).total_seconds():,.0f} s")
    if job.attempts > 1:
        facts.append(f"attempt {job.attempts}")
    if job.kind is JobKind.RETENTION:
        facts.append(f"deleted {counted(job.expired_edits, 'edit')}")
    out.print(Text.assemble((f"Job {job.id}", "bold"), inert(f"  {subject}: {state}")))
    out.print(Text(inert(f"  {' · '.join(facts)}"), "dim"))
    if job.problem:
        out.print(Text(inert(f"  {job.problem}"), "red"))
    for outcome in job.outcomes:
        print_outcome(out, outcome)


def print_outcome(out: Console, outcome: Outcome) -> None:
    deed, style = _DECISIONS[outcome.decision]
    deed = deed.format(current=outcome.current, candidate=outcome.candidate)
    out.print(Text.assemble((inert(f"  {outcome.name}: {deed}"), style), inert(f": {outcome.reason}")))
    for line in _comparison(outcome.comparison) if outcome.comparison else ():
        out.print(Text(f"    {line}", "dim"))


def print_models(out: Console, entries: Iterable[ModelEntry]) -> None:
    rows = (
        (e.wiki or "(any other)", e.version, e.origin, _status(e), when(e.added_at), f"{e.threshold:.3f}")
        for e in entries
    )
    print_table(
        out, "Models", ("Wiki", "Version", "Origin", "Status", "Added", "Threshold"), rows, whole="Version"
    )


def print_model(out: Console, entry: ModelEntry) -> None:
    out.print(Text.assemble("\n", (inert(entry.version), "bold"), f"  {entry.origin}, {_status(entry)}"))
    lines = [
        f"learnt from {', '.join(entry.data)}",
        f"terms: {entry.terms}",
        f"threshold {entry.threshold:.3f}",
    ]
    if entry.trained_until:
        lines.insert(1, f"knows the wiki until {when(entry.trained_until)}")
    if entry.promoted_at:
        lines.append(f"promoted by {entry.promoted_by} at {when(entry.promoted_at)}")
    if entry.goal:
        lines.append(goal_text(entry.name, entry.goal))
    if cap := entry.cap:
        cases = counted(cap.vandalism + cap.good, "labelled edit")
        lines.append(
            f"Lift Wing and ORES scores are {'not ' if cap.lifted else ''}capped at {SCORE_CAP}: "
            f"{cap.vandalism:,} of the {cases} above it are vandalism"
        )
    for line in lines:
        out.print(Text(inert(f"  {line}")))
    if entry.outcome:
        print_outcome(out, entry.outcome)


def goal_text(name: str, state: GoalState) -> str:
    result = state.result
    if result is None:
        return (
            f"{_goal(state.goal)} is not met for {name}, so the model's own threshold holds: {state.problem}"
        )
    return (
        f"{_goal(state.goal)} for {name}: the threshold {result.threshold:.3f} catches {result.recall:.1%} "
        f"(95% interval {result.recall_low:.1%} to {result.recall_high:.1%}), with "
        f"{result.false_alert_rate:.2%} false alerts and {shown(result.precision, '.1%')} precision"
    )


def _goal(goal: Goal) -> str:
    share = f"{100 * goal.value:g}%"
    return f"at most {share} false alerts" if goal.kind is GoalKind.FALSE_ALERTS else f"{share} precision"


def _status(entry: ModelEntry) -> str:
    if entry.in_use:
        return "in use"
    if entry.promoted_at:
        return "rolled back" if entry.rolled_back_at else "replaced"
    if entry.outcome and entry.outcome.decision in (Decision.REJECTED, Decision.HELD):
        return entry.outcome.decision
    return "not in use"


def _comparison(found: Comparison) -> list[str]:
    old, new = found.current_alerts, found.candidate_alerts
    return [
        f"{found.vandalism:,} vandal and {found.good:,} good, from {when(found.since)} on",
        f"PR-AUC {found.current_pr_auc:.3f} → {found.candidate_pr_auc:.3f} "
        f"(90% interval of the gain {found.low:+.4f} to {found.high:+.4f})",
        f"caught {old.recall:.1%} → {new.recall:.1%}, "
        f"false alerts {old.false_alert_rate:.2%} → {new.false_alert_rate:.2%}",
    ]
