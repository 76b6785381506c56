import pytest

import arcwise as aw


@pytest.fixture(scope="module")
def result():
    return aw.compare(aw.example("asia", rows=300), "dysp", models={"$lda^": "lda", "_knn$": "knn"}, folds=3)


def test_every_chart_holds_every_model(result, tmp_path):
    figure = aw.plot_comparison(result, tmp_path / "all.png")
    assert (tmp_path / "all.png").read_bytes().startswith(b"\x89PNG")
    assert len(figure.axes) == 6
    assert all(len(panel.lines) >= 3 for panel in figure.axes)
    assert len(figure.legends[0].get_texts()) == 3


def test_a_chart_draws_the_curve_of_the_chosen_class_and_models(result):
    line = aw.plot_comparison(result, kind="roc", label="no", models=["$lda^"]).axes[0].lines[-1]
    points = result.curve("roc", label="no").query("model == '$lda^'")
    assert line.get_xydata().tolist() == points[["fp_rate", "tp_rate"]].to_numpy().tolist()


@pytest.mark.parametrize("options", [{"kind": "pie"}, {"label": "maybe"}, {"models": ["tan"]}, {"path": "a.bmp"}])
def test_bad_options_are_refused(result, options):
    with pytest.raises(aw.ArcwiseError):
        aw.plot_comparison(result, **options)
