"""The chance of two or more false selections, held at 0.1, with a logistic y."""

from report import save, scores

import knockwise as kw

METRICS = ["power", "kfwer", "stability"]
#: One draw can't promise 0.1: at v = 1, the least that it can use, its bound is 1/4.
METHODS = {"Derandomized": {"fwer": 0.1, "k": 2}, "One draw, v = 1": {"draws": 1}}

if __name__ == "__main__":
    design, sizes = kw.designs.AR1(300, 50, 0.5), range(10, 41, 10)
    study = kw.simulate(
        design,
        signals=30,
        amplitude=sizes,
        family="binomial",
        methods=METHODS,
        knockoffs="true",
        trials=200,
        rng=4,
    )
    scores(study.table, METRICS)
    save(study.plot(metrics=METRICS), "kfwer")
