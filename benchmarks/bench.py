"""Times every interface that users call, and prints one table. `make bench` runs it."""

import argparse
import os
from pathlib import Path

import calls
import commands
import costs
import imports
import million
from harness import report

PARTS = ("score", "import", "calls", "million", "costs", "wikis")


def main(data: Path | None, pages: list[Path], parts: list[str]) -> None:
    """Without the data folder, `pages` stand in for its histories."""

    def found(*patterns: str) -> list[Path]:
        paths = [sorted(data.glob(each)) for each in patterns] if data else []
        if [] in paths:
            raise SystemExit(
                f"{data} has no {patterns[paths.index([])]}; docs/development.md lists its files"
            )
        return [path for own in paths for path in own]

    pages = pages or found("edits/stream-2020-full.*")
    histories = found("histories/en-train/Anarchism*", "histories/small-wikis/kabwiki.*")
    treebanks, wikis = found("treebanks/en-train.*"), found("histories/small-wikis/*")
    few = found("histories/en-test/*", "histories/small-wikis/pflwiki.*") or pages
    measures = {
        "score": lambda: commands.measure(pages, histories, *treebanks or [None]),
        "import": lambda: imports.measure(pages, histories),
        "calls": lambda: calls.measure(pages, histories[:1] or pages),
        "million": lambda: million.measure(few),
        "costs": lambda: costs.measure(pages, histories[1:] or pages),
        "wikis": lambda: imports.measure_endurance(wikis),
    }
    report(f"On {len(os.sched_getaffinity(0))} cores", "Result", "Target")
    for part in parts or (PARTS if data else PARTS[:3]):
        measures[part]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pages", nargs="*", type=Path, help="edits with whole pages, in place of the folder's"
    )
    parser.add_argument("--data", type=Path, help="the data folder")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=[])
    given = parser.parse_args()
    if not given.data and (not given.pages or "wikis" in given.parts):
        parser.error("name the data folder: make bench DATA=FOLDER")
    main(**vars(given))
