"""Lift Wing's `:predict`."""

from http import HTTPStatus
from typing import Annotated, Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from vandalwatch.domain.errors import InvalidInputError, UnavailableError
from vandalwatch.domain.scores import Obstacle, RevisionScore
from vandalwatch.gateway.compatible import ores
from vandalwatch.gateway.compatible.scores import Answers, Scores
from vandalwatch.gateway.web.routing import Call, parsed

REVERT_RISK = ("revertrisk-language-agnostic", "revertrisk-multilingual")
_MAX_INSTANCES = 20
_REASONS = {
    Obstacle.MISSING: "revision_missing",
    Obstacle.HIDDEN: "revision_info_deleted",
    Obstacle.PARENT_MISSING: "parent_revision_missing",
    Obstacle.PARENT_HIDDEN: "revision_info_deleted",
    Obstacle.UNSCORABLE: "revision_text_missing",
    Obstacle.UNAVAILABLE: "wiki_unavailable",
}
_NOT_FOUND = "The MW API does not have any info related to the rev-id"  # The ORES extension looks for this.


class _Instance(BaseModel):
    rev_id: ores.RevId
    lang: str | None = None


class _Batch(BaseModel):
    instances: Annotated[list[_Instance], Field(min_length=1, max_length=_MAX_INSTANCES)] | None = None


class LiftWing:
    def __init__(self, scores: Scores) -> None:
        self._scores = scores

    def predict(self, call: Call) -> Response:
        """The body is JSON whatever its content type, as Automoderator sends none."""
        name, named_wiki = call.request.path_params["name"], call.request.path_params.get("wiki")
        if name in REVERT_RISK:
            return JSONResponse(self._revert_risk(name, named_wiki, call.body))
        wiki, _, model = name.rpartition("-")
        names, rev_id = ores.checked_models([model if wiki else name]), parsed(_Instance, call.body).rev_id
        answers = self._answers(named_wiki or wiki, [rev_id])
        if answers.scores[0].obstacle is Obstacle.MISSING:
            raise InvalidInputError(f"{_NOT_FOUND} {rev_id}")
        return JSONResponse({wiki or named_wiki: ores.document(answers, names)})

    def _revert_risk(self, name: str, wiki: str | None, body: bytes) -> dict[str, Any]:
        batch = parsed(_Batch, body).instances
        instances = batch or [parsed(_Instance, body)]
        wiki = wiki or self._wiki_of(instances)
        version, scores = self._answers(wiki, [each.rev_id for each in instances])
        errors = [
            f"Revision {each.rev_id} of {wiki} has no score. Reason: {_REASONS[each.obstacle]}"
            for each in scores
            if each.obstacle
        ]
        if len(errors) == len(scores):
            raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, "; ".join(errors))
        about = {"model_name": name, "model_version": version, "wiki_db": wiki}
        predictions = [about | _prediction(each) for each in scores if not each.obstacle]
        return {"predictions": predictions, "errors": errors} if batch else predictions[0]

    def _wiki_of(self, instances: list[_Instance]) -> str:
        lang, *others = {each.lang for each in instances}
        if lang is None or others:
            raise InvalidInputError("lang is required, and must be the same throughout a batch")
        return self._scores.wiki_of(lang)

    def _answers(self, wiki: str, rev_ids: list[int]) -> Answers:
        """Callers try again after a 503, and never after a 422."""
        answers = self._scores.of(wiki, rev_ids)
        obstacles = {each.obstacle for each in answers.scores}
        if Obstacle.UNAVAILABLE in obstacles and None not in obstacles:
            raise UnavailableError("the wiki cannot be asked")
        return answers


def _prediction(answer: RevisionScore) -> dict[str, Any]:
    assert answer.score is not None
    prediction, probabilities = ores.predicted(answer.score)
    return {
        "revision_id": answer.rev_id,
        "output": {"prediction": prediction, "probabilities": probabilities},
    }
