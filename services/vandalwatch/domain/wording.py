"""Phrases that the terminal and the console share."""

from datetime import datetime

from vandalwatch.domain.blocks import Block, BlockAction
from vandalwatch.domain.groups import Evidence, EvidenceKind
from vandalwatch.domain.users import Editor, EventKind, UserEvent, account_kind
from vandalwatch.domain.verdicts import EditReport

_SHARED = {
    EvidenceKind.PAGE: "edited {}",
    EvidenceKind.TEXT: "inserted “{}”",
    EvidenceKind.NAME: "have “{}” in their names",
    EvidenceKind.NETWORK: "came from {}",
    EvidenceKind.USER_PAGE: "met on the user pages of {}",
}
_BLOCK_VERBS = {
    BlockAction.BLOCK: "blocked until {}",
    BlockAction.PARTIAL: "blocked from some pages until {}",
    BlockAction.UNBLOCK: "unblocked",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def sequels(report: EditReport) -> list[str]:
    """What the wiki did after the edit."""
    times = {
        "reverted": report.revert and report.revert.timestamp,
        "author blocked": report.blocked_at,
        "page deleted": report.deleted_at,
    }
    return [
        f"{what} after {duration((time - report.info.timestamp).total_seconds())}"
        for what, time in times.items()
        if time
    ]


def happening(event: UserEvent) -> str:
    if event.kind is EventKind.REVERT:
        return f"reverted after {duration(event.delay_s)}"
    return "repair" if event.repair else "edit"


def blocking(block: Block) -> str:
    return _BLOCK_VERBS[block.action].format(when(block.until) if block.until else "further notice")


def standing(editor: Editor) -> list[str]:
    facts = [f"{account_kind(editor.name, editor)} account", *editor.groups]
    if editor.edit_count is not None:
        facts.append(counted(editor.edit_count, "edit"))
    if editor.registered_at:
        facts.append(f"created {when(editor.registered_at)}")
    return [*facts, f"as of {when(editor.seen_at)}"]


def around_evidence(evidence: Evidence) -> tuple[str, str]:
    """The words before and after its value."""
    before, _, after = _SHARED[evidence.kind].partition("{}")
    within = duration((evidence.last_time - evidence.first_time).total_seconds())
    return f"{len(evidence.users)} {before}", f"{after}, within {within}"
