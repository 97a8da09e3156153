"""ORES's threshold formulas, from which its extension makes the filters of recent changes."""

import operator
import re
from collections.abc import Iterable, Iterator

from vandalwatch.domain.goals import LEAST_ALERTS, Tradeoff
from vandalwatch.gateway.compatible.scores import ceiling

_FORMULA = re.compile(
    r"""statistics\.thresholds\.(?P<outcome>true|false)\.["'](?P<aim>maximum|minimum) (?P<target>\w+) """
    r"""@ (?P<bounded>\w+) (?P<sign>[<>]=) (?P<bound>\d*\.?\d+)["']"""
)

Point = dict[str, float]


def thresholds(
    paths: Iterable[str], true_is_vandalism: bool, measured: Tradeoff | None
) -> dict[str, list[Point | None]]:
    """By outcome, in the order asked. As in ORES, null stands where no threshold is known to do that."""
    found: dict[str, list[Point | None]] = {}
    for formula in filter(None, map(_FORMULA.fullmatch, paths)):
        outcome, aim, target, bounded, sign, bound = formula.groups()
        holds, best = operator.ge if sign == ">=" else operator.le, max if aim == "maximum" else min
        points = _points(measured, (outcome == "true") == true_is_vandalism) if measured else ()
        fitting = (p for p in points if {target, bounded} <= p.keys() and holds(p[bounded], float(bound)))
        found.setdefault(outcome, []).append(best(fitting, key=operator.itemgetter(target), default=None))
    return found


def _points(measured: Tradeoff, of_vandalism: bool) -> Iterator[Point]:
    """Each threshold on the probability of vandalism, or of a good edit, and what it matches."""
    bad, good, highest = measured.vandalism, measured.good, ceiling(measured)
    sought, others = (bad, good) if of_vandalism else (good, bad)
    for score, caught, false_alerts in measured.steps:
        right, wrong = (caught, false_alerts) if of_vandalism else (good - false_alerts, bad - caught)
        if score <= highest and right + wrong >= LEAST_ALERTS:
            matched = (right + wrong) / (bad + good)
            yield {
                "threshold": score if of_vandalism else 1 - score,
                "precision": right / (right + wrong),
                "recall": right / sought,
                "fpr": wrong / others,
                "match_rate": matched,
                "filter_rate": 1 - matched,
            }
