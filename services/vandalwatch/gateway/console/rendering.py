"""Fills the templates. Jinja escapes every value, and no template turns that off."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlencode

import jinja2
import regex
from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from vandalwatch.domain import wording
from vandalwatch.domain.alerts import AlertKind
from vandalwatch.domain.links import page_url, wikimedia_main_page
from vandalwatch.domain.reviews import Subject
from vandalwatch.gateway.console.sessions import Sessions
from vandalwatch.gateway.web.routing import Call
from vandalwatch.runtime.tokens import Role

# With these a vandal could make text read backwards, or break out of its own direction.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT, _LEFT_TO_RIGHT = regex.compile(r"[\p{bc=R}\p{bc=AL}]"), regex.compile(r"\p{bc=L}")
_SUBJECT_FIELDS = {AlertKind.EDIT: "rev_id", AlertKind.USER: "user", AlertKind.GROUP: "group"}


class Links:
    """To the wikis' own pages. An id such as `dewiki` is taken for Wikimedia's, unless we know better."""

    def __init__(self, main_pages: Mapping[str, str | None]) -> None:
        self._main_pages = main_pages

    def page(self, wiki: str, title: str) -> str | None:
        main_page = self._main_pages.get(wiki) or wikimedia_main_page(wiki)
        return page_url(main_page, title) if main_page else None

    def diff(self, wiki: str, rev_id: int) -> str | None:
        return self.page(wiki, f"Special:Diff/{rev_id}")

    def contributions(self, wiki: str, user: str) -> str | None:
        return self.page(wiki, f"Special:Contributions/{user}")


class Renderer:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=_shown,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals.update(
            say=wording,
            url=url,
            verdict_url=_verdict_url,
            direction=direction,
            comment_parts=_comment_parts,
            guarded=sessions.guarded,
        )

    def page(
        self, call: Call, template: str, status: HTTPStatus = HTTPStatus.OK, /, **values: object
    ) -> Response:
        caller, scope = call.caller, call.request.scope
        html = self._templates.get_template(f"{template}.html").render(
            caller=caller,
            may_review=caller and caller.role >= Role.REVIEW,
            here=url(scope["path"], **{**call.request.query_params, "keep": None})
            if scope["method"] == "GET"
            else "/",
            **values,
        )
        response = HTMLResponse(html, status)
        if caller:
            self._sessions.keep_name(call.request, response, caller)
        return response


def url(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def direction(text: str) -> str:
    """By most of its letters. Browsers go by the first, which in wikitext is often that of a Latin tag."""
    backwards = not text.isascii() and len(_RIGHT_TO_LEFT.findall(text)) > len(_LEFT_TO_RIGHT.findall(text))
    return "rtl" if backwards else "ltr"


def _comment_parts(comment: str) -> tuple[str, str]:
    """The section's name, which MediaWiki fills in, and what the editor wrote."""
    section, closed, rest = comment.removeprefix("/*").partition("*/")
    return (section.strip(), rest.strip()) if closed and comment.startswith("/*") else ("", comment)


def _verdict_url(subject: Subject) -> str:
    return url("/verdict", wiki=subject.wiki, **{_SUBJECT_FIELDS[subject.kind]: subject.name})


def _shown(value: object) -> object:
    plain = isinstance(value, str) and not isinstance(value, Markup)
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", str(value)) if plain else value
