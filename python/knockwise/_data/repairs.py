"""The one stage that changes the data, and notes each change."""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.arguments import listing
from .._base.frames import is_pandas
from .._base.types import Mask
from . import clusters as dependence
from .composition import log_counts, log_ratios
from .copies import originals, replicates
from .covariates import expanded
from .features import read_features, split_target
from .missing import filled
from .outliers import outlying
from .response import column_names, read_y, response_of
from .sample import Sample
from .tails import is_wild, ranks


@dataclass(frozen=True)
class Needs:
    """What a method asks of this stage."""

    #: X must be whole numbers up to this, which may be missing. It is then packed.
    largest_call: int | None = None
    #: The method is fitted to the rows at hand, so outlying ones are pulled in.
    estimated: bool = False
    #: It reads the correlation of all pairs of columns, however many they are.
    all_pairs: bool = False
    #: It takes y to be linear with Gaussian noise, so y is never replaced by its ranks.
    linear: bool = False
    #: It was told nothing of the columns, so covariates may get curves, and shares logarithms.
    flexible: bool = False
    #: It was given the covariance of complete rows, which filled ones don't have.
    complete: bool = False


def usable_rows(
    X: Any, y: Any, covariates: Any, family: str, *, centre: bool = True, guess: bool = False
) -> Sample:
    """Returns the rows that have a y, with no other repair."""
    table, y, target = split_target(X, y)
    read, rows = _reader(table, y, covariates, target, family, centre, guess, "refuse")
    return read(rows)


def _reader(
    table: Any,
    y: Any,
    covariates: Any,
    others: list[int],
    family: str,
    centre: bool,
    guess: bool,
    missing: str,
) -> tuple[Callable[[Mask], Sample], Mask]:
    """Returns what reads some of the rows, and marks those that have a y."""
    columns = read_y(y, len(table))
    usable = ~np.any([np.isnan(numbers) for numbers, _ in columns], axis=0)
    absent = np.sum(~usable)
    notes = [f"{absent} of {len(usable)} rows have no y and were dropped."] if absent else []

    def read(rows: Mask) -> Sample:
        features = read_features(table, covariates, rows, others, missing)
        kept = [(numbers[rows], levels) for numbers, levels in columns]
        response = response_of(kept, column_names(y), family, centre, guess)
        labels = table.index[rows] if is_pandas(table) else np.flatnonzero(rows)
        untested = np.zeros(len(features.x.names), bool)
        return Sample(features, response, labels, [*notes, *response.notes], untested)

    return read, usable


def repaired(
    X: Any,
    y: Any,
    needs: Needs,
    threads: int,
    *,
    family: str = "auto",
    covariates: Any = None,
    clusters: Any = None,
    reference: Any = None,
    centre: bool = True,
    guess: bool = True,
) -> Sample:
    """Returns complete rows whose noise is independent. The options are those of `select`."""
    table, y, target = split_target(X, y)
    found, held = dependence.declared(clusters, table)
    packed = needs.largest_call is not None
    missing = "as given" if packed else "refuse" if needs.complete else "keep"
    guess = guess and not packed
    read, rows = _reader(table, y, covariates, target + held, family, centre, guess, missing)
    sample = read(rows)
    if clusters is not False:
        found += dependence.undeclared(sample.features, table, rows, found)
    many = dependence.coarsest(found, rows)
    if (
        not packed
        and (kept := originals(sample.features.stacked(), sample.response.original)) is not None
    ):
        note = f"{np.sum(~kept)} of {len(kept)} rows are copies of others, and were counted once."
        sample = _fewer(sample, read, rows, kept, note)
    if (
        not (many or packed or clusters is False)
        and (codes := replicates(sample.features.x.values)) is not None
    ):
        every = np.zeros(len(rows), np.intp)
        every[rows] = codes
        many = dependence.coarsest([dependence.Clusters(every, "by their equal features")], rows)
    if (
        many
        and (kept := dependence.first_rows(many.of(rows), sample.response.original)) is not None
    ):
        note = f"y never differs within the {kept.sum()} clusters {many.source}, so the first row "
        sample = _fewer(sample, read, rows, kept, f"{note}of each was used.")

    response = sample.response
    if response.family == "poisson" and guess and is_wild(response.values):
        scores = replace(response, values=ranks(response.values), family="gaussian", ordinal=True)
        sample = sample.noted("A few counts dwarf the rest, so ranks were used.", response=scores)
    if not packed:
        sample = _without_rare(sample)
        sample = _as_ratios(sample, reference, needs)
    elif reference is not None:
        raise ValueError("reference has no meaning for hidden Markov knockoffs")
    if needs.flexible:
        sample = expanded(sample, threads)
    for few in (own for own in found if own.of(rows).max() + 1 < dependence.MANY):
        sample = dependence.with_indicators(sample, few.of(rows), few.source)
    if packed:
        if many and many.of(rows).max() + 1 < rows.sum():
            raise ValueError(
                f"hidden Markov knockoffs allow fewer than {dependence.MANY} clusters; keep one "
                "row of each, or use the default knockoffs"
            )
        return sample
    sample = filled(_pulled_in(sample) if needs.estimated else sample, threads)
    if many:
        return dependence.whitened_clusters(
            sample, many.of(rows), many.source, not needs.linear, threads
        )
    return (
        sample
        if clusters is False
        else dependence.whitened_series(sample, not needs.linear, threads)
    )


def _fewer(
    sample: Sample, read: Callable[[Mask], Sample], rows: Mask, kept: Mask, note: str
) -> Sample:
    """Returns the sample of the `kept` among the `rows`, and marks only those in `rows`."""
    rows[rows.copy()] = kept
    fewer = read(rows)
    earlier = [own for own in sample.notes if own not in (*sample.response.notes, *fewer.notes)]
    return replace(fewer, notes=[*fewer.notes, *earlier, note])


def _without_rare(sample: Sample) -> Sample:
    """Leaves untested what only one or two rows could speak for."""
    x = sample.features.x
    if x.pooled:
        names = listing(x.names[j] for j in x.pooled)
        sample = sample.noted(f"The rarest levels were pooled in {names}.")
    if not (rare := x.rare()).any():
        return sample
    note = f"Only one or two rows differ from the rest, so not tested: {listing(x.named(rare))}."
    return sample.noted(note, untested=rare)


def _as_ratios(sample: Sample, reference: Any, needs: Needs) -> Sample:
    if not needs.flexible and reference is None:
        return sample
    x, chosen, notes = log_ratios(sample.features.x, reference)
    if chosen is None and reference is None:
        x, notes = log_counts(x, sample.response.amounts())
    features = replace(sample.features, x=replace(x, reference=chosen))
    return replace(sample, features=features, notes=sample.notes + notes)


def _pulled_in(sample: Sample) -> Sample:
    if (pull := outlying(sample.features.x.values)) is None:
        return sample
    response, labels = sample.response, listing(sample.labels[pull.rows])
    return sample.noted(
        f"Extreme in many columns at once, so given less weight: row {labels}.",
        features=sample.features.mapped(pull),
        response=response.mapped(pull) if response.kind == "gaussian" else response,
    )
