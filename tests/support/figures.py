"""What an art editor checks in a figure."""

from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from regfuse.report import at_width
from regfuse.report.drawing.style import style


def labels(figure):
    """The texts that show. An axis also keeps labels for ticks beyond its ends."""
    for axes in figure.axes:
        yield from axes.texts
        for axis in (axes.xaxis, axes.yaxis) * axes.axison:
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
            yield from (axis.label, *(label for at, label in ticks if low <= at <= high))


def assert_labels_fit(draw, millimetres):
    """The figure has that width, and no text is under 5 points, cut off or on another."""
    with style():
        figure = at_width(draw(), millimetres)
        figure.set_dpi(300)
        renderer = FigureCanvasAgg(figure).get_renderer()
        for axes in figure.axes:
            axes.get_tightbbox(renderer) if axes.axison else None  # This places the axes' labels.
        texts = [text for text in labels(figure) if text.get_text()]
        boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-3)) for text in texts]
    assert figure.get_figwidth() * 25.4 == pytest.approx(millimetres)
    assert min(text.get_fontsize() for text in texts) > 4.999
    for text, box in boxes:
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
    extents = [(text, *box.extents) for text, box in boxes]
    for (first, x0, y0, x1, y1), (second, left, low, right, high) in combinations(extents, 2):
        assert x1 < left or right < x0 or y1 < low or high < y0, (first, second)
