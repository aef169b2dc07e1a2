"""What `plots` and `pictures` draw with."""

from typing import Any

BLUE, ORANGE, GREY, RED = "#0072b2", "#d55e00", "#666666", "#c00000"
RIGHT, BOTTOM, TOP = 0.25, 0.55, 0.35  # margins, in inches


def new_axes(width: float = 6, height: float = 3, panels: int = 1, left: float = 0.75) -> Any:
    """A new figure's axes: one, or several side by side."""
    import matplotlib.pyplot as plt  # slow to import, so only when needed

    figure, axes = plt.subplots(1, panels, figsize=(width, height))
    figure.subplots_adjust(left / width, BOTTOM / height, 1 - RIGHT / width, 1 - TOP / height)
    for panel in figure.axes:
        panel.locator_params(nbins=4)  # ticks take most of the time to draw
    return axes


def caption(axes: Any, title: str, xlabel: str = "", ylabel: str = "") -> None:
    axes.set_title(title, y=1)  # a fixed place spares the search for one
    axes.set(xlabel=xlabel, ylabel=ylabel)
