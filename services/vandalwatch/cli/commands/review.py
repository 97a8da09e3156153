"""`vandalwatch review`."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.terminal import print_json
from vandalwatch.domain.reviews import Review
from vandalwatch.domain.wording import counted


class Finding(StrEnum):
    VANDALISM = "vandalism"
    GOOD = "good"
    WITHDRAW = "withdraw"


def review(
    wiki: options.Wiki,
    verdict: Annotated[Finding, typer.Argument(help="`withdraw` takes your earlier verdict back.")],
    rev_ids: Annotated[list[int] | None, typer.Argument(metavar="[REV_ID]...", help="Revisions.")] = None,
    users: Annotated[list[str] | None, typer.Option("--user", help="An account. Repeatable.")] = None,
    as_json: options.Json = False,
) -> None:
    """Give your verdict on edits or accounts. Retraining believes it above what the wiki did."""
    vandalism = None if verdict is Finding.WITHDRAW else verdict is Finding.VANDALISM
    reviews = [
        *(Review(wiki=wiki, rev_id=rev_id, vandalism=vandalism) for rev_id in rev_ids or ()),
        *(Review(wiki=wiki, user=user, vandalism=vandalism) for user in users or ()),
    ]
    if not reviews:
        raise typer.BadParameter("name a revision, or an account with --user")
    with connected() as client:
        client.submit_reviews(reviews)
    if as_json:
        print_json({"kind": "review", **asdict(each)} for each in reviews)
    else:
        print(f"{'Withdrew' if vandalism is None else 'Stored'} {counted(len(reviews), 'verdict')}.")
