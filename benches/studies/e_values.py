"""The setting of Ren and Barber (arXiv 2205.15461), beside their published power at FDR 0.1."""

import numpy as np
from report import save, scores

import knockwise as kw
from knockwise._report.figures import COLOURS

SIZES = 3, 4, 5, 6
PUBLISHED = [0.225, 0.520, 0.766, 0.905], [0.034, 0.407, 0.720, 0.901]
METHODS = {
    "One draw": {"draws": 1},
    "e-values": {"aggregate": "e_values"},
    "Step-up": {"draws": 39},
}


def signals(rng: np.random.Generator, amplitude: float) -> np.ndarray:
    sizes = np.zeros(800)
    sizes[9::10] = rng.normal(amplitude, 1, 80) * np.resize([1, -1], 80)
    return sizes


if __name__ == "__main__":
    options = {"fdr": 0.1, "draws": 50, "knockoffs": "true", "reseed_every": 0, "trials": 40}
    design = kw.designs.AR1(1000, 800, 0.5)
    study = kw.simulate(design, signals=signals, amplitude=SIZES, methods=METHODS, rng=6, **options)
    scores(study.table, ["power", "fdr"])
    figure = study.plot(metrics=["power", "fdr"])
    for name, power, colour in zip(METHODS, PUBLISHED, COLOURS, strict=False):
        figure.axes[0].plot(SIZES, power, "x--", color=colour, label=f"{name}, published")
    figure.axes[0].legend(frameon=False, fontsize=8)
    save(figure, "e-values")
