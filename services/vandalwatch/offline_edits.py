"""Judges the edits of files, in this process or in several. Only those that judge load the edit model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from vandalwatch.domain.edits import Change, EditInfo, EditKey, Revision, describe_clash
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import Verdict, textless
from vandalwatch.ingestion.reverts import page_histories, settled
from vandalwatch.models.bundle import EDIT_MODEL, Bundle
from vandalwatch.runtime.ahead import map_ahead
from vandalwatch.runtime.pool import Pool, Tool
from vandalwatch.runtime.settings import Settings

if TYPE_CHECKING:
    from vandalwatch.diffing.differ import Differ
    from vandalwatch.labeling.model import EditModel

Batch = Sequence[Revision]

_BATCHES_AHEAD = 16  # For each process. That is work for as long as it takes the caller to load torch.


class Judge(NamedTuple):
    differ: "Differ"
    model: "EditModel"

    @classmethod
    def load(cls, bundles: Mapping[str, Bundle], settings: Settings | None = None) -> Self:
        """Without `settings`, words are tagged by the taggers among the bundles."""
        from vandalwatch.diffing.differ import Differ
        from vandalwatch.labeling.model import EditModel

        differ = Differ.from_settings(settings, bundles) if settings else Differ(bundles)
        return cls(differ, EditModel(bundles[EDIT_MODEL]))

    def verdicts(self, edits: Sequence[tuple[EditInfo, Change]], explain: bool) -> list[Verdict]:
        return self.model.judge([(info, self.differ.diff(change)) for info, change in edits], explain)

    def records(self, batches: Iterable[Batch], explain: bool = False) -> Iterator[EditRecord]:
        for batch in batches:
            yield from _records(batch, self.verdicts(_changes(batch), explain))


def records_from_pool(
    batches: Iterable[Batch], bundles: Mapping[str, Bundle], settings: Settings, explain: bool
) -> Iterator[EditRecord]:
    """The same as `Judge.records`, from as many processes as the settings ask for."""
    size = settings.processes_on_one_machine()
    if not size:
        yield from Judge.load(bundles, settings).records(batches, explain)
        return
    tool = Tool("judge", partial(Judge.load, bundles, settings))
    with Pool(size) as pool, ThreadPoolExecutor(size) as threads:

        def judged(batch: Batch) -> list[EditRecord]:
            return _records(batch, pool.call(tool, Judge.verdicts, _changes(batch), explain))

        for records in map_ahead(threads, judged, batches, _BATCHES_AHEAD * size):
            yield from records


def _changes(batch: Batch) -> list[tuple[EditInfo, Change]]:
    return [(revision.info, revision.change) for revision in batch if revision.change]


def _records(batch: Batch, of_changes: Iterable[Verdict]) -> list[EditRecord]:
    verdicts = iter(of_changes)
    return [EditRecord.of(each, next(verdicts) if each.change else textless(each)) for each in batch]


def with_histories(judged: Iterable[EditRecord]) -> tuple[list[EditRecord], list[str]]:
    """The records in order of time, with their reverts, and a problem for each one left out."""
    records: dict[EditKey, EditRecord] = {}
    problems = []
    for record in judged:
        known = records.get(key := record.info.key)
        records[key] = known.filled_from(record) if known else record
        if known and known.info.clashes_with(record.info):
            problems.append(describe_clash(record.info))
    with_reverts = (record for history in page_histories(records.values()) for record in settled(history))
    return sorted(with_reverts, key=lambda record: record.page_order), problems
