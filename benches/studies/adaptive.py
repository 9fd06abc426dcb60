"""Each model of the adaptive filter against plain knockoffs, over the FDR's level."""

import numpy as np
from joblib import Parallel, delayed
from power import MODELS, informed_problem, score
from report import header, line, save

import knockwise as kw
from knockwise._report.figures import COLOURS, new_figure

LEVELS, TRIALS = (0.03, 0.06, 0.1, 0.15, 0.2, 0.25, 0.3), 50
SETTINGS = {"One dimension": "150 of the first 300", "Two dimensions": "Grid"}
NAMES = "plain", *MODELS[1:], "select"


def trial(setting: str, index: int) -> list:
    """The filters share one W of the Lasso. `select` puts U in its own statistic instead."""
    amplitudes, U, select = informed_problem(np.random.default_rng([5, index]), setting)
    W = select(statistic="lasso").W[0]
    runs = [*(kw.adaptive_filter(W, U, model=model) for model in MODELS), select(side_info=U)]
    return [[score(run.at(fdr=level).selected, amplitudes) for level in LEVELS] for run in runs]


if __name__ == "__main__":
    figure = new_figure(9, 6.5)
    header("Side information, level", *NAMES)
    for panels, (title, setting) in zip(figure.subplots(2, 2), SETTINGS.items(), strict=True):
        found = np.array(Parallel(-1)(delayed(trial)(setting, i) for i in range(TRIALS)))
        mean, error = found.mean(axis=0), found.std(axis=0, ddof=1) / np.sqrt(TRIALS)
        for k, (axes, name) in enumerate(zip(panels, ["Power", "FDR"], strict=True)):
            for model, own, colour in zip(NAMES, mean, COLOURS[::-1], strict=True):
                axes.plot(LEVELS, own[:, k], ".-", color=colour, label=model)
            axes.set(xlabel="Level", ylabel=name, title=title, ylim=(0, None))
        panels[1].plot(LEVELS, LEVELS, ":", color="0.3", scaley=False)
        over = mean[..., 1] > LEVELS + 2 * error[..., 1]
        for k in 0, 2, 6:
            cells = zip(*mean[:, k].T, over[:, k], strict=True)
            line(
                [
                    f"{title}, {LEVELS[k]}",
                    *(f"{a:.2f} (FDR {b:.3f}){'!' * int(o)}" for a, b, o in cells),
                ]
            )
        print(
            f"{over.sum()} of {over.size} above the level; largest errors {error.max(axis=(0, 1))}"
        )
    figure.legend(panels[0].lines, NAMES, loc="outside lower center", ncols=7, frameon=False)
    save(figure, "adaptive")
