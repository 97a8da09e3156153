"""`vandalwatch evaluate groups`."""

from pathlib import Path
from typing import Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.terminal import console, print_json, print_note

Socks = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Known sock puppets: a table with the columns group and username."),
]
Plot = Annotated[Path | None, options.picture("Draw the embeddings with t-SNE.")]
Near = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="List this user's nearest ones, in place of the examples'. Repeatable."
    ),
]


def groups(
    dataset: options.UserDataset,
    socks: Socks = None,
    glove: options.Glove = None,
    pages: options.PagesFile = None,
    near: Near = None,
    plot: Plot = None,
    as_json: options.Json = False,
) -> None:
    """Measure the groups found in all of UMDWikipedia, beside those of plain DBSCAN."""
    if pages and not glove:
        raise typer.BadParameter("it needs --glove", param_hint="--pages")

    from vandalwatch.cli.models import Models
    from vandalwatch.cli.user_figures import print_groups
    from vandalwatch_training.users import umd
    from vandalwatch_training.users.group_report import Comparison
    from vandalwatch_training.users.groupings import read_socks
    from vandalwatch_training.users.paper.categories import read_pages
    from vandalwatch_training.users.paper.experiment import HINDSIGHT, Experiment
    from vandalwatch_training.users.paper.picture import draw
    from vandalwatch_training.users.paper.subjects import from_dataset

    users = umd.read_users(dataset)
    comparison = Comparison(users, read_socks(socks, users) if socks else {}, near or ())
    if glove:
        experiment = Experiment(from_dataset(users, read_pages(pages) if pages else {}), (), HINDSIGHT, glove)
        print_note("fitting the paper's model")
        comparison.add_paper(experiment)
    print_note("scoring every user")
    comparison.add_shipped(Models().users)
    if as_json:
        print_json({"kind": "grouping", **vars(row)} for row in comparison.rows)
        print_json({"kind": "neighbour", **vars(each)} for each in comparison.neighbours)
    else:
        print_groups(console(), comparison.rows, comparison.neighbours)
    if plot:
        draw(comparison.embeddings, comparison.vandals, plot)
