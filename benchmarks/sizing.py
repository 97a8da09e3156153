"""What each pod of the chart takes, on the cluster that KUBECONFIG names.

    PYTHONPATH=tests python benchmarks/sizing.py IMAGE EDITS EXPORT [--stand-in IMAGE]

EDITS is edit JSONL with whole pages, and EXPORT the history of the wiki that is then retrained.
"""

import argparse
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.kubernetes import NAME, Release, cluster_values, namespace, storage
from support.visiting import VISIT, VISITOR, put, start_visitor

LIVE_RATE, LIVE_S = 16, 120  # All Wikipedias together.
# The first of each pair is cgroup v2's, and the second v1's.
USAGE = """cd /sys/fs/cgroup
sed -n 's/^usage_usec \\(.*\\)/\\1000/p' cpu.stat 2>/dev/null || cat cpuacct/cpuacct.usage
cat memory.peak 2>/dev/null || cat memory/memory.max_usage_in_bytes
sed -n 's/^Vm\\(HWM\\|RSS\\):\\(.*\\) kB/\\2/p' /proc/1/status"""


def usage(release: Release) -> dict[str, tuple[float, float, float]]:
    """CPU seconds, the MiB resident in the main process, and the peak MiB of it or of the whole container."""
    found = {}
    for name, pod in release.pods().items():
        if pod["status"]["phase"] == "Running":
            (status,) = pod["status"]["containerStatuses"]
            assert not status["restartCount"], status
            cpu_ns, peak, own_peak_kb, own_kb = map(int, release.execute(name, "sh", "-c", USAGE).split())
            found[status["name"]] = cpu_ns / 1e9, own_kb / 2**10, max(peak / 2**20, own_peak_kb / 2**10)
    return found


@contextmanager
def measured(release: Release, what: str) -> Iterator[None]:
    before, started = usage(release), time.monotonic()
    yield
    seconds, after = time.monotonic() - started, usage(release)
    print(f"\n{what}: {seconds:.0f} s\n{'':<12}millicores   MiB now  peak so far")
    for name, (cpu_s, resident, peak) in after.items():
        print(
            f"{name:<12}{1000 * (cpu_s - before[name][0]) / seconds:>10.0f}{resident:>10.0f}{peak:>13.0f}",
            flush=True,
        )


def main(image: str, edits: Path, export: Path, stand_in: str | None) -> None:
    with storage(image, volumes=2) as storage_class, namespace("restricted", Release) as release:
        release.install(cluster_values(image, stand_in, storage_class))
        start_visitor(release, image)
        edits_there, export_there = put(release, edits), put(release, export)

        def stored() -> list[int]:
            return [
                int(each)
                for each in release.sql(f"select count(*), pg_database_size('{NAME}') from edits")[0].split(
                    "|"
                )
            ]

        @contextmanager
        def growth() -> Iterator[None]:
            start = stored()
            yield
            new, grown = (after - before for after, before in zip(stored(), start, strict=True))
            print(f"{new:,} edits, of {grown / new:,.0f} stored bytes each")

        with measured(release, "Idle"):
            time.sleep(30)
        with growth(), measured(release, f"{LIVE_RATE} live edits a second, one in a call"):
            print(release.execute(VISITOR, *VISIT, "replay", edits_there, LIVE_RATE, LIVE_S), end="")
        with growth(), measured(release, "Import"):
            (wiki,) = json.loads(release.execute(VISITOR, "vandalwatch", "import", export_there, "--json"))[
                "wikis"
            ]
        with measured(release, "Retraining"):
            release.execute(VISITOR, "vandalwatch", "retrain", wiki, "--wait")
        with measured(release, "A flood of edits at the size limit"):
            print(release.execute(VISITOR, *VISIT, "flood"), end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    parser.add_argument("edits", type=Path)
    parser.add_argument("export", type=Path)
    parser.add_argument(
        "--stand-in", help="an image for PostgreSQL and Valkey, in place of the official ones"
    )
    main(**vars(parser.parse_args()))
