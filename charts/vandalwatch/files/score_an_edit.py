"""What `helm test` runs. It has an invented edit scored, and stores nothing."""

import sys
import time
from datetime import UTC, datetime

from vandalwatch.client import Client, Edit, UnavailableError

PATIENCE_S = 180  # The test may begin while the pods still start.
PAGE = "Tarnwick is a market town. It has four primary schools."
EDIT = Edit(
    wiki="helmtestwiki",
    rev_id=1,
    title="Tarnwick",
    user="192.0.2.1",
    timestamp=datetime.now(UTC),
    old_text=PAGE,
    new_text=f"{PAGE} my teacher is a stupid fat idiot lol",
)

give_up_at = time.monotonic() + PATIENCE_S
with Client() as client:
    while True:
        try:
            (result,), sources = client.score_edits([EDIT]), client.sources()
            break
        except UnavailableError as error:
            if time.monotonic() > give_up_at:
                sys.exit(str(error))
            time.sleep(1)

for source in sources:
    print(
        f"{source.source}: {source.problem!r}" if source.problem else f"{source.source}: at {source.position}"
    )
if result.report is None or result.report.verdict.edit_score is None:
    sys.exit(f"The edit got no score: {result}")
print(f"An insult scores {result.report.verdict.edit_score:.2f} with {result.report.verdict.model}.")
