"""A person's verdict, which outranks what the wiki did."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    """Of one revision or of one account. With `vandalism` None, the reviewer takes their verdict back."""

    wiki: str
    rev_id: int | None = None
    user: str | None = None
    vandalism: bool | None
