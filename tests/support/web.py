"""The gateway over HTTP, and invented edits to fill its pages."""

from dataclasses import replace

import httpx2
import lxml.html

from support.inputs import PAGE, edit
from support.processes import eventually
from vandalwatch.client import Block, BlockAction, Facts

# It would break out of an element, an attribute, a template, a URL and a direction.
HOSTILE = (
    "</textarea></title>\"'><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}&amp;?a=b#\u202e"
)


def http(url, **headers):
    return httpx2.Client(base_url=url, headers={"origin": url, **headers}, trust_env=False, timeout=60)


def page(response, status=200):
    assert response.status_code == status, response.text
    return lxml.html.fromstring(response.text)


def texts(element, path):
    return [" ".join(each.text_content().split()) for each in element.xpath(path)]


def hostile_wiki(client):
    """Two accounts raid one page, with that text wherever text can go. Gives every page's path."""
    raid = edit(wiki=f"w{HOSTILE}", title=f"T{HOSTILE}", comment=f"/* {HOSTILE} */ {HOSTILE}", lang=HOSTILE)
    texts = {"old_text": f"{PAGE}\n{HOSTILE}", "new_text": f"you all suck {HOSTILE} poop lol"}
    raids = [replace(raid, rev_id=n, user=f"U{n % 2}{HOSTILE}", **texts) for n in range(1, 7)]
    client.submit_edits(replace(each, reverted_at=each.timestamp, reverted_by=HOSTILE) for each in raids[:5])
    client.submit_edits(raids[5:])
    block = Block(raids[0].user, BlockAction.BLOCK, raid.timestamp, reason=HOSTILE)
    client.submit_facts(Facts(raid.wiki, blocks=(block,)))
    group = eventually(lambda: next(client.groups(raid.wiki), None))
    queries = [
        ("/", {}),
        ("/", {"view": "resolved", "wiki": raid.wiki}),
        ("/edit", {"wiki": raid.wiki, "rev_id": 1}),
        ("/user", {"name": raids[0].user}),
        ("/groups", {}),
        ("/group", {"id": group.id}),
        ("/try", {}),
    ]
    return [str(httpx2.URL(path, params=query or None)) for path, query in queries]
