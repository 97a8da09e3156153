"""Mined cases of vandalism, for a person and for a program."""

from rich.console import Console
from rich.text import Text

from vandalwatch.cli.highlighting import highlighted
from vandalwatch.cli.json_lines import Line
from vandalwatch.cli.terminal import inert
from vandalwatch.domain.verdicts import Passage
from vandalwatch.labeling.highlights import removed_text, word_at
from vandalwatch.labeling.words import NORMAL, VANDAL
from vandalwatch_training.repairs import Case, Fate

_SENTENCES_SHOWN = 2
_COMMENT_CHARS = 120


def case_line(case: Case) -> Line:
    info, repair = case.info, case.repair
    return {
        "kind": "case",
        "wiki": info.wiki,
        "rev_id": info.rev_id,
        "title": info.title,
        "user": info.user,
        "timestamp": info.timestamp,
        "comment": info.comment,
        "found_by": "revert" if case.fate is Fate.REVERTED else "comment",
        "called_vandalism": case.called_vandalism,
        "repair": repair and {"rev_id": repair.rev_id, "user": repair.user, "comment": repair.comment},
        "removed_text": removed_text(case.diff),
        "sentences": [
            {
                "text": sentence.text,
                "start": sentence.start,
                "tokens": sentence.tokens(),
                "tags": sentence.tags,
                "labels": [VANDAL if label else NORMAL for label in labels],
            }
            for sentence, labels in zip(case.diff.added, case.word_labels, strict=True)
        ],
    }


def print_case(out: Console, case: Case) -> None:
    info, repair = case.info, case.repair
    out.print(
        Text.assemble("\n", (inert(info.title), "bold"), " by ", (inert(info.user or "(hidden)"), "cyan")),
        Text(inert(f"{info.wiki} · revision {info.rev_id} · {case.diff.size_change:+,} bytes"), "dim"),
    )
    if removed := removed_text(case.diff):
        out.print(Text.assemble(("- ", "red"), (inert(removed), "dim")))
    labelled = [pair for pair in zip(case.diff.added, case.word_labels, strict=True) if any(pair[1])]
    for sentence, labels in labelled[:_SENTENCES_SHOWN]:
        words = [word_at(sentence, i, 1.0) for i, label in enumerate(labels) if label]
        out.print(Text("+ ").append(highlighted(out, Passage(sentence.text, sentence.start), words)))
    if repair:
        comment = f": “{repair.comment[:_COMMENT_CHARS]}”" if repair.comment else ""
        out.print(Text(inert(f"{case.fate} by {repair.user or '(hidden)'}{comment}"), "italic dim"))
