"""The console's forms: verdicts, trying an edit, and signing in."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Literal

from pydantic import AwareDatetime, BaseModel
from starlette.responses import RedirectResponse, Response

from vandalwatch.domain.edits import Edit
from vandalwatch.domain.errors import InvalidInputError, UnauthenticatedError, UnavailableError
from vandalwatch.domain.reviews import Review
from vandalwatch.gateway.console.pages import Id
from vandalwatch.gateway.console.passages import scored_lines
from vandalwatch.gateway.console.rendering import Renderer
from vandalwatch.gateway.console.sessions import Sessions
from vandalwatch.gateway.judging import Judging
from vandalwatch.gateway.learning import Learning
from vandalwatch.gateway.web.browsers import local_path
from vandalwatch.gateway.web.routing import STATUSES, Call
from vandalwatch.store import reviews, sites
from vandalwatch.store.database import Database

# Two of MediaWiki's largest pages, with each byte escaped.
MAX_TRIAL_BYTES = 2 * 3 * 2**21 + 2**20
_FINDINGS = {"vandalism": True, "good": False, "withdraw": None}
_STRANGER, _MEMBER = "192.0.2.1", "Example"  # The model sees only whether the editor is logged out.


class _Subject(BaseModel):
    wiki: str
    rev_id: Id | None = None
    user: str | None = None
    group: str | None = None


class _Verdict(BaseModel):
    finding: Literal["vandalism", "good", "withdraw"]
    at: AwareDatetime | None = None  # Of the verdict that an undo brings back.
    back: str = ""  # The script sends none, and gets the form again in place of a page.


class _Trial(BaseModel):
    old_text: str = ""
    new_text: str = ""
    comment: str = ""
    title: str = ""
    wiki: str = ""
    lang: str = ""
    logged_out: bool = False


class _Credentials(BaseModel):
    token: str = ""
    name: str = ""
    back: str = "/"


class Forms:
    def __init__(
        self, database: Database, learning: Learning, judging: Judging, sessions: Sessions, renderer: Renderer
    ) -> None:
        self._database, self._learning, self._judging = database, learning, judging
        self._sessions, self._render = sessions, renderer.page

    def verdict(self, call: Call) -> Response:
        assert call.caller
        given = call.form(_Verdict)
        review = Review(**call.query(_Subject).model_dump(), vandalism=_FINDINGS[given.finding])
        self._learning.review([review], call.caller.name, given.at)
        if given.back:
            return RedirectResponse(local_path(given.back), HTTPStatus.SEE_OTHER)
        with self._database.transaction() as transaction:
            votes = reviews.votes(transaction, [review.subject])[review.subject]
        return self._render(call, "verdict", subject=review.subject, votes=votes)

    def trial(self, call: Call) -> Response:
        submitted = call.request.method == "POST"
        given = call.form(_Trial) if submitted else _Trial(logged_out=True)
        with self._database.transaction() as transaction:
            wikis = list(sites.known(transaction))
            lang = given.lang or sites.language(transaction, given.wiki)
        values = {"given": given, "wikis": wikis, "result": None, "problem": ""}
        if not submitted:
            return self._render(call, "trial", **values)
        # A browser sends each line break as two characters.
        old_text, new_text = (text.replace("\r\n", "\n") for text in (given.old_text, given.new_text))
        edit = Edit(
            wiki=given.wiki,
            rev_id=1,
            title=given.title,
            user=_STRANGER if given.logged_out else _MEMBER,
            timestamp=datetime.now(UTC),
            old_text=old_text,
            new_text=new_text,
            comment=given.comment,
            lang=lang,
        )
        try:
            if old_text == new_text:
                raise InvalidInputError("the two texts are the same, so there is no edit to judge")
            result = self._judging.explained(edit)
        except (InvalidInputError, UnavailableError) as error:
            # On the same page, so that the texts are not lost.
            return self._render(call, "trial", STATUSES[type(error)], **values | {"problem": str(error)})
        lines = scored_lines(new_text, result.verdict.all_words)
        return self._render(call, "trial", **values | {"result": result, "lines": lines})

    def sign_in(self, call: Call) -> Response:
        if call.request.method != "POST":
            return self._render(call, "sign_in", back=call.query(_Credentials).back, problem="")
        given = call.form(_Credentials)
        response = RedirectResponse(local_path(given.back), HTTPStatus.SEE_OTHER)
        try:
            self._sessions.begin(call.request, response, given.token.strip(), given.name.strip())
        except UnauthenticatedError as error:
            return self._render(call, "sign_in", HTTPStatus.UNAUTHORIZED, back=given.back, problem=str(error))
        return response

    def sign_out(self, call: Call) -> Response:
        response = RedirectResponse("/", HTTPStatus.SEE_OTHER)
        self._sessions.end(call.request, response)
        return response
