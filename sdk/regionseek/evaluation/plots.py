"""Plots of a report: the measures by round, and precision against recall."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regionseek.evaluation.experiment import Report, Round
from regionseek.evaluation.measures import RECALL_LEVELS

_MARKERS = "osD^vPX"  # fewer than the colours, so that pairs of the two rarely repeat
_PANEL_INCHES = 3.8


def save_plots(report: Report, folder: Path) -> list[Path]:
    paths = [folder / "rounds.png", folder / "precision-recall.png"]
    for path, figure in zip(paths, (by_round(report), by_recall(report)), strict=True):
        figure.savefig(path, dpi=130)
    return paths


def by_round(report: Report) -> Figure:
    cutoff = report.protocol.cutoffs[0]
    among = "" if report.protocol.rank_judged else " among images not yet judged"
    panels: dict[str, Callable[[Round], float]] = {
        "mAP": lambda each: each.map,
        "ANMRR (lower is better)": lambda each: each.anmrr,
        f"Precision at {cutoff}{among}": lambda each: each.precision_at[cutoff],
        "Recall of the pages so far": lambda each: each.recall,
    }
    figure, numbers = _figure(report, 2, 2), range(report.protocol.rounds + 1)
    for axes, (title, measure) in zip(figure.axes, panels.items(), strict=True):
        _draw(axes, numbers, {name: [*map(measure, rounds)] for name, rounds in report.systems.items()})
        axes.set(title=title, xlabel="rounds of feedback", xticks=numbers[:: 1 + len(numbers) // 12])
    return _with_legend(figure)


def by_recall(report: Report) -> Figure:
    numbers = sorted({0, report.protocol.rounds})
    figure = _figure(report, 1, len(numbers))
    for axes, number in zip(figure.axes, numbers, strict=True):
        curves = {name: rounds[number].precision_by_recall for name, rounds in report.systems.items()}
        _draw(axes, RECALL_LEVELS.tolist(), curves)
        title = f"After round {number}" if number else "First search"
        axes.set(title=title, xlabel="recall", ylabel="precision", xlim=(0, 1.03), ylim=(0, 1.03))
    return _with_legend(figure)


def _figure(report: Report, rows: int, columns: int) -> Figure:
    figure = Figure((2.4 * _PANEL_INCHES, rows * _PANEL_INCHES + 0.6), layout="constrained")
    figure.subplots(rows, columns)
    figure.suptitle(f"{report.images:,} images, {report.classes:,} classes, {report.queries:,} queries")
    return figure


def _draw(axes: Axes, positions: Sequence[float], curves: Mapping[str, Sequence[float]]) -> None:
    for place, (name, values) in enumerate(curves.items()):
        axes.plot(positions, values, marker=_MARKERS[place % len(_MARKERS)], markersize=5, label=name)
    axes.grid(alpha=0.3)


def _with_legend(figure: Figure) -> Figure:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure
