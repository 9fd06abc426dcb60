"""Selection from z-scores and their correlations."""

from typing import Any

import numpy as np

from .._base.arguments import finite_array, listing, optional_flag, whole_number
from .._base.frames import default_names, is_pandas, native
from .._base.linalg import one_blas_thread, require_symmetric
from .._base.runtime import seed_of, thread_count
from .._base.types import Floats, Rng
from .._data.covariance import covariance_by_name
from .._data.groups import candidate_mask, group_labels, number_groups
from .._data.linkage import clusters_of_matrix, least_correlation
from .._data.linked import OfMatrix
from .._data.panel import checked, contradiction_note
from .._data.scores import Chromosome, Scores, features_named, grouping
from .._report.page import call_text
from .._rules.rules import RATE_OPTIONS, choose_rule
from .evidence import Described
from .moments import Run, select_scores
from .result import Selection


def select_summary(
    z: Any,
    correlation: Any,
    *,
    n: int,
    panel_size: int | None = None,
    pfer: float | None = None,
    fdr: float | None = None,
    fwer: float | None = None,
    k: int = 1,
    draws: int | None = None,
    threshold: float | None = None,
    aggregate: str = "step_up",
    confirm: bool | None = None,
    groups: Any = None,
    candidates: Any = None,
    side_info: Any = None,
    rng: Rng = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Selects the features that y depends on, given all the others, from their z-scores alone.

    Parameters
    ----------
    z
        Each feature's estimate over its standard error, from a regression of y on it alone. A
        Series gives the names.
    correlation
        Of the features. Beyond about 400, correlated ones should be near each other, as along a
        chromosome.
    n
        The number of samples behind z.
    panel_size
        The number behind `correlation`, if those were other samples.
    pfer, fdr, fwer, k, draws, threshold, aggregate, confirm, groups, candidates, side_info
        As in `select`.
    rng, threads, progress
        As in `select`.
    """
    given = {
        key: own
        for key, own in locals().items()
        if key not in ("z", "correlation", "threads", "progress")
    }
    rates: dict[str, Any] = {name: given[name] for name in RATE_OPTIONS} | {
        "confirm": optional_flag("confirm", confirm)
    }
    choose_rule(**rates)
    run, z = Run(rates, seed_of(rng), thread_count(threads), progress), native(z)
    panel = np.inf if panel_size is None else whole_number("panel_size", panel_size, 20)
    labelled = z.index if is_pandas(z) else getattr(correlation, "columns", None)
    wald = finite_array("z", z, 1)
    names = default_names(len(wald)) if labelled is None else list(labelled)
    matrix = _checked_matrix(covariance_by_name(native(correlation), names), len(wald))
    features = features_named(names)
    labels, wanted = group_labels(groups, features), candidate_mask(candidates, features)
    if (least := least_correlation(groups)) is not None:
        labels = list(clusters_of_matrix(matrix, least))
    values = as_correlations(wald, whole_number("n", n, 3))

    def chromosome(sites: Any) -> list[Chromosome]:
        own = OfMatrix(matrix).among(sites)
        return [Chromosome(sites, lambda: own)]

    with one_blas_thread():
        order = np.argsort(number_groups(labels, []), kind="stable")
        found = checked(values, chromosome(order), panel, run.threads)
        notes = contradiction_note(names, found)
        if np.isinf(panel) and np.isfinite(found.panel):
            notes.append(
                "The scores don't fit these correlations exactly, so those were taken as a "
                f"panel's, of about {found.panel:,.0f}. Give panel_size if you know it."
            )
        own = grouping(features, labels, groups, wanted, ~found.dropped)
        if not own.sizes:
            raise ValueError(" ".join(["no feature is left to test.", *notes]))
        scores = Scores(values, chromosome(order[~found.dropped[order]]), found.panel, found.ridge)
        call = call_text(
            "kw.select_summary(z, correlation, {})", given | {"rng": run.seed}, select_summary
        )
        described = Described(n, "gaussian", "z-scores", "", notes, call)
        return select_scores(scores, [own], [side_info], described, run)[0]


def as_correlations(wald: Floats, n: Any) -> Floats:
    """Returns Wald's statistics as the root of n times the correlations that they stand for."""
    return np.asarray(wald * np.sqrt((n - 1) / (wald**2 + n - 2)))


def _checked_matrix(given: Any, count: int) -> Floats:
    matrix = finite_array("correlation", given, 2)
    if matrix.shape != (count, count) or not count:
        raise ValueError(f"correlation must be {count} x {count} like z, not {matrix.shape}")
    if (wrong := np.flatnonzero(np.abs(np.diag(matrix) - 1) > 0.02)).size or np.abs(
        matrix
    ).max() > 1.02:
        place = f", which position {listing(wrong)} lacks" if wrong.size else ""
        raise ValueError(f"correlation must lie between -1 and 1, with 1 on its diagonal{place}")
    require_symmetric(matrix)
    return matrix
