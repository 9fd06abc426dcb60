"""The one flow: data, checked problem, knockoff model, draws, W, rule, selection."""

from typing import Any

from .._base.arguments import optional_flag
from .._base.cluster import Draws
from .._base.memory import require_memory
from .._base.progress import progress_bar
from .._base.runtime import seed_of, stream_key, thread_count
from .._base.types import Rng
from .._data.problem import checked_problem
from .._report.page import call_text
from .._rules.rules import RATE_OPTIONS, choose_rule
from .._statistics.choice import as_statistic
from ..knockoffs._protocol import KnockoffModel, law_of, needs_of
from ..knockoffs._supplied import Sampler, as_model
from .evidence import gather
from .result import Selection

#: All other arguments appear in the call that repeats a run.
_UNSHOWN = "X", "y", "rng", "threads", "progress"
DATA_OPTIONS = "family", "covariates", "clusters", "reference", "groups", "candidates", "side_info"


def select(
    X: Any,
    y: Any,
    *,
    pfer: float | None = None,
    fdr: float | None = None,
    fwer: float | None = None,
    k: int = 1,
    knockoffs: KnockoffModel | Sampler | None = None,
    statistic: Any = "auto",
    family: str = "auto",
    draws: int | None = None,
    threshold: float | None = None,
    aggregate: str = "step_up",
    confirm: bool | None = None,
    groups: Any = None,
    candidates: Any = None,
    covariates: Any = None,
    clusters: Any = None,
    reference: Any = None,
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
        one feature. Missing cells are filled in, and copied rows count once.
    y
        Amounts, counts, classes, or two columns of survival times and events; or their names in X.
        Rows without a y are dropped.
    pfer, fdr, fwer, k
        One error rate: the expected number of false selections, their expected share, or the chance
        of `k` or more. With none given, `pfer=1`.
    knockoffs
        `GaussianKnockoffs()`, the default, `FixedXKnockoffs()`, or `HMMKnockoffs()` for genotypes.
        Only its settings are read. Or your own: a `knockoffs.KnockoffModel`, or a function
        `f(X, rng)` that returns knockoffs in X's units. Its X includes the covariates.
    statistic
        "spike_slab", "lasso", "lasso_cv", "lasso_entry", a scikit-learn estimator, an `Importance`,
        or a function `f(X, Xk, y)` that returns a value for each column or each group, large where
        the column of X beats that of Xk. "auto" is "spike_slab" for a continuous y, and for counts
        or two classes with side information. Otherwise, and for genotypes, it is "lasso".
    family
        "gaussian", "binomial", "poisson", "ordinal", "multinomial", "cox", or "auto" to go by y.
    draws, threshold
        The number of knockoff draws, and the share of them that must pick a feature. By default
        they follow from the error rate. `draws=1` gives plain knockoffs.
    aggregate
        The rule for `fdr`. "step_up" finds lists of any length, and its bound rests on simulation.
        "e_values" is proven, and finds nothing or at least `1 / fdr` features. "majority" finds
        more than that, and proves twice the level.
    confirm
        Whether a feature must also be needed in a flexible fit of y, which keeps the error rate
        where X isn't Gaussian and y is curved. By default it must, unless the knockoffs are exact
        or there is one draw.
    groups
        A label for each column, or a mapping from column names. "auto" clusters the columns whose
        mean correlation is 0.7 or more, and a number sets that level. Groups are selected whole,
        and the error rate counts groups.
    candidates
        Positions, names or a mask. Only these columns' groups are tested, given all the others.
        They must have been chosen without this y.
    covariates
        Columns to adjust for and never test: an array, a data frame, or names of columns of X.
    clusters
        A label for each row, or the name of a column of X: the patient, family or site that makes
        rows alike. By default a repeating identifier serves, and a series in row order is noticed.
        False takes the rows as independent.
    reference
        The column that counts or shares of a whole are measured against, or "auto". By default
        only columns with a constant sum are taken for such a composition; with False, none are.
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
    rate = {name: given[name] for name in RATE_OPTIONS}
    model, set_up = as_model(knockoffs), as_statistic(statistic)
    least = choose_rule(**rate, confirm=optional_flag("confirm", confirm))  # Fails before any work.
    seed, threads = seed_of(rng), thread_count(threads)

    options = {name: given[name] for name in DATA_OPTIONS}
    problem = checked_problem(X, y, needs_of(model), threads, **options)
    cells = least.draws * (problem.predictors.count + len(problem.predictors.groups))
    require_memory(48 * cells, f"{least.draws:,} draws of {problem.predictors.count:,} features")
    chosen, law = set_up(problem), law_of(model, problem.predictors)
    rule = choose_rule(**rate, varied=law.varied, confirm=confirm)
    with progress_bar(rule.draws, progress) as report:
        report(0)
        run = Draws(stream_key(seed), 0, rule.draws, threads, report)
        call = call_text("kw.select(X, y, {})", given | {"rng": seed}, select)
        evidence = gather(problem, law, chosen, run, confirm, seed, call)
    return Selection(evidence, rule)
