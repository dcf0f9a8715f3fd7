"""Draw a report's charts with Matplotlib.

Each chart is returned as an SVG data URL, so that the HTML page needs no other file.
"""

import base64
import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def curves(history: list[dict[str, float]], measure: str) -> str:
    """Plot the training and validation curves of `measure` ("loss" or "accuracy") by epoch.

    The refit epochs, which have no validation score, are shaded. The result is an SVG data URL.
    """
    axes = _axes("Epoch", measure.capitalize())
    for key, label in ((measure, "training"), (f"validation_{measure}", "validation")):
        points = [(number, epoch[key]) for number, epoch in enumerate(history, 1) if key in epoch]
        axes.plot(*zip(*points, strict=True), marker=".", label=label)
    validated = sum("validation_loss" in epoch for epoch in history)
    if validated < len(history):
        axes.axvspan(
            validated + 0.5, len(history) + 0.5, color="0.92", label="refit on all pictures"
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return _data_url(axes)


def reliability(bins: list[tuple[float, float, int]]) -> str:
    """Plot a reliability diagram from (confidence, accuracy, count) bins, as an SVG data URL."""
    axes = _axes("Probability given", "Share that was right")
    axes.plot((0, 1), (0, 1), "--", color="0.6")
    confidence, accuracy, _ = zip(*bins, strict=True)
    axes.plot(confidence, accuracy, marker="o")
    for x, y, count in bins:
        axes.annotate(str(count), (x, y), (0, 6), textcoords="offset points", ha="center", size=7)
    axes.set_ylim(-0.04, 1.1)
    return _data_url(axes)


def _axes(x_label: str, y_label: str) -> Axes:
    """Create an empty chart in the report's style."""
    axes = Figure((5.4, 3.4), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _data_url(axes: Axes) -> str:
    """Render the figure that holds `axes` as an SVG data URL."""
    figure, file = axes.figure, io.BytesIO()
    assert isinstance(figure, Figure)
    figure.savefig(file, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
