"""Reads a command's files behind a progress bar, and keeps count of their problems."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from vandalwatch.cli.terminal import console, print_problem
from vandalwatch.domain.edits import Revision
from vandalwatch.domain.wording import counted
from vandalwatch.ingestion.files.source import FileSource

_PROBLEMS_SHOWN = 20  # A file in the wrong form has one on every line.
_REVISIONS_PER_UPDATE = 50


class Reading:
    def __init__(self, paths: Sequence[Path], wiki: str | None) -> None:
        self.source = FileSource(paths, self.report, wiki)
        self.problems = 0
        self.count = 0
        self.wikis: set[str] = set()
        stderr = console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=stderr,
            transient=True,
            redirect_stdout=False,
            disable=not stderr.is_terminal,
        )
        self._task = self._progress.add_task("Starting", total=None)

    @contextmanager
    def progress_bar(self) -> Iterator[None]:
        with self._progress:
            yield

    def show(self, stage: str, done: int, total: int) -> None:
        self._progress.update(self._task, description=stage, completed=done, total=total or None)

    def revisions(self) -> Iterator[Revision]:
        for revision in self.source.revisions():
            self.count += 1
            self.wikis.add(revision.info.wiki)
            if self.count % _REVISIONS_PER_UPDATE == 0:
                self.show(
                    counted(self.count, "revision"), self.source.bytes_read, self.source.total_bytes + 1
                )
            yield revision

    def exit_if_problems(self) -> None:
        if self.problems:
            print_problem(
                f"{counted(self.problems, 'problem')} in the input; everything else that could be read counts"
            )
            raise typer.Exit(1)

    def report(self, problem: str) -> None:
        self.problems += 1
        if self.problems <= _PROBLEMS_SHOWN:
            print_problem(problem)
