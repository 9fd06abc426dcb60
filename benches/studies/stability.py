"""Derandomized knockoffs against one draw and stability selection, at PFER 2 and p = 1,000."""

from functools import partial

from report import save, scores

import knockwise as kw

METRICS = ["power", "pfer", "stability"]
METHODS = {
    "Derandomized": {"pfer": 2, "knockoffs": "true"},
    "One draw": {"pfer": 2, "knockoffs": "true", "draws": 1},
    "Stability selection": partial(kw.stability_selection, pfer=2),
    "Complementary pairs": partial(kw.stability_selection, pfer=2, complementary=True),
}

if __name__ == "__main__":
    design = kw.designs.AR1(2000, 1000, 0.5)
    study = kw.simulate(
        design, signals=60, amplitude=[3, 4.5, 6], methods=METHODS, trials=50, reseed_every=4, rng=3
    )
    scores(study.table, METRICS)
    save(study.plot(metrics=METRICS), "stability")
