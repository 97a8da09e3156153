"""`vandalwatch groups`."""

from vandalwatch.cli import json_lines, options, views
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.listing import print_listing


def groups(wiki: options.OnlyWiki = "", limit: options.Limit = None, as_json: options.Json = False) -> None:
    """List the groups of accounts that seem to vandalise together, best first."""
    with connected() as client:
        print_listing(client.groups(wiki), "group", limit, as_json, json_lines.group_line, views.print_group)
