"""Figures, HTML and pickles of the results."""

import io
import pickle
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from problems import regression

import knockwise as kw

HOSTILE = ["<script>alert(1)</script>", r"$\bad{$ & \"", "=1+1"]
DATA = regression(300, 30, 14, 8)
X = (
    pd.DataFrame(DATA.X)
    .add_prefix("x")
    .rename(columns=dict(zip([f"x{j}" for j in DATA.signals], HOSTILE, strict=False)))
)
SIDE = pd.DataFrame({HOSTILE[0]: np.arange(30), "kind": np.resize(HOSTILE, 30)})
RESULTS = {
    "select": lambda: kw.select(X, DATA.y, side_info=SIDE, groups=np.arange(30) // 2, rng=0),
    "fdr": lambda: kw.select(X, DATA.y, rng=0).at(fdr=0.3),
    "empty": lambda: kw.select(X, DATA.y, fdr=0.01, aggregate="e_values", rng=0),
    "stability": lambda: kw.stability_selection(X, DATA.y, pfer=20, rng=0),
    "adaptive": lambda: kw.adaptive_filter(pd.Series(np.abs(DATA.coef), X.columns), SIDE),
    "intervals": lambda: kw.debiased_lasso(X, DATA.y),
    "simulation": lambda: kw.simulate(X, methods={HOSTILE[0]: {}}, trials=2, threads=1),
    "path": lambda: kw.lasso_path(X, DATA.y),
    "theory": lambda: kw.lasso_theory(DATA.coef, n=300, noise_sd=1, penalty=0.1),
    "theories": lambda: kw.lasso_theory(DATA.coef, n=300, noise_sd=1),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_pickles_draws_and_keeps_names_as_text(name, tmp_path):
    original = RESULTS[name]()
    result = pickle.loads(pickle.dumps(original))
    assert repr(result) == repr(original)
    result.plot().savefig(io.BytesIO(), format="png", dpi=20)
    if hasattr(result, "report"):
        result.report(tmp_path / "page.html")
        page = Page((tmp_path / "page.html").read_text("utf-8"))
        assert page.sources
        assert all(source.startswith("data:image/png") for source in page.sources)
        for each in page, Page(result._repr_html_()):
            assert "script" not in each.tags
            assert (HOSTILE[0] in each.texts) == (name != "empty")


def test_the_figure_shows_the_frequencies_and_the_knockoff_threshold():
    result = kw.select(X, DATA.y, fdr=0.2, draws=1, rng=0)
    bars, points = result.plot().axes
    assert [bar.get_width() for bar in bars.patches] == sorted(result.frequency, reverse=True)
    assert points.lines[1].get_ydata()[0] == result.W[0][result.selected].min()
    assert np.array_equal(points.collections[1].get_offsets()[:, 0], result.selected)


def test_the_forest_plot_shows_the_intervals():
    result = kw.debiased_lasso(X, DATA.y)
    segments = np.array(result.plot(0.9, rows=5).axes[0].collections[0].get_segments())
    assert np.array_equal(segments[..., 0], result.conf_int(0.9)[np.argsort(result.pvalues)[:5]])


def test_the_report_s_call_repeats_the_run(tmp_path):
    options = {
        "knockoffs": kw.GaussianKnockoffs(DATA.covariance, method="mvr"),
        "groups": np.arange(30) // 2,
    }
    result = kw.select(X, DATA.y, statistic="lasso", covariates=[], **options).at(fdr=0.3, draws=5)
    result.report(tmp_path / "page.html")
    (call,) = (
        x for x in Page((tmp_path / "page.html").read_text("utf-8")).texts if "kw.select" in x
    )
    again = eval(call, {"kw": kw, "X": X, "y": DATA.y, "covariance": DATA.covariance, **options})
    assert np.array_equal(again.W, result.W)
    assert str(again) == str(result)
