"""Running a simulation."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from .._base.arguments import whole_number
from .._base.cluster import in_parallel, require_portable
from .._base.progress import progress_bar
from .._base.runtime import seed_of, thread_count, version
from .._base.types import Rng
from .fingerprint import fingerprint
from .methods import covariate_names, named_methods, promise, runners
from .record import read_header, recording, replay, require_same
from .result import Simulation
from .settings import Setting, grid, sources
from .tally import MAX_TRIALS, Tally
from .trial import Trials


def simulate(
    design: Any,
    *,
    signals: Any = None,
    amplitude: Any = (3, 5, 8, 12),
    family: Any = "gaussian",
    shape: Any = None,
    signs: str = "random",
    methods: Any = None,
    trials: int = 100,
    reseed_every: int = 10,
    record: str | PathLike[str] | None = None,
    rng: Rng = None,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Simulation:
    """Plants signals in X, runs methods on it, and measures their power and error rates.

    `design`, `signals`, `amplitude`, `family` and `shape` may be lists. Each combination is a
    setting.

    Parameters
    ----------
    design
        One of `knockwise.designs`, your own X, or a function `f(rng)` that returns an X. A mapping
        gives several their labels.
    signals
        How many features matter, at random places: by default a quarter, and at most 25. Or a
        function `f(rng, amplitude)` that returns each feature's amplitude.
    amplitude
        A signal moves the linear predictor by `amplitude / sqrt(n)` for each standard deviation.
    family
        "gaussian" (with noise 1), "binomial", "poisson", "ordinal", "multinomial" or "cox"; or
        a function `f(eta, rng)` that returns y for a linear predictor.
    shape
        How the signals act: "linear"; through "ratios" or "products" of pairs, "squares",
        "thresholds", or the "saturation" of their sum; or "curved", which draws one of those five
        for each data set. By default "linear", and on your own X "curved" too, unless a method is
        a function.
    signs
        Of the signals: "random" or "positive".
    methods
        A mapping from each name to a dict of `select`'s options, or to a function `f(X, y)`. By
        default `select` alone. `knockoffs="true"` stands for the design's exact knockoffs.
    trials
        The data sets in each setting.
    reseed_every
        Every so many trials, the methods run with a second seed, to measure their stability. 0 is
        never.
    record
        A file that gets each trial as it ends. If it exists, the run goes on from where it stopped.
    rng, progress
        As in `select`. With no `rng`, that of an existing record is used.
    threads
        The number of worker processes: by default one for each core. The result doesn't depend on
        it. Under `joblib.parallel_config(backend="dask")` the trials run on the cluster.
    options
        Further options of `select`, for each method that is a dict.
    """
    trials, threads = whole_number("trials", trials, most=MAX_TRIALS), thread_count(threads)
    reseed_every = whole_number("reseed_every", reseed_every, 0)
    path = None if record is None else Path(record)
    saved = read_header(path) if path and path.exists() and path.stat().st_size else None
    seed = saved["seed"] if saved and rng is None else seed_of(rng)
    methods = named_methods(methods, options)
    references = (own.get("reference") for own in methods.values() if not callable(own))
    designs = sources(design, covariate_names(methods), next(references, None))
    if shape is None:
        own = any(source.is_fixed for source in designs) and not any(
            map(callable, methods.values())
        )
        shape = ["linear", "curved"] if own else "linear"
    settings = list(grid(designs, shape, family, signals, amplitude, signs))
    header = _header(settings, methods, reseed_every, seed)
    tally, size = Tally(header, trials), None
    if path and saved:
        require_same(path, saved, header)
        size = replay(path, tally.add)

    calls = {source: runners(methods, source, threads) for source in designs}
    jobs = [Trials(k, s, calls[s.source], seed, reseed_every) for k, s in enumerate(settings)]
    require_portable(jobs)
    with (
        recording(path, header, size) as write,
        progress_bar(trials * len(jobs), progress, "trial", tally.count) as report,
    ):
        for trial in _missing_trials(jobs, tally, threads):
            trial["version"] = version()
            write(trial)
            tally.add(trial)
            report(tally.count)
    return Simulation(tally)


def _header(
    settings: list[Setting], methods: dict[str, Any], reseed_every: int, seed: int
) -> dict[str, Any]:
    parts = {
        "designs": [(s.label, s.design) for s in dict.fromkeys(x.source for x in settings)],
        "shapes": [setting.shape for setting in settings],
        "families": [setting.family for setting in settings],
        "signals": [(setting.signals, setting.signed) for setting in settings],
        "amplitudes": [setting.amplitude for setting in settings],
        "methods": list(methods.items()),
        "reseed_every": reseed_every,
    }
    return {
        "seed": seed,
        "specification": {name: fingerprint(part) for name, part in parts.items()},
        "settings": [setting.labels() for setting in settings],
        "methods": [promise(name, method) for name, method in methods.items()],
    }


def _missing_trials(jobs: list[Trials], tally: Tally, workers: int) -> Iterator[dict[str, Any]]:
    """Yields trials as they end. The settings advance together, so a short run has them all."""
    if tally.count < tally.limit * len(jobs):
        tasks = ((job, index) for index in range(tally.limit) for job in jobs)
        missing = ((job, index) for job, index in tasks if not tally.has(job.number, index))
        yield from in_parallel(missing, workers, "generator_unordered")
