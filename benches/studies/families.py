"""Error rates of each family and statistic, and of the piecewise knockoffs of wide tables.

python benches/studies/families.py [families] [wide]
"""

import sys

import numpy as np
from report import header, line
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge

import knockwise as kw

DESIGN = kw.designs.AR1(400, 60, 0.5)
RULES = {"pfer": {"pfer": 1}, "fdr": {"fdr": 0.1}, "one draw": {"fdr": 0.1, "draws": 1}}
AMPLITUDES = {"gaussian": 5, "binomial": 14, "poisson": 4, "multinomial": 24, "cox": 7}
AMPLITUDES["ordinal"] = 9


def row(label: str, design: object, **options: object) -> None:
    """Signals have one sign. Each rate has its standard error, and then the power."""
    study = kw.simulate(design, signs="positive", methods=RULES, reseed_every=0, rng=7, **options)
    rows = zip(["pfer", "fdr", "fdr"], study.table.to_dict("records"), strict=True)
    cells = (
        f"{r[m]:.3f} ({r[f'{m}_se']:.3f}){'!' * r['exceeded']} | {r['power']:.2f}" for m, r in rows
    )
    line([label, *cells, *(note for note in study.notes if " failed in " in note)])


def families() -> None:
    cases = [(f, s) for f in AMPLITUDES for s in ("lasso", "lasso_cv", "lasso_entry")]
    cases += [("gaussian", Ridge()), ("multinomial", LogisticRegression())]
    cases += [("gaussian", ExtraTreesRegressor(10, max_features=0.2, min_samples_leaf=5))]
    cases += [("gaussian", kw.Importance(Ridge(), "swap"))]
    for family, statistic in cases:
        name = statistic if isinstance(statistic, str) else type(statistic).__name__
        options = {"family": family, "amplitude": AMPLITUDES[family], "statistic": statistic}
        row(f"{family}, {name}", DESIGN, signals=20, trials=100, draws=9, **options)


def wide() -> None:
    designs = (
        kw.designs.AR1(300, 3000, 0.8),
        kw.designs.Blocks(300, 3000, 0.6, 20),
        kw.designs.Factors(300, 3000, 0.5),
    )
    for design in designs:

        def shuffled(rng: np.random.Generator, design: kw.designs.Design = design) -> np.ndarray:
            return rng.permutation(design.sample(rng), axis=1)

        row(f"{design}, shuffled", shuffled, signals=20, amplitude=10, trials=50, draws=9)


if __name__ == "__main__":
    header("Setting", "PFER 1", "Power", "FDR 0.1", "Power", "FDR 0.1, one draw", "Power")
    for study in sys.argv[1:] or ["families", "wide"]:
        globals()[study]()
