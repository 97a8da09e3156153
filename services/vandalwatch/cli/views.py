"""Edits, alerts, users and groups as a person reads them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from vandalwatch.cli.highlighting import highlighted
from vandalwatch.cli.terminal import inert
from vandalwatch.domain.alerts import Alert, AlertKind, AlertStatus
from vandalwatch.domain.following import SourceState
from vandalwatch.domain.groups import Group
from vandalwatch.domain.users import EventKind, Influence, SimilarUser, UserReport
from vandalwatch.domain.verdicts import EditReport
from vandalwatch.domain.wording import (
    around_evidence,
    blocking,
    counted,
    duration,
    happening,
    sequels,
    standing,
    when,
)

_SENTENCES_SHOWN = 3
_NAMES_SHOWN = 12
_COMMENT_CHARS = 120
_EVIDENCE_SHOWN = 4
_STATUS_STYLES = {
    AlertStatus.OPEN: "bold yellow",
    AlertStatus.RESOLVED: "green",
    AlertStatus.WITHDRAWN: "dim",
}


def print_heading(out: Console, heading: str) -> None:
    out.print(Text(f"\n{heading}", "bold underline"))


def print_edit(out: Console, report: EditReport, status: AlertStatus | None = None) -> None:
    info, verdict = report.info, report.verdict
    head = Text.assemble((inert(info.title), "bold"), " by ", (inert(info.user or "(hidden)"), "cyan"))
    if status:
        head.append(f"  {status}", _STATUS_STYLES[status])
    facts = [info.wiki, f"revision {info.rev_id}", when(info.timestamp), f"{verdict.size_change:+,} bytes"]
    facts += sequels(report)
    if report.moved_to:
        facts.append(f"now at {report.moved_to}")
    if report.text_hidden:
        facts.append("text hidden by the wiki")
    _print_entry(out, verdict.edit_score, report.alert, [head, _facts(facts), *_evidence(out, report)])


def print_alert(out: Console, alert: Alert) -> None:
    if alert.kind is AlertKind.EDIT:
        print_edit(out, alert.edit, alert.status)
        return
    if alert.group:
        print_group(out, alert.group, alert.status)
        return
    info = alert.edit.info
    head = Text.assemble(
        "Likely vandal " if alert.kind is AlertKind.USER else "Former group ",
        (inert(alert.subject), "bold cyan"),
        (f"  {alert.status}", _STATUS_STYLES[alert.status]),
    )
    facts = _facts([alert.wiki, when(alert.timestamp), f"after revision {info.rev_id} of {info.title}"])
    _print_entry(out, alert.score, True, [head, facts])


def print_users(out: Console, reports: Iterable[UserReport]) -> None:
    table = _table("Score", "User", "Wiki", "Edits", "Reverted", "First alert")
    for report in reports:
        table.add_row(
            _score(report.user_score, report.first_alert_time is not None),
            Text(inert(report.user), "cyan"),
            inert(report.wiki),
            f"{report.edits:,}",
            f"{report.reverted_edits:,}",
            when(report.first_alert_time) if report.first_alert_time else "never",
        )
    out.print(table)


def print_standing(out: Console, report: UserReport) -> None:
    """What the wiki itself says of the user."""
    if report.editor:
        out.print(_facts(standing(report.editor)))
    for block in report.blocks:
        out.print(Text(inert(f"{when(block.timestamp)}  {block.target} {blocking(block)}  {block.reason}")))


def print_events(out: Console, report: UserReport) -> None:
    table = _table("Score", "Time", "Event", "Page", "Revision", "Edit score")
    for scored in report.events:
        event = scored.event
        edited = event.kind is EventKind.EDIT
        table.add_row(
            _score(scored.user_score),
            when(event.timestamp),
            Text(happening(event), "" if edited else "yellow"),
            inert(event.title),
            str(event.rev_id),
            _score(event.edit_score) if edited else "",
        )
    out.print(table)


def print_explanation(out: Console, explanation: Iterable[Influence]) -> None:
    table = _table("Aspect", "Attention", "Log odds", "Moved most by")
    for influence in sorted(explanation, key=lambda each: -abs(each.weight)):
        events = (f"{when(each.timestamp)} {each.title}: {happening(each)}" for each in influence.events)
        table.add_row(
            inert(influence.aspect),
            "-" if influence.attention is None else f"{influence.attention:.0%}",
            f"{influence.weight:+.2f}",
            "\n".join(map(inert, events)),
        )
    out.print(table)


def print_similar(out: Console, users: Iterable[SimilarUser]) -> None:
    table = _table("Score", "User", "Cosine")
    for each in users:
        table.add_row(_score(each.user_score), Text(inert(each.user), "cyan"), f"{each.cosine:.4f}")
    out.print(table)


def print_group(out: Console, group: Group, status: AlertStatus | None = None) -> None:
    head = Text.assemble((f"{counted(len(group.users), 'account')}: ", "bold"), (_some(group.users), "cyan"))
    if status:
        head.append(f"  {status}", _STATUS_STYLES[status])
    span = f"{when(group.first_time)} to {when(group.last_time)}"
    lines = [head, _facts([group.wiki, f"group {group.id}", span, f"likeness {group.likeness:.2f}"])]
    lines += [
        Text(inert(each.value.join(around_evidence(each)))) for each in group.evidence[:_EVIDENCE_SHOWN]
    ]
    if len(group.evidence) > _EVIDENCE_SHOWN:
        lines.append(Text("and more, which --json shows", "dim"))
    _print_entry(out, group.score, group.alert, lines)


def print_sources(out: Console, states: Iterable[SourceState]) -> None:
    table = _table("Source", "Wiki", "Behind", "Texts waiting", "State")
    for each in states:
        notes = [(each.problem or "following") if each.active else "not followed now"]
        if each.gap_start and each.gap_end:
            notes.append(f"gap from {when(each.gap_start)} to {when(each.gap_end)}")
        lag_s = max((datetime.now(UTC) - each.position).total_seconds(), 0) if each.position else None
        table.add_row(
            Text(inert(each.source)),
            Text(inert(each.wiki or "-")),
            "-" if lag_s is None else duration(lag_s),
            f"{each.waiting:,}",
            Text(inert("; ".join(notes)), "yellow" if each.problem else ""),
        )
    out.print(table)


def _evidence(out: Console, report: EditReport) -> Iterator[Text]:
    verdict, comment = report.verdict, report.info.comment
    if verdict.reasons:
        yield Text(inert(f"why: {'; '.join(reason.text for reason in verdict.reasons)}"), "yellow")
    if comment:
        shown = comment if len(comment) <= _COMMENT_CHARS else f"{comment[:_COMMENT_CHARS]}…"
        yield Text(f"“{inert(shown)}”", "italic dim")
    if verdict.removed_text:
        yield Text.assemble(("- ", "red"), (inert(verdict.removed_text), "dim"))
    for sentence in verdict.sentences[:_SENTENCES_SHOWN]:
        yield Text("+ ").append(highlighted(out, sentence, verdict.words))
    if len(verdict.sentences) > _SENTENCES_SHOWN:
        yield Text(f"  and {counted(len(verdict.sentences) - _SENTENCES_SHOWN, 'more sentence')}", "dim")


def _print_entry(out: Console, score: float | None, alarming: bool, lines: Sequence[Text]) -> None:
    entry = Table.grid(padding=(0, 2))
    entry.add_column(no_wrap=True)
    entry.add_column(overflow="fold")
    entry.add_row(_score(score, alarming), Text("\n").join(lines))
    out.print()
    out.print(entry)


def _table(*headers: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in headers:
        table.add_column(header, overflow="fold")
    return table


def _score(score: float | None, alarming: bool = False) -> RenderableType:
    return Text("-" if score is None else f"{score:.2f}", "bold red" if alarming else "bold")


def _facts(facts: Iterable[str]) -> Text:
    return Text(inert(" · ".join(facts)), "dim")


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return inert(", ".join(names[:_NAMES_SHOWN])) + more
