import pytest

import arcwise as aw


@pytest.fixture(scope="module")
def summary():
    return aw.study({"$asia": "asia"}, rows=[50, 100], methods=["hc", "auto"], scores=["k2", "bic"], repeats=1)


def test_each_panel_shows_the_means_of_its_rows(summary, tmp_path):
    figure = aw.plot_study(summary, tmp_path / "plot.svg", measure="f1")
    assert [panel.get_title("left") for panel in figure.axes] == ["$asia, 50 rows", "$asia, 100 rows"]
    assert [x for panel in figure.axes for line in panel.lines for x in line.get_xdata()] == summary["f1_mean"].tolist()
    assert "<svg" in (tmp_path / "plot.svg").read_text()


def test_what_cannot_be_drawn_is_refused(summary):
    with pytest.raises(aw.FileError, match=r"\.png"):
        aw.plot_study(summary, "plot.doc")
    with pytest.raises(aw.DataError, match="rows of a study"):
        aw.plot_study(summary.head(0))
