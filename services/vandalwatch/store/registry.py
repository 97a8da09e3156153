"""The models that each wiki may use, and its promotions and rollbacks. Change them under the wiki's lock."""

from vandalwatch.domain.errors import InvalidInputError, NotFoundError
from vandalwatch.domain.goals import CapState
from vandalwatch.domain.registry import Figure, ModelEntry, Origin, Outcome
from vandalwatch.models.bundle import EDIT_MODEL, USER_MODEL, WIKI_MODELS, Bundle, Manifest
from vandalwatch.store import goals, models, replays
from vandalwatch.store.codecs import codec
from vandalwatch.store.database import Row, Transaction, as_json

KEPT_VERSIONS = 5  # Of each kind. A daily candidate takes a few megabytes.
# Labeling asks this often which models are in use. So it has loaded a new one a second after the change.
POLL_S, SWAP_S = 0.25, 1.0


def lock(transaction: Transaction, wiki: str) -> None:
    transaction.lock(f"models of {wiki}")


def entries(transaction: Transaction, wiki: str) -> list[ModelEntry]:
    """Those of all wikis if `wiki` is empty."""
    return [
        _entry(transaction, row)
        for row in transaction.rows("registry.entries", wiki=wiki, names=list(WIKI_MODELS))
    ]


def entry(transaction: Transaction, wiki: str, version: str) -> ModelEntry:
    for each in entries(transaction, wiki):
        if each.version == version:
            return each
    raise NotFoundError(
        f"{wiki[:100]!r} has no model {version[:100]!r}; `vandalwatch models list` names them"
    )


def add(transaction: Transaction, wiki: str, bundle: Bundle, origin: Origin) -> None:
    models.save(transaction, bundle)
    transaction.run("registry.add", wiki=wiki, version=bundle.version, origin=origin)


def save_outcome(transaction: Transaction, wiki: str, outcome: Outcome) -> None:
    transaction.run("registry.save_outcome", wiki=wiki, version=outcome.candidate, outcome=as_json(outcome))


def promote(transaction: Transaction, wiki: str, name: str, version: str, by: str) -> None:
    transaction.run("registry.promote", wiki=wiki, name=name, version=version, by=by)
    _changed(transaction, wiki, name)


def roll_back(transaction: Transaction, wiki: str, name: str) -> str:
    """Undoes the latest promotion of that model, or of either if `name` is empty. Gives the name."""
    for row in transaction.rows("registry.roll_back", wiki=wiki, name=name):
        _changed(transaction, wiki, row["name"])
        return str(row["name"])
    raise InvalidInputError(f"{wiki[:100]!r} has no promotion to roll back: it uses the default")


def was_rolled_back(transaction: Transaction, wiki: str, name: str) -> bool:
    """Whether that is the last thing that happened."""
    return bool(transaction.rows("registry.rolled_back", wiki=wiki, name=name)[0]["rolled_back"])


def prune(transaction: Transaction) -> None:
    transaction.run("registry.prune", kept=KEPT_VERSIONS)


def _changed(transaction: Transaction, wiki: str, name: str) -> None:
    goals.apply(transaction, wiki, name)
    if name == USER_MODEL:
        replays.begin(transaction, wiki)


def _entry(transaction: Transaction, row: Row) -> ModelEntry:
    manifest = Manifest.model_validate(row.pop("manifest"))
    goal = goals.state(transaction, row["wiki"], row["name"]) if row["in_use"] else None
    return codec(ModelEntry).validate_python(
        {
            **row,
            "threshold": goal.result.threshold if goal and goal.result else manifest.parameters["threshold"],
            "terms": manifest.terms,
            "data": manifest.data,
            "trained_until": manifest.trained_until,
            "figures": [Figure(*each) for each in sorted((manifest.parameters | manifest.metrics).items())],
            "goal": goal,
            "cap": _cap(transaction, row),
        }
    )


def _cap(transaction: Transaction, row: Row) -> CapState | None:
    if not (row["wiki"] and row["in_use"] and row["name"] == EDIT_MODEL):
        return None
    measured = goals.tradeoff(transaction, row["wiki"], EDIT_MODEL)
    return measured.cap if measured else CapState()
