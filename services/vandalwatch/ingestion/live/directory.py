"""Wikimedia's list of its wikis. An id does not tell the host, and no event or caller may choose it."""

from vandalwatch.ingestion.live.action_api import ActionApi
from vandalwatch.ingestion.live.site import Site

API_PATH = "/w/api.php"


def public_wikis(api: ActionApi) -> dict[str, str]:
    """Each one's scheme and host, by its id."""
    reply = api.get(action="sitematrix", smlangprop="site", smsiteprop="url|dbname")
    with Site(api).understood():
        matrix = reply["sitematrix"]
        languages = (entry for key, entry in matrix.items() if key.isdecimal())
        sites = [*(site for entry in languages for site in entry["site"]), *matrix.get("specials", ())]
        return {site["dbname"]: site["url"] for site in sites if not site.get("private")}
