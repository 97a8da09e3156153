"""What the models say of an edit, and all that is known of it afterwards."""

from dataclasses import dataclass, replace
from datetime import datetime

from vandalwatch.domain.edits import EditInfo, Revert, Revision

SOUND_SCORE = 0.085  # Under this an edit is less likely to be vandalism than one picked at random.


@dataclass(frozen=True, slots=True)
class Word:
    """A word, which is `new_text[start:end]` of its edit, and the probability that it is vandalism."""

    text: str
    score: float
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence that begins at character `start` of the edit's new text."""

    text: str
    start: int


@dataclass(frozen=True, slots=True)
class Reason:
    """Something true of the edit that raised its score, by `weight` in log odds. `code` is for programs."""

    code: str
    text: str
    weight: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """The judgement of one edit on its own. Without a score, `unscored_reason` says why."""

    edit_score: float | None = None
    flagged: bool = False
    words: tuple[Word, ...] = ()
    sentences: tuple[Passage, ...] = ()
    all_words: tuple[Word, ...] = ()  # On request: each word of the added sentences, kept ones too.
    reasons: tuple[Reason, ...] = ()
    removed_text: str = ""
    size_change: int = 0
    model: str = ""
    unscored_reason: str = ""

    def unquoted(self) -> "Verdict":
        return replace(self, words=(), sentences=(), all_words=(), removed_text="")


NO_TEXT = Verdict(unscored_reason="the text of the revision or of its parent is not available")


def textless(revision: Revision) -> Verdict:
    return Verdict(unscored_reason=revision.problem) if revision.problem else NO_TEXT


@dataclass(frozen=True, slots=True, kw_only=True)
class EditReport:
    """An edit in the light of its page's and its author's history."""

    info: EditInfo
    verdict: Verdict
    alert: bool
    user_score: float | None = None
    revert: Revert | None = None
    text_hidden: bool = False  # Its own or its parent's, so the verdict quotes nothing.
    blocked_at: datetime | None = None  # Only for a flagged edit.
    deleted_at: datetime | None = None
    moved_to: str | None = None
    user_model: str = ""  # The version that gave `user_score`.


@dataclass(frozen=True, slots=True)
class EditResult:
    """The answer for one edit of a batch: its report, or why it was refused."""

    report: EditReport | None = None
    error: str = ""
