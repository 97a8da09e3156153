"""The pages that only read."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field
from starlette.responses import Response

from vandalwatch.domain.alerts import AlertFilter, AlertKind, AlertOrder, AlertStatus
from vandalwatch.domain.edits import MAX_ID, EditKey
from vandalwatch.domain.errors import NotFoundError
from vandalwatch.domain.reviews import Subject
from vandalwatch.domain.users import UserKey
from vandalwatch.gateway.console import cards, timelines
from vandalwatch.gateway.console.rendering import Links, Renderer
from vandalwatch.gateway.lookups import Lookups
from vandalwatch.gateway.web.routing import Call
from vandalwatch.runtime.service import Context
from vandalwatch.store import alerts, groups, reviews, sites, users
from vandalwatch.store.database import Transaction

PAGE_SIZE = 20
_MOST_COUNTED = 1000
_SIMILAR = 8
_MEMBERS_SHOWN, _EDITS_EACH = 50, 20
_VIEWS = {
    "open": AlertFilter(status=AlertStatus.OPEN, reviewed=False),
    "resolved": AlertFilter(status=AlertStatus.RESOLVED, reviewed=False),
    "reviewed": AlertFilter(reviewed=True),
}

Id = Annotated[int, Field(gt=0, le=MAX_ID)]


class _Listing(BaseModel):
    wiki: str = ""
    after: str = ""


class _Queue(_Listing):
    kind: AlertKind | None = None
    view: Literal["open", "resolved", "reviewed"] = "open"
    order: AlertOrder = AlertOrder.RISKIEST
    keep: Id | None = None  # The alert that the reviewer is reading, which must not vanish under their hands.


class _Edit(BaseModel):
    wiki: str
    rev_id: Id


class _User(BaseModel):
    wiki: str = ""
    name: str


class _Group(BaseModel):
    id: str


class Pages:
    def __init__(self, context: Context, lookups: Lookups, renderer: Renderer) -> None:
        self._database, self._main_pages = context.database, context.settings.main_pages
        self._lookups, self._render = lookups, renderer.page

    def queue(self, call: Call) -> Response:
        asked = call.query(_Queue)
        wanted = replace(_VIEWS[asked.view], wiki=asked.wiki, kind=asked.kind)
        page = self._lookups.alerts(wanted, asked.order, PAGE_SIZE, asked.after)
        sources = [each for each in self._lookups.sources() if each.active and asked.wiki in ("", each.wiki)]
        with self._database.transaction() as transaction:
            listed = list(page.alerts)
            if asked.keep and asked.keep not in (alert.id for alert in listed):
                listed += alerts.by_id(transaction, asked.keep)
            values = {
                "cards": cards.of_alerts(transaction, listed),
                "listed": len(page.alerts),
                "count": alerts.count(transaction, wanted, _MOST_COUNTED),
                **self._wikis(transaction),
            }
        return self._render(
            call,
            "queue",
            asked=asked,
            after=page.next_page_token,
            most=_MOST_COUNTED,
            sources=sources,
            **values,
        )

    def edit(self, call: Call) -> Response:
        asked = call.query(_Edit)
        report = self._lookups.edit(EditKey(asked.wiki, asked.rev_id))
        with self._database.transaction() as transaction:
            values = {"card": cards.of_edit(transaction, report), **self._wikis(transaction)}
        return self._render(call, "edit", **values)

    def user(self, call: Call) -> Response:
        asked = call.query(_User)
        found = self._lookups.users_named(asked.wiki, asked.name.strip())
        if len(found) > 1:
            return self._render(call, "namesakes", users=found)
        report = self._lookups.user_report(found[0], _SIMILAR)
        subject = Subject(report.wiki, AlertKind.USER, report.user)
        with self._database.transaction() as transaction:
            values = {
                "votes": reviews.votes(transaction, [subject])[subject],
                "groups": groups.of_user(transaction, found[0]),
                **self._wikis(transaction),
            }
        return self._render(
            call, "user", user=report, subject=subject, steps=timelines.course(report), **values
        )

    def groups(self, call: Call) -> Response:
        asked = call.query(_Listing)
        page = self._lookups.groups(asked.wiki, PAGE_SIZE, asked.after)
        with self._database.transaction() as transaction:
            values = self._wikis(transaction)
        return self._render(
            call, "groups", asked=asked, groups=page.groups, after=page.next_page_token, **values
        )

    def group(self, call: Call) -> Response:
        group_id = call.query(_Group).id
        with self._database.transaction() as transaction:
            group = groups.by_id(transaction, [group_id]).get(group_id)
            if group is None:
                raise NotFoundError("there is no such group; it may have dissolved, or joined another")
            edits = groups.edits(transaction, group, _MEMBERS_SHOWN, _EDITS_EACH)
            subject = Subject(group.wiki, AlertKind.GROUP, group.id)
            members = {name: Subject(group.wiki, AlertKind.USER, name) for name in edits}
            briefs = users.briefs(transaction, [UserKey(group.wiki, name) for name in edits])
            values = {
                "votes": reviews.votes(transaction, [subject, *members.values()]),
                "briefs": {user.name: brief for user, brief in briefs.items()},
                "lanes": timelines.lanes(edits, group.first_time, group.last_time),
                "story": sorted((event, name) for name, own in edits.items() for event in own),
                **self._wikis(transaction),
            }
        return self._render(
            call, "group", group=group, subject=subject, members=members, edits_each=_EDITS_EACH, **values
        )

    def _wikis(self, transaction: Transaction) -> dict[str, object]:
        known = sites.known(transaction)
        return {"wikis": list(known), "links": Links(known | self._main_pages)}
