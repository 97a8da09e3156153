"""Model bundles in the database, where every replica finds the same ones."""

from collections.abc import Iterable

from vandalwatch.models.bundle import USER_MODEL, Bundle
from vandalwatch.store import marks
from vandalwatch.store.database import Transaction


def current_versions(transaction: Transaction) -> dict[str, str]:
    return {row["name"]: row["version"] for row in transaction.rows("models.versions")}


def current_bundles(transaction: Transaction, name_prefix: str) -> dict[str, Bundle]:
    rows = transaction.rows("models.bundles", prefix=name_prefix)
    bundles = (Bundle.unpack(row["bundle"], f"the stored model {row['version']}") for row in rows)
    return {bundle.manifest.name: bundle for bundle in bundles}


def install(transaction: Transaction, bundles: Iterable[Bundle]) -> list[str]:
    """Makes the bundles current, and names those that were not. A new user model rescores everyone."""
    current = current_versions(transaction)
    new = [bundle for bundle in bundles if current.get(bundle.manifest.name) != bundle.version]
    for bundle in new:
        transaction.run(
            "models.install",
            version=bundle.version,
            name=bundle.manifest.name,
            manifest=bundle.manifest.model_dump_json(),
            bundle=bundle.archive,
        )
        if bundle.manifest.name == USER_MODEL:
            marks.replay_everyone(transaction)
    return [bundle.version for bundle in new]
