"""All that is known of one wiki, whether from files or from a platform."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from vandalwatch.domain.blocks import Block
from vandalwatch.domain.records import EditRecord
from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.texts import Texts


@dataclass(frozen=True, kw_only=True)
class WikiHistory:
    wiki: str
    records: Sequence[EditRecord]  # With their reverts.
    texts: Texts
    horizon: datetime  # How far the history is known.
    blocks: Mapping[str, Sequence[Block]] = field(default_factory=dict)
    bots: Collection[str] = frozenset()  # By their groups. Others are known by their names.
    # Whether most reviewers see vandalism, or None at a tie: by revision, and by account.
    reviewed_edits: Mapping[int, bool | None] = field(default_factory=dict)
    reviewed_users: Mapping[str, bool | None] = field(default_factory=dict)
    kept: Sequence[Example] = ()  # Labelled edits that have outlived the history around them.
