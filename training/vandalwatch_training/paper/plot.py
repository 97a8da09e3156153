"""The paper's plot, of AUC-PR against AUC-ROC."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vandalwatch_training.paper.detectors import FOREST, METHODS
from vandalwatch_training.paper.experiments import EDIT, FOLDS, WORD, Result
from vandalwatch_training.paper.samples import RATIOS

_MARKERS = dict(zip(METHODS, "o^sX", strict=True))
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#000000", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442")
_POINTS = dict(zip(RATIOS, (9.0, 6.5, 4.0), strict=True))  # A marker's width.
_GREY = "#666666"

_Place = Literal["outside right upper", "center right", "outside right lower"]


def draw(results: Sequence[Result], titles: Mapping[str, str], path: Path) -> None:
    """`titles` names each language in the legend."""
    colours = {lang: _COLOURS[number % len(_COLOURS)] for number, lang in enumerate(titles)}
    panels = {f"within a language ({FOLDS} folds)": [r for r in results if r.train == r.test]}
    if across := [r for r in results if r.train != r.test and r.ratio == RATIOS[0]]:
        panels[f"trained on another language ({RATIOS[0]}:1)"] = across
    figure = Figure(figsize=(2.2 + 4.2 * len(panels), 7.4), dpi=90, layout="constrained")
    grid = figure.subplots(2, len(panels), sharex="row", sharey="row", squeeze=False)
    for level, row in zip((WORD, EDIT), grid, strict=True):
        for axes, (title, own) in zip(row, panels.items(), strict=True):
            axes.set(title=f"{level.title()}s, {title}", xlabel="AUC-ROC")
            _scatter(axes, [result for result in own if result.level == level], colours)
        row[0].set_ylabel("AUC-PR")
    languages = [(titles[lang], _key("o", colour)) for lang, colour in colours.items()]
    methods = [
        (method if method == FOREST else f"CRF {method}", _key(_MARKERS[method])) for method in METHODS
    ]
    ratios = [(f"{ratio}:1", _key("o", points=_POINTS[ratio])) for ratio in RATIOS]
    _legend(figure, "Tested on", languages, "outside right upper")
    _legend(figure, "Detector", methods, "center right")
    _legend(figure, "Normal to vandal", ratios, "outside right lower")
    figure.savefig(path, format="png", metadata={"Software": None})


def _scatter(axes: Axes, results: Sequence[Result], colours: Mapping[str, str]) -> None:
    axes.axvline(0.5, color=_GREY, linestyle=":", linewidth=1)  # Guessing.
    axes.grid(color="#eeeeee")
    for result in results:
        if result.roc_auc is not None and result.pr_auc is not None:
            point = _key(_MARKERS[result.method], colours[result.test], _POINTS[result.ratio])
            point.set_data([result.roc_auc], [result.pr_auc])
            axes.add_line(point)
    axes.autoscale()


def _legend(figure: Figure, title: str, entries: Sequence[tuple[str, Line2D]], place: _Place) -> None:
    labels, handles = zip(*entries, strict=True)
    legend = figure.legend(handles, labels, title=title, loc=place, frameon=False, alignment="left")
    for text in legend.get_texts():
        text.set_parse_math(False)  # A language's name comes from a file.


def _key(marker: str, colour: str = _GREY, points: float = 7.0) -> Line2D:
    """Hollow, so that the markers which overlap stay visible."""
    return Line2D(
        [], [], linestyle="", marker=marker, markersize=points, color=colour, markerfacecolor="none"
    )
