"""Model bundles in the database, where every replica finds the same ones."""

from collections.abc import Iterable

from vandalwatch.domain.errors import NotFoundError
from vandalwatch.domain.registry import Choice
from vandalwatch.models.bundle import USER_MODEL, Bundle
from vandalwatch.store import replays
from vandalwatch.store.database import Transaction

OTHER_WIKIS = ""


def default_versions(transaction: Transaction) -> dict[str, str]:
    return {row["name"]: row["version"] for row in transaction.rows("models.versions")}


def default_bundles(transaction: Transaction, name_prefix: str) -> dict[str, Bundle]:
    rows = transaction.rows("models.defaults", prefix=name_prefix)
    return {each.manifest.name: each for each in (load(transaction, row["version"]) for row in rows)}


def choices(transaction: Transaction, name: str, wikis: Iterable[str] | None = None) -> dict[str, Choice]:
    """With no `wikis`, those of each wiki that differs and of `OTHER_WIKIS`."""
    rows = transaction.rows("models.choices", name=name, wikis=None if wikis is None else list(wikis))
    return {row["wiki"]: Choice(row["version"], row["threshold"]) for row in rows}


def version_in_use(transaction: Transaction, wiki: str, name: str) -> str:
    return choices(transaction, name, [wiki])[wiki].version


def load(transaction: Transaction, version: str) -> Bundle:
    for row in transaction.rows("models.bundle", version=version):
        return Bundle.unpack(row["bundle"], f"the stored model {version}")
    raise NotFoundError(f"there is no model {version[:100]!r}; `vandalwatch models list` names them")


def save(transaction: Transaction, bundle: Bundle) -> None:
    manifest = bundle.manifest
    transaction.run(
        "models.save",
        version=bundle.version,
        name=manifest.name,
        manifest=manifest.model_dump_json(),
        bundle=bundle.archive,
    )


def install(transaction: Transaction, bundles: Iterable[Bundle]) -> list[str]:
    """Makes the bundles the defaults, and names those that were not."""
    current = default_versions(transaction)
    new = [bundle for bundle in bundles if current.get(bundle.manifest.name) != bundle.version]
    for bundle in new:
        save(transaction, bundle)
        transaction.run("models.make_default", name=bundle.manifest.name, version=bundle.version)
        if bundle.manifest.name == USER_MODEL:
            replays.begin_for_users_of(transaction, bundle.version)
    return [bundle.version for bundle in new]
