"""The one flow: data, checked problem, knockoff model, draws, W, rule, selection."""

from typing import Any

from ._arguments import listing
from ._cluster import Share
from ._gaussian_run import GaussianRun
from ._genetics.knockoffs import GenotypeRun, HMMKnockoffs
from ._importance import Importance, is_estimator
from ._knockoffs import GaussianKnockoffs, KnockoffModel
from ._page import call_text
from ._problem import Features, read_problem
from ._response import Response
from ._rules import choose_rule
from ._runtime import progress_bar, seed_of, stream_key, thread_count
from ._selection import Evidence, Selection
from ._side_info import SideInfo, for_groups
from ._sign_models import side_basis
from ._statistics import Run, Statistic, Statistics
from ._types import Rng

STATISTICS = ("auto", "spike_slab", "lasso", "lasso_cv", "lasso_entry")


#: All other arguments appear in the call that repeats a run.
_UNSHOWN = "X", "y", "rng", "threads", "progress"


def select(
    X: Any,
    y: Any,
    *,
    pfer: float | None = None,
    fdr: float | None = None,
    fwer: float | None = None,
    k: int = 1,
    knockoffs: KnockoffModel | HMMKnockoffs | None = None,
    statistic: Any = "auto",
    family: str = "auto",
    draws: int | None = None,
    threshold: float | None = None,
    aggregate: str = "e_values",
    groups: Any = None,
    candidates: Any = None,
    covariates: Any = None,
    side_info: Any = None,
    rng: Rng = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Selects the features that y depends on, given all the others, at a stated error rate.

    Parameters
    ----------
    X
        An array, sparse matrix or data frame with a row for each sample. A text column is tested as
        one feature.
    y
        Amounts, counts, classes, or two columns of survival times and events; or their names in X.
        Rows without a y are dropped.
    pfer, fdr, fwer, k
        One error rate: the expected number of false selections, their expected share, or the chance
        of `k` or more. With none given, `pfer=1`.
    knockoffs
        `GaussianKnockoffs()`, the default, `FixedXKnockoffs()`, or `HMMKnockoffs()` for genotypes.
        Only its settings are read.
    statistic
        "spike_slab", "lasso", "lasso_cv", "lasso_entry", a scikit-learn estimator, an `Importance`,
        or a function `f(X, Xk, y)` that returns a value for each column or each group, large where
        the column of X beats that of Xk. "auto" is "spike_slab" for a continuous y, and for counts
        or two classes with side information. Otherwise, and for genotypes, it is "lasso".
    family
        "gaussian", "binomial", "poisson", "multinomial", "cox", or "auto" to go by y's values.
    draws, threshold
        The number of knockoff draws, and the share of them that must pick a feature. By default
        they follow from the error rate. `draws=1` gives plain knockoffs.
    aggregate
        For `fdr`: "e_values", or "majority", which finds more but proves only twice the level.
    groups
        A label for each column, or a mapping from column names. "auto" clusters the columns whose
        mean correlation is 0.7 or more, and a number sets that level. Groups are selected whole,
        and the error rate counts groups.
    candidates
        Positions, names or a mask. Only these columns' groups are tested, given all the others.
        They must have been chosen without this y.
    covariates
        Columns to adjust for and never test: an array, a data frame, or names of columns of X.
    side_info
        What was known of the features before this y, as a value or a row for each feature or each
        group: numbers or categories, with any missing. A Series or data frame is matched by name.
    rng
        An int, a `numpy.random.Generator`, or None for a fresh seed.
    threads
        By default all cores. The result doesn't depend on it.
    progress
        Whether to show a progress bar. By default only on a terminal.
    """
    given = {name: value for name, value in locals().items() if name not in _UNSHOWN}
    model = check_choices(knockoffs, statistic)
    statistic = Importance(statistic) if is_estimator(statistic) else statistic
    rule = choose_rule(
        pfer=pfer,
        fdr=fdr,
        fwer=fwer,
        k=k,
        draws=draws,
        threshold=threshold,
        aggregate=aggregate,
        method=model.method,
    )
    seed, threads = seed_of(rng), thread_count(threads)
    features, response, notes = read_for(model, X, y, covariates, family)

    with progress_bar(rule.draws, progress) as report:
        data = features, response, groups, candidates, threads
        run = (
            GenotypeRun(model, *data)
            if isinstance(model, HMMKnockoffs)
            else GaussianRun(model, *data)
        )
        grouping = run.grouping
        side = SideInfo([], []) if side_info is None else for_groups(side_info, features, grouping)
        report(0)
        found = _statistics(
            run, statistic, side, Share(stream_key(seed), 0, rule.draws, report, threads)
        )
        premise = run.premise(callable(statistic) or statistic == "lasso_cv")

    evidence = Evidence(
        W=found.W,
        ranked=found.ranked,
        prior=None if side_info is None else found.prior,
        side=side.variables,
        names=features.x.names,
        positions=features.positions,
        group=grouping.group,
        testable=grouping.testable,
        signs=found.signs,
        labels=grouping.labels,
        rows=len(response.values),
        family=response.family,
        response=response.description,
        direction=response.direction,
        method=model.method,
        premise=premise,
        seed=seed,
        notes=[*notes, *grouping.notes, *side.notes, *premise.notes, *found.notes],
        call=call_text("kw.select(X, y, {})", given | {"rng": seed}, select),
    )
    return Selection(evidence, rule)


def read_for(
    model: KnockoffModel | HMMKnockoffs, X: Any, y: Any, covariates: Any, family: str
) -> tuple[Features, Response, list[str]]:
    if isinstance(model, HMMKnockoffs):
        return read_problem(X, y, covariates, family, missing=True)
    # A given covariance makes the guarantee exact, for all the rows.
    trim = getattr(model, "covariance", None) is None
    return read_problem(X, y, covariates, family, guess=True, trim=trim)


def check_choices(knockoffs: Any, statistic: Any) -> KnockoffModel | HMMKnockoffs:
    """Returns the knockoff model."""
    model = GaussianKnockoffs() if knockoffs is None else knockoffs
    if not isinstance(model, KnockoffModel | HMMKnockoffs):
        known = "GaussianKnockoffs(), FixedXKnockoffs() or HMMKnockoffs()"
        raise ValueError(f"knockoffs must be {known}, not {model!r}")
    if isinstance(model, HMMKnockoffs) and statistic == "spike_slab":
        raise ValueError("with HMMKnockoffs, statistic can't be 'spike_slab'; use 'lasso'")
    if not (callable(statistic) or is_estimator(statistic) or statistic in STATISTICS):
        names = listing(map(repr, STATISTICS))
        raise ValueError(
            f"statistic must be {names}, an estimator or f(X, Xk, y), not {statistic!r}"
        )
    if isinstance(statistic, type):
        raise ValueError(f"statistic must be an instance: {statistic.__name__}(), with brackets")
    return model


def _statistics(run: Run, statistic: str | Statistic, side: SideInfo, share: Share) -> Statistics:
    """Side information enters the spike-and-slab prior, or else the order of the filter."""
    basis, family = side_basis(len(run.grouping.tested), side.variables), run.response.family
    linear = family not in ("multinomial", "cox")
    if statistic == "spike_slab" and not linear:
        raise ValueError(f"statistic='spike_slab' fits no {family} model; use 'lasso'")
    if statistic == "auto":
        suited = family == "gaussian" or (linear and side.variables)
        statistic = "spike_slab" if suited and isinstance(run, GaussianRun) else "lasso"
    if callable(statistic):
        found = run.custom(statistic, share)
    elif statistic == "spike_slab" and isinstance(run, GaussianRun):
        return run.spike_slab(basis, share)
    else:
        found = run.lasso(statistic, share)
    return run.reordered(found, basis) if side.variables else found
