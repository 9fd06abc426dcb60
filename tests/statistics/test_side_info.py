"""Side information in `select` and on the command line."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from problems import excess, regression

import knockwise as kw
from knockwise._cli import main

NAMES = [f"g{j}" for j in range(120)]
KNOWN = pd.DataFrame({"place": np.arange(120) / 8, "kind": list("abc") * 40}, NAMES)


def problem(seed=0, binary=False):
    """The first 30 features matter, weakly."""
    rng, X = np.random.default_rng([1, seed]), regression(250, 120, rng=seed).X
    eta = X[:, :30] @ rng.choice([-0.2, 0.2], 30)
    y = 3 * eta > rng.logistic(size=250) if binary else eta + rng.standard_normal(250)
    return pd.DataFrame(X, columns=NAMES), y


@pytest.mark.parametrize(
    ("binary", "options", "level"),
    [
        (False, {"fdr": 0.2, "draws": 1}, 0.2),
        (True, {"fdr": 0.2, "draws": 5}, 0.2),
        (False, {"pfer": 2, "draws": 5}, 2),
        (False, {"pfer": 2, "draws": 5, "statistic": "lasso", "confirm": False}, 2),
    ],
)
def test_it_adds_power_and_keeps_the_error_rate(binary, options, level):
    sides = {"none": None, "good": np.arange(120), "useless": np.arange(120) * 37 % 120}
    true, errors = {name: [] for name in sides}, {name: [] for name in sides}
    for seed in range(50):
        X, y = problem(seed, binary)
        for name, U in sides.items():
            selected = kw.select(X, y, side_info=U, rng=seed, **options).selected
            true[name].append(np.sum(selected < 30) / 30)
            errors[name].append(np.sum(selected >= 30) / max(1, len(selected) * ("fdr" in options)))
    assert np.mean(true["good"]) > np.mean(true["none"]) + 0.15
    assert np.mean(true["useless"]) > np.mean(true["none"]) - 0.05
    assert max(excess(values, level) for values in errors.values()) < 2


def run(side_info, **options):
    X, y = problem()
    return kw.select(X.assign(y=y), "y", side_info=side_info, draws=3, rng=0, **options)


def test_rows_are_matched_by_name_in_any_order():
    expected, shuffled = run(KNOWN.to_numpy()), KNOWN.sample(frac=1, random_state=0)
    assert expected.prior[:25].min() > 3 * expected.prior[50:].max()
    assert expected.to_frame().prior.tolist() == expected.prior.tolist()
    extra = pd.concat([pd.DataFrame({"place": "?", "kind": "d"}, ["other"]), shuffled])
    for given in (
        shuffled,
        extra,
        shuffled.rename(str.upper),
        shuffled.reset_index(),
        KNOWN.to_dict("list"),
    ):
        np.testing.assert_array_equal(run(given).W, expected.W)
    np.testing.assert_array_equal(run(shuffled.place.to_dict()).W, run(KNOWN.place.tolist()).W)
    np.testing.assert_array_equal(run(KNOWN, threads=3).W, run(KNOWN, threads=1).W)
    assert "no row for 20 of 120 features" in str(run(KNOWN[:100]))


def test_numbered_names_are_never_shifted():
    (X, y), place = problem(), KNOWN.place.to_numpy()

    def W(X, side_info, **options):
        return kw.select(X, y, side_info=side_info, draws=1, rng=0, **options).W.tolist()

    plain, ids = pd.DataFrame(X.to_numpy()), 1000 + 7 * np.arange(120)
    expected = W(X, place)
    assert W(X.to_numpy(), pd.Series(place, [f"X{j + 1}" for j in range(120)])) == expected
    assert W(plain, pd.Series(place, range(1, 121))) == expected
    assert W(plain, pd.Series(place)[::-1]) == expected
    by_id = pd.DataFrame({"z": place, "entrez": ids})[::-1].reset_index(drop=True)
    assert (
        W(X.set_axis(ids, axis=1), by_id)
        == W(X.set_axis(ids.astype(str), axis=1), by_id)
        == expected
    )
    groups = np.arange(120) // 2 + 1
    expected = W(X, place, groups=groups)
    assert W(plain, pd.Series(range(60), range(1, 61)), groups=groups) == expected
    assert (
        W(X, pd.DataFrame({"block": range(60, 0, -1), "z": range(60, 0, -1)}), groups=groups)
        == expected
    )
    assert "paired with them in order" in str(kw.adaptive_filter(np.arange(120), KNOWN))


def test_a_list_of_names_chromosomes_and_tuples_are_understood():
    chromosome = [str(j // 10) if j > 30 else "X" for j in range(120)]
    for given in NAMES[:30], chromosome, {name: (j, j % 7) for j, name in enumerate(NAMES)}:
        prior = run(given).prior
        assert prior[:25].mean() > 3 * prior[40:].mean()


def test_groups_take_a_row_for_each_group_or_each_feature():
    labels = [f"set {99 - j // 3}" for j in range(120)]
    by_label = pd.Series(np.arange(40), labels[::3])
    expected = run(np.arange(120), groups=labels)
    np.testing.assert_array_equal(run(by_label.sort_index(), groups=labels).W, expected.W)
    np.testing.assert_array_equal(run(np.arange(40), groups=np.arange(120) // 3).W, expected.W)
    with pytest.raises(ValueError, match="indexed by label"):
        run(np.arange(40), groups=labels)
    kinds = run(list("aab") * 10 + list("abb") * 30, groups=labels, candidates=NAMES[:90])
    assert kinds.prior[:10].min() > 2 * kinds.prior[10:30].max() > 0 == kinds.prior[30:].max()


def test_the_filter_follows_a_lasso_or_a_callable_and_at_keeps_its_order():
    for statistic in "lasso", lambda X, Xk, y: np.abs(X.T @ y) - np.abs(Xk.T @ y):
        result = kw.select(*problem(), side_info=KNOWN, statistic=statistic, draws=1, rng=0)
        expected = kw.adaptive_filter(result.W[0], KNOWN, fdr=0.3).selected
        assert result.at(fdr=0.3).selected.tolist() == expected.tolist() != []


def test_constant_side_information_changes_nothing():
    np.testing.assert_array_equal(run(np.ones(120)).W, run(None).W)
    assert "has no effect" in str(run(np.full(120, np.nan)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.ones(7), "7 rows for 120 features"),
        (KNOWN.rename(lambda name: f"rs{name}"), "doesn't match the features"),
        (pd.concat([KNOWN, KNOWN[:1]]), "more than one row for g0"),
        (np.ones((120, 201)), "1 to 200 columns"),
    ],
)
def test_errors_name_their_cause(given, message):
    with pytest.raises(ValueError, match=message):
        run(given)


@pytest.fixture
def command(tmp_path):
    X, y = problem()
    X.assign(y=y).to_csv(tmp_path / "table.csv", index=False)

    def invoke(text):
        (tmp_path / "side.txt").write_text(text)
        arguments = ["--target", "y", "--draws", "3", "--side-info", str(tmp_path / "side.txt")]
        return CliRunner().invoke(main, ["select", str(tmp_path / "table.csv"), *arguments])

    return invoke


def test_a_file_as_people_save_it_gives_the_same_result(command):
    expected = run(KNOWN).summary(None) + "\n"
    for text in (
        KNOWN.to_csv(),
        KNOWN[::-1].to_csv(sep="\t", index_label="SNP"),
        KNOWN.to_csv(sep=" ", index_label=False),
        "Study A, 2019\n\n"
        + KNOWN.rename(str.upper).to_csv(sep=";", decimal=",", index_label="id"),
        "A, B, C\n" + KNOWN.assign(name=NAMES).to_csv(index=False) + ",,\n",
    ):
        assert command(text).output == expected, text[:60]
    sparse = KNOWN.assign(a=pd.Series({"g5": 1}), b=pd.Series({"g7": 2}))
    assert command(sparse.to_csv()).output == run(sparse).summary(None) + "\n"
    one_column = KNOWN.place.to_csv(sep=" ", index_label=False)
    assert command(one_column).output == run(KNOWN.place).summary(None) + "\n"


def test_a_file_without_a_header_or_names_is_refused(command):
    assert "needs a header: line 1" in command(KNOWN.to_csv(header=False)).output
    assert "No row holds one of the names g0" in command(KNOWN.to_csv(index=False)).output
