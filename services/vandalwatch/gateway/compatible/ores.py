"""ORES's `/v3/scores`."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field
from starlette.responses import JSONResponse, Response

from vandalwatch.domain.edits import MAX_ID
from vandalwatch.domain.errors import NotFoundError
from vandalwatch.domain.scores import MAX_REVISIONS, Obstacle, RevisionScore
from vandalwatch.gateway.compatible.scores import Answers, Scores
from vandalwatch.gateway.compatible.thresholds import thresholds
from vandalwatch.gateway.web.routing import Call, parsed

# Whether the model's `true` means vandalism.
MODELS = {"damaging": True, "goodfaith": False, "reverted": True}
_ERRORS = {
    Obstacle.MISSING: ("RevisionNotFound", "the wiki has no revision {}"),
    Obstacle.HIDDEN: ("TextDeleted", "the wiki hides the text of revision {}"),
    Obstacle.PARENT_MISSING: ("RevisionNotFound", "the wiki does not have the parent of revision {}"),
    Obstacle.PARENT_HIDDEN: ("TextDeleted", "the wiki hides the text before revision {}"),
    Obstacle.UNSCORABLE: (
        "UnexpectedContentType",
        "revision {} or its parent has no text that can be judged",
    ),
    Obstacle.UNAVAILABLE: ("TimeoutError", "the wiki cannot be asked for revision {} just now; try again"),
}
_MAX_FORMULAS = 20
_SUREST = 0.999  # The ORES extension keeps three decimals, in a column that cannot hold 1.

# As text, so that `true` is not taken for revision 1.
RevId = Annotated[int, Field(ge=0, le=MAX_ID), BeforeValidator(str)]
_BARS = BeforeValidator(lambda text: [part for part in text.split("|") if part])


class _Query(BaseModel):
    wiki: str
    revids: Annotated[list[RevId], Field(max_length=MAX_REVISIONS), _BARS] = []
    models: Annotated[list[str], _BARS] = []
    model_info: Annotated[list[str], Field(max_length=_MAX_FORMULAS), _BARS] = []


class Ores:
    def __init__(self, scores: Scores) -> None:
        self._scores = scores

    def scores(self, call: Call) -> Response:
        query = parsed(_Query, {**call.request.query_params, **call.request.path_params})
        names = checked_models(query.models or list(MODELS))
        answers = self._scores.of(query.wiki, query.revids)
        reply = document(answers, names)
        if query.model_info:
            measured = self._scores.tradeoff(query.wiki, answers.version)
            for name, model in reply["models"].items():
                model["statistics"] = {"thresholds": thresholds(query.model_info, MODELS[name], measured)}
        return JSONResponse({query.wiki: reply})


def checked_models(names: Sequence[str]) -> Sequence[str]:
    for name in set(names) - MODELS.keys():
        raise NotFoundError(f"there is no model {name[:100]!r} here, only {', '.join(MODELS)}")
    return names


def document(answers: Answers, names: Sequence[str]) -> dict[str, Any]:
    """What stands under the wiki's id."""
    models = {name: {"version": answers.version} for name in names}
    scores = {str(each.rev_id): {name: _outcome(each, name) for name in models} for each in answers.scores}
    return {"models": models, "scores": scores} if scores else {"models": models}


def _outcome(answer: RevisionScore, name: str) -> dict[str, Any]:
    if answer.score is None:
        assert answer.obstacle
        kind, message = _ERRORS[answer.obstacle]
        return {"error": {"type": kind, "message": f"{kind}: {message.format(answer.rev_id)}"}}
    prediction, probability = predicted(answer.score if MODELS[name] else 1 - answer.score)
    return {"score": {"prediction": prediction, "probability": probability}}


def predicted(chance: float) -> tuple[bool, dict[str, float]]:
    true = min(chance, _SUREST)
    return true > 0.5, {"true": true, "false": 1 - true}
