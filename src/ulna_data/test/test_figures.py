"""No legend lies over a plot, or off its picture."""

import pytest

pytest.importorskip("rosbags")
pytest.importorskip("matplotlib")

import ulna
from ulna_data import figures, tracking
from ulna_data.bag.storage import ALWAYS
from ulna_data.run import Run


def test_the_legends_of_a_plot_cover_nothing(tmp_path):
    with ulna.simulate(record=tmp_path / "bag") as robot:
        robot.move_tcp((0.25, 0.05, 0.15))
        robot.sleep(0.5)
    figure = figures.tracking_figure(tracking.measure(Run(tmp_path / "bag"), ALWAYS), "bag")
    figure.draw_without_rendering()
    legends = [axes.get_legend().get_window_extent() for axes in figure.axes if axes.get_legend()]
    assert len(legends) == 2
    for box in legends:
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
        assert not any(box.overlaps(axes.bbox) for axes in figure.axes)
