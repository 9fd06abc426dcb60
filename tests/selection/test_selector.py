import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from problems import regression
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import knockwise as kw

DATA = regression(200, 12, 4, 12)
FRAME = pd.DataFrame(DATA.X).add_prefix("x")


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([kw.KnockoffSelector(pfer=3, draws=3)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_it_is_select_and_keeps_the_covariates():
    X = FRAME.assign(name=[f"row {k}" for k in range(200)])
    selector = kw.KnockoffSelector(
        covariates=["x0"], knockoffs=kw.FixedXKnockoffs(), random_state=2
    )
    model = make_pipeline(selector, LinearRegression()).set_output(transform="pandas")
    model = pickle.loads(pickle.dumps(clone(model).fit(X, DATA.y)))
    expected = kw.select(X, DATA.y, covariates=["x0"], knockoffs=kw.FixedXKnockoffs(), rng=2)
    assert list(model[0].transform(X)) == ["x0", *expected.names]
    assert np.array_equal(model[0].selection_.W, expected.W)
    search = GridSearchCV(model, {"knockoffselector__pfer": [1, 2]}, cv=2)
    assert search.fit(X, DATA.y).best_score_ > 0.5


FORMS = {
    "float32": lambda X: X.astype(np.float32),
    "int16": lambda X: X.astype(np.int16),
    "big-endian": lambda X: X.astype(">f8"),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "lists": np.ndarray.tolist,
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "arrow": lambda X: pd.DataFrame(X).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
}
ENTRIES = {
    "select": lambda X, y: kw.select(X, y, draws=3, rng=0).W,
    "selector": lambda X, y: kw.KnockoffSelector(draws=3, random_state=0).fit(X, y).selection_.W,
    "stability": lambda X, y: kw.stability_selection(X, y, rng=0).frequency,
    "path": lambda X, y: kw.lasso_path(X, y).coef,
    "intervals": lambda X, y: kw.debiased_lasso(X, y).coef,
    "test": lambda X, y: kw.leave_one_out_test(X, y).pvalues,
    "knockoffs": lambda X, y: kw.GaussianKnockoffs().fit(X).sample(X, rng=0),
    "simulate": lambda X, y: (
        kw.simulate([X], amplitude=3, trials=2, threads=1, rng=0).table.selected
    ),
}


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_form_of_x_gives_one_result_at_every_entry(entry):
    X, run = (10 * DATA.X).round(), ENTRIES[entry]
    expected = run(X, DATA.y)
    for name, form in FORMS.items():
        y = pl.Series(DATA.y) if name == "polars" else DATA.y
        assert np.allclose(run(form(X), y), expected, rtol=0, atol=1e-9), name


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_entry_names_an_infinite_value(entry):
    cells = pl.when(pl.int_range(200) != 7).then("x3").otherwise(np.inf)
    with pytest.raises(ValueError, match="'x3' of X has an infinite value in row 7"):
        ENTRIES[entry](pl.DataFrame(FRAME).with_columns(x3=cells), DATA.y)


def test_a_polars_frame_keeps_its_names_and_text():
    table = FRAME.assign(y=np.where(DATA.y > 0, "case", "control"), site=np.resize([*"abc"], 200))
    ours, theirs = (
        kw.select(t, "y", covariates="site", rng=0) for t in (pl.DataFrame(table), table)
    )
    assert str(ours) == str(theirs)


def test_row_numbers_are_an_identifier_even_where_the_table_is_sorted_by_y():
    table = FRAME.assign(y=DATA.y).sort_values("y").assign(patient_id=range(200))
    result = kw.select(table, "y", rng=0)
    assert "patient_id" not in result.names
    assert result.notes == ["Identifier columns, never selected: patient_id."]


def test_automatic_groups_restore_the_power_that_near_copies_take():
    noise = np.random.default_rng(0).standard_normal((200, 12))
    X = np.hstack([DATA.X, 0.01 * noise - DATA.X])
    alone, grouped = (kw.select(X, DATA.y, groups=g, fdr=0.3, rng=0) for g in (None, "auto"))
    assert "nearly determine 100% of the features" in alone.reason
    assert "groups='auto'" in alone.notes[0]
    assert [g.tolist() for g in grouped.groups] == [[j, j + 12] for j in range(12)]
    assert set(grouped.at(pfer=1).selected) >= {*DATA.signals, *DATA.signals + 12}


def test_automatic_groups_are_those_of_average_linkage_and_of_neighbouring_sites():
    from scipy.cluster.hierarchy import fcluster, linkage

    X = kw.designs.AR1(150, 1100, 0.75).sample(0)
    distance = 1 - np.abs(np.corrcoef(X.T))[np.triu_indices(1100, 1)]
    expected = fcluster(linkage(distance, "average"), 0.35, "distance")
    groups = kw.stability_selection(X, X[:, 0], groups=0.65, subsamples=2).groups
    assert sorted(g.tolist() for g in groups) == sorted(
        np.flatnonzero(expected == k).tolist() for k in set(expected)
    )
    calls = np.random.default_rng(0).binomial(2, 0.4, (200, 3))[:, [0, 0, 1, 2, 2, 2]]
    result = kw.select(calls, DATA.y, knockoffs=kw.HMMKnockoffs(), groups="auto", draws=1)
    assert [g.tolist() for g in result.groups] == [[0, 1], [2], [3, 4, 5]]


def test_a_job_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="dense copy"):
        kw.select(sparse.csr_array((10**6, 10**6)), np.zeros(10**6))


def test_knockoff_models_pickle():
    calls = kw.designs.Genotypes(50, 8).sample(0)
    for model, X in (
        (kw.GaussianKnockoffs(), FRAME),
        (kw.FixedXKnockoffs(), FRAME),
        (kw.HMMKnockoffs(), calls),
    ):
        copy = pickle.loads(pickle.dumps(model.fit(X)))
        assert np.array_equal(copy.sample(X, rng=0), model.sample(X, rng=0))


def test_importing_loads_no_heavy_library():
    code = "import sys, knockwise; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded
    assert not {"pandas", "scipy", "sklearn", "matplotlib", "joblib", "pyarrow"} & set(loaded)


def test_bands_are_categories_and_dates_or_amounts_with_units_are_refused():
    def run(values):
        return kw.select(FRAME.assign(extra=values), DATA.y, draws=1, rng=0)

    assert (
        run(np.resize(["<40", "40-50", "60+", "(50, 60]", "3", "3a"], 200)).to_frame().tested.all()
    )
    assert run(range(200)).notes == ["Identifier columns, never selected: extra."]
    with pytest.raises(ValueError, match="holds dates"):
        run(np.resize(["2020-01-02", "2021-03-04"], 200))
    with pytest.raises(ValueError, match="'0 mg' in row 0"):
        run([f"{k} mg" for k in range(200)])


def test_a_search_reaches_the_options_of_knockoffs_and_statistics():
    selector = kw.KnockoffSelector(
        knockoffs=kw.GaussianKnockoffs(), statistic=kw.Importance(LinearRegression())
    )
    changed = clone(selector).set_params(
        knockoffs__method="mvr", statistic__estimator__positive=True
    )
    assert (changed.knockoffs.method, changed.statistic.estimator.positive) == ("mvr", True)
    assert (selector.knockoffs.method, selector.statistic.estimator.positive) == ("maxent", False)


def test_covariates_leave_numeric_names_as_they_are():
    X = pd.DataFrame(DATA.X, columns=range(1, 13))
    with pytest.raises(ValueError, match="could mean positions"):
        kw.KnockoffSelector(candidates=[1, 2, 3], covariates=[7]).fit(X, DATA.y)
